import numpy as np

# The two periods are cut in Rust, so that like is compared with like; `assay verify` cuts them again. This cell checks
# that the parts of the change add up to it, and that each finding is one of them.
result, found = assay_run.result(), assay_run.output_of("explore")["explored"]
whole, parts = found["whole"], [leader["amounts"] for leader in found["leaders"]] + [found["rest"]]
change = [whole["value"], whole["shift"]["before"]]
before = whole["value"] - sum(part["contribution"] for part in parts)
assay_run.agree("The later period, and it less every contribution", [whole["value"], before], change)
assay_run.agree("The rows of the segments and of the rest", sum(part["rows"] for part in parts), whole["rows"])

parts += [view["lead"]["amounts"] for view in found["views"]]
for finding in (finding for finding in result["findings"] if finding["columns"]):
    alike = [part["shift"]["mix"] + part["shift"]["rate"] for part in parts if part["rows"] == finding["rows"]]
    nearest = min(alike, key=lambda effect: abs(effect - finding["effect"]), default=np.nan)
    assay_run.agree(f"The finding on {finding['rows']} rows", nearest, finding["effect"])
