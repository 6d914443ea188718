"""A job's files: it reads `inputs/NAME` and writes `outputs/NAME`."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

ROW_ID = "__row__"
FOLD = "__fold__"


def input_path(name: str) -> Path:
    return Path("inputs", name)


def output_path(name: str) -> Path:
    return Path("outputs", name)


def read_table(name: str) -> pd.DataFrame:
    """The table indexed by row id. Dates arrive as datetime64, and integers with gaps as floats."""
    table: pd.DataFrame = pq.read_table(input_path(name)).to_pandas(date_as_object=False, ignore_metadata=True)
    return table.set_index(ROW_ID)


def write_table(name: str, table: pd.DataFrame) -> None:
    """Writes a table that is indexed by row id."""
    columns = pa.Table.from_pandas(table.rename_axis(ROW_ID).reset_index(), preserve_index=False)
    pq.write_table(columns.replace_schema_metadata(), output_path(name), compression="snappy")


def for_each_row(table: pd.DataFrame, cells: object) -> pd.Series:
    """A new column. pandas would align a Series with another index by label, and silently lose its cells."""
    if isinstance(cells, pd.Series) and not cells.index.sort_values().equals(table.index.sort_values()):
        raise ValueError("a new column must keep the table's index, or be a plain array")
    return pd.Series(cells, index=table.index)


def read_json(name: str) -> Any:
    return json.loads(input_path(name).read_text(encoding="utf-8"))


def write_json(name: str, value: object) -> None:
    """NumPy values are written as plain ones. NaN and infinity are errors, because JSON has neither."""
    text = json.dumps(value, default=_plain, allow_nan=False, ensure_ascii=False)
    output_path(name).write_text(text, encoding="utf-8")


def _plain(value: object) -> object:
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    raise TypeError(f"{type(value).__name__} cannot be written as JSON")
