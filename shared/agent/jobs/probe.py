import numpy as np  # noqa: F401
import pandas as pd

from assaykit.job import read_table

pd.set_option("display.width", 160, "display.max_columns", 40, "display.max_rows", 80, "display.precision", 4)
table = read_table("table.parquet")
