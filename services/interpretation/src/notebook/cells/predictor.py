import numpy as np

result, cleaned = assay_run.result(), assay_run.output_of("clean")
target, classes = result["plan"]["target"], cleaned["classes"]
predicted = assay_run.file("model", JOB, "outputs/predictions.parquet")
actual = assay_run.table(cleaned["tables"]["holdout_labels"]).loc[predicted.index, target]
known = assay_run.table(cleaned["tables"]["train"])[target]

if classes:
    # Log loss. The baseline gives every row the training rows' class shares, with half a row added to each class.
    positions = actual.map(classes.index).to_numpy(dtype=int)
    shares = predicted[[f"p{position}" for position in range(len(classes))]].to_numpy()
    given = shares[np.arange(len(shares)), positions] / shares.sum(axis=1)
    counts = known.value_counts().reindex(classes, fill_value=0).to_numpy() + 0.5
    holdout, baseline = (-np.log(np.maximum(p, 1e-6)).mean() for p in (given, counts[positions] / counts.sum()))
else:
    # Root mean squared error. The baseline gives every row the training rows' mean.
    holdout, baseline = (np.sqrt(((actual - guess) ** 2).mean()) for guess in (predicted["value"], known.mean()))

assay_run.agree("The model's loss on the held-back rows", holdout, result["model"]["holdout"])
assay_run.agree("The baseline's loss on them", baseline, result["model"]["baseline"])
