"""Tests hypotheses that were fixed before looking at the data, on all labelled rows."""

from assaykit.hypotheses import run_tests
from assaykit.job import read_json, read_table, write_json
from assaykit.problem import read_problem

write_json("result.json", run_tests(read_table("labelled.parquet"), read_problem(), read_json("hypotheses.json")))
