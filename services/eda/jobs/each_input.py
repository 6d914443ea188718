"""Tests hypotheses that were fixed before looking at the data, on all labelled rows."""

from assaykit.hypotheses import describe_target, run_tests
from assaykit.job import read_json, read_table, write_json
from assaykit.problem import read_problem

problem = read_problem()
table = read_table("labelled.parquet")
tests = run_tests(table, problem, read_json("hypotheses.json"))
write_json("result.json", describe_target(table, problem) | {"tests": tests})
