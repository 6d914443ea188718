"""Opens one fitted model, and predicts the tables of the job that fitted it. It is not told what to expect."""

from pathlib import Path

import pyarrow.parquet as pq

from assaykit.comparing import predictions
from assaykit.job import input_path, output_path

tables = sorted(Path("inputs").glob("*.parquet"))
pq.write_table(predictions(input_path("model.bin"), tables), output_path("predictions.parquet"))
