"""Describes the target on all labelled rows."""

from assaykit.hypotheses import describe_target
from assaykit.job import read_table, write_json
from assaykit.problem import read_problem

write_json("result.json", describe_target(read_table("labelled.parquet"), read_problem()))
