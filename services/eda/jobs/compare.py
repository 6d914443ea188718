"""Cross-validates a small model on the training rows, with and without some columns."""

from assaykit.job import read_json, read_table, write_json
from assaykit.leaks import compare_without
from assaykit.problem import read_problem

write_json("result.json", compare_without(read_table("train.parquet"), read_problem(), read_json("columns.json")))
