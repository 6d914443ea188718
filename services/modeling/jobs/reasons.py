"""Gives the main reasons for each row's score."""

import pandas as pd

from assaykit.job import read_json, read_table, write_table
from assaykit.problem import read_problem
from assaykit.reasons import explain_scores

columns, scores = read_json("columns.json"), read_table("scores.parquet")
parts = [read_table(name)[columns] for name in ("labelled.parquet", "unlabelled.parquet")]
table = pd.concat([part for part in parts if len(part)]).loc[scores.index]
write_table("reasons.parquet", explain_scores(table, scores, read_problem(), columns).to_frame())
