"""Tests hypotheses that the training rows suggested, on the held-back rows alone."""

from assaykit.hypotheses import run_tests
from assaykit.inquiry import with_derived
from assaykit.job import read_json, read_table, write_json
from assaykit.problem import read_problem

table = with_derived(read_table("inputs.parquet").join(read_table("labels.parquet")))
write_json("result.json", run_tests(table, read_problem(), read_json("hypotheses.json")))
