"""Measures, on the training rows, what the gates for leaks and wrong types need."""

from assaykit.job import read_table, write_json
from assaykit.leaks import measure_leaks
from assaykit.mistyped import count_readings
from assaykit.problem import read_problem

problem = read_problem()
table = problem.sample(read_table("train.parquet"), 50_000)
write_json("result.json", {"leaks": measure_leaks(table, problem), "readings": count_readings(table, problem)})
