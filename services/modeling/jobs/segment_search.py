"""Tries each method and count of segments on a sample of the training rows."""

from assaykit.job import read_json, read_table, write_json
from assaykit.segmenting import search

task = read_json("task.json")
write_json("result.json", search(read_table("train.parquet"), task["inputs"], task["counts"], task["seed"]))
