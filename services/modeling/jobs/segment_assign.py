"""Loads saved segments, and assigns rows to them."""

from assaykit.job import read_json, read_table, write_json
from assaykit.segmenting import assign

write_json("result.json", assign(read_json("model.json"), read_table("inputs.parquet")))
