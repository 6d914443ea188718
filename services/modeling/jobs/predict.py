"""Loads a saved model, which is a calibrated blend of one candidate or more, and predicts."""

from assaykit.job import read_table, write_table
from assaykit.training import load_blend

write_table("predictions.parquet", load_blend("model.bin").predict(read_table("inputs.parquet")))
