"""Tests the chosen interactions on the held-back rows alone."""

from assaykit.interactions import confirm_interactions
from assaykit.job import read_json, read_table, write_json
from assaykit.problem import read_problem

table = read_table("inputs.parquet").join(read_table("labels.parquet"))
tests = confirm_interactions(table, read_problem(), read_json("hypotheses.json"))
write_json("result.json", [test for test in tests if test])
