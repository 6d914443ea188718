import numpy as np

result, found = assay_run.result(), assay_run.output_of("model")
asked = assay_run.file("model", JOB, "inputs/history.json")
lines = assay_run.file("model", JOB, "outputs/forecasts.json")

# A method that is not built in has jobs of its own.
is_built_in = found["chosen"] in [*lines[0]["forecasts"], "Repeating the past"]
for job in PROPOSED:
    if not is_built_in and assay_run.file("model", job, "inputs/history.json")["series"] == asked["series"]:
        lines = [
            {"forecasts": {found["chosen"]: path}} for path in assay_run.file("model", job, "outputs/forecasts.json")
        ]


def forecast_of(history, line):
    if found["chosen"] in line["forecasts"]:
        return line["forecasts"][found["chosen"]]
    # The baseline won: the latest value at the same point of the cycle, or else the latest of all.
    lag, back = found["baseline_lag"], history[::-1]
    sources = (back[lag - 1 - step % lag :: lag] + back for step in range(asked["steps"]))
    return [next((value for value in source if value is not None), 0.0) for source in sources]


def has_stopped(history):
    silences = np.diff([at for at, value in enumerate(history) if value] + [len(history)]) - 1
    return len(silences) == 0 or (silences[-1] >= 4 and silences[-1] > 2 * silences[:-1].max(initial=0))


# The first series is the whole. A total of several series is the sum of those that have not stopped.
whole, *parts = zip(asked["series"], lines, strict=True)
if parts and found["past"]["aggregate"] != "mean":
    going = [forecast_of(history, line) for history, line in parts if not has_stopped(history)]
    values = np.sum([np.zeros(asked["steps"]), *going], axis=0)
else:
    values = forecast_of(*whole)

assay_run.agree("The forecast", values, [point["value"] for point in result["forecast"]])
