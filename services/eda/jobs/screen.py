"""Measures, on the training rows, what the gates for leaks and wrong types need."""

from assaykit.job import read_json, read_table, write_json
from assaykit.leaks import measure_leaks
from assaykit.mistyped import count_readings
from assaykit.problem import read_problem

problem, table, most_rows = read_problem(), read_table("train.parquet"), read_json("most_rows.json")
readings = count_readings(problem.sample(table, most_rows), problem)
write_json("result.json", {"leaks": measure_leaks(table, problem, most_rows), "readings": readings})
