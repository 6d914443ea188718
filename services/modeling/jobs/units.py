"""Finds the held-back rows that are not independent of each other."""

import pandas as pd

from assaykit.dependence import find_dependence
from assaykit.job import read_table, write_table
from assaykit.problem import read_problem

table = read_table("inputs.parquet").join(read_table("labels.parquet"))
units = find_dependence(table, read_problem(), most_periods=20).units()
write_table("units.parquet", pd.DataFrame(units, index=table.index))
