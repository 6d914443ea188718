"""Counts the new rows that lack the earlier rows which a saved model reads."""

from assaykit.job import read_table, write_json
from assaykit.learners.extended import count_isolated
from assaykit.training import load_blend

models = [member.model for _, member in load_blend("model.bin").members]
write_json("result.json", count_isolated(models, read_table("inputs.parquet")))
