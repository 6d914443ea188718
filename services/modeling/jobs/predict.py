"""Loads a saved model, which is a weighted blend of one candidate or more, and predicts."""

from assaykit.job import read_table, write_table
from assaykit.training import load_blend

inputs = read_table("inputs.parquet")
blend = load_blend("model.bin")
write_table("predictions.parquet", sum(weight * member.predict(inputs) for weight, member in blend))
