"""Picks, on the training rows, the interactions that are worth a test on the held-back ones."""

from assaykit.interactions import choose_interactions
from assaykit.job import read_json, read_table, write_json
from assaykit.problem import read_problem

problem = read_problem()
table = problem.sample(read_table("train.parquet"), read_json("most_rows.json"))
write_json("result.json", choose_interactions(table, problem))
