import numpy as np

# The last findings are the segments, largest first.
count = len(assay_run.output_of("model")["segments"])
findings = assay_run.result()["findings"][-count:]
sizes = np.bincount(assay_run.file("model", JOB, "outputs/result.json"), minlength=count)

assay_run.agree("The rows in each segment", sizes, [finding["rows"] for finding in findings])
assay_run.agree("Their shares", sizes / sizes.sum(), [finding["effect"] for finding in findings])
