import numpy as np

from assaykit.notebook import meets, whole_dates

result, found = assay_run.result(), assay_run.output_of("explore")["explored"]
table = assay_run.table(assay_run.output_of("clean")["tables"]["labelled"])
aggregate = found["aggregate"]
amounts = table.assign(one=1)["one"] if aggregate == "count" else table[result["plan"]["target"]]
assay_run.agree(f"The {aggregate} of all rows", amounts.agg(aggregate), found["whole"]["value"])

plan, findings = result["plan"], result["findings"]
if plan["time_parts"]:
    days = whole_dates(table, plan["time"], plan["time_parts"])
    if days is None:
        print("The segments are not recomputed: only Rust reads these months' names. `assay verify` checks them.")
        found, findings = {"leaders": [], "views": []}, []
    else:
        table[plan["time"]] = days

# A leading segment holds only rows that no earlier one holds. Each column's own lead may overlap them.
segments, taken = [], np.zeros(len(table), dtype=bool)
for leader in found["leaders"]:
    segments.append((leader, meets(table, leader["conditions"]) & ~taken))
    taken = taken | segments[-1][1]
segments += [(view["lead"], meets(table, view["lead"]["conditions"])) for view in found["views"]]

effects = []
for number, (segment, rows) in enumerate(segments, start=1):
    own, reported = amounts[rows], [segment["amounts"]["rows"], segment["amounts"]["value"]]
    assay_run.agree(f"Segment {number}: its rows and its {aggregate}", [len(own), own.agg(aggregate)], reported)
    contribution = own.sum() if aggregate != "mean" else (own - amounts.mean()).sum() / len(amounts)
    effects += [(len(own), contribution), (len(own), own.mean() - amounts[~rows].mean())]

# A finding gives a segment's contribution, or its gap to the other rows. One with no column is a model's own figure.
for finding in (finding for finding in findings if finding["columns"]):
    alike = [effect for rows, effect in effects if rows == finding["rows"]]
    nearest = min(alike, key=lambda effect: abs(effect - finding["effect"]), default=np.nan)
    assay_run.agree(f"The finding on {finding['rows']} rows", nearest, finding["effect"])
