"""Tries hypotheses on the training rows. What comes out guides a language model, and confirms nothing."""

from assaykit.hypotheses import run_tests
from assaykit.inquiry import with_derived
from assaykit.job import read_json, read_table, write_json
from assaykit.problem import read_problem

problem = read_problem()
table = problem.sample(with_derived(read_table("train.parquet")), read_json("most_rows.json"))
write_json("result.json", run_tests(table, problem, read_json("hypotheses.json")))
