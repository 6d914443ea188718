"""Runs a script that answers a question: it reads tables by name, and leaves its answer in `result`."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
import pyarrow.parquet as pq

from assaykit.job import FOLD, ROW_ID, input_path, read_json, write_json
from assaykit.sql import rows_of

_read: set[str] = set()


def load(name: str) -> pd.DataFrame:
    """A fresh copy. Dates arrive as datetime64, and decimals and integers with gaps as floats."""
    files = read_json("request.json")["tables"]
    if name not in files:
        raise KeyError(f"there is no table {name!r}; this script can read: {', '.join(files)}")
    _read.add(name)
    columns = pq.read_table(input_path(files[name]))
    frame: pd.DataFrame = columns.to_pandas(date_as_object=False, ignore_metadata=True)
    for field in columns.schema:
        if str(field.type).startswith("decimal"):
            frame[field.name] = frame[field.name].astype(float)
    return frame.drop(columns=[ROW_ID, FOLD], errors="ignore")


def finish(names: Mapping[str, Any]) -> None:
    """Writes the script's `result` as rows, with the names of the tables that it read."""
    if "result" not in names:
        raise NameError("the script must assign its answer to `result`")
    rows = rows_of(as_frame(names["result"]), read_json("request.json")["limits"])
    write_json("result.json", {"rows": rows, "read": sorted(_read)})


def as_frame(result: object) -> pd.DataFrame:
    """A table, from a DataFrame, a Series, a list of records, a dict of values (one row) or one value."""
    if isinstance(result, pd.Series):
        result = result.to_frame("value" if result.name in (None, *result.index.names) else result.name)
    if isinstance(result, pd.DataFrame):
        return _flat(result)
    if isinstance(result, Mapping):
        return pd.DataFrame([_record(result)])
    if isinstance(result, list | tuple | np.ndarray | pd.Index):
        items = list(result)
        return pd.DataFrame([_record(item) if isinstance(item, Mapping) else {"value": _cell(item)} for item in items])
    return pd.DataFrame([{"value": _cell(result)}])


def _flat(frame: pd.DataFrame) -> pd.DataFrame:
    """An index that says something becomes columns; row positions are dropped."""
    frame = frame.set_axis([_name(label) for label in frame.columns], axis=1)
    is_positions = frame.index.names == [None] and pd.api.types.is_integer_dtype(frame.index)
    if is_positions or all(name in frame.columns for name in frame.index.names):
        frame = frame.reset_index(drop=True)
    else:
        frame = frame.reset_index(allow_duplicates=True)
    for position, kind in enumerate(frame.dtypes):
        if isinstance(kind, pd.CategoricalDtype | pd.PeriodDtype | pd.IntervalDtype):
            cells = frame.iloc[:, position].astype(object).map(_cell, na_action="ignore")
            frame.isetitem(position, cells.infer_objects().array)
    return frame


def _name(label: object) -> str:
    return "_".join(str(part) for part in label if part != "") if isinstance(label, tuple) else str(label)


def _record(fields: Mapping[Any, Any]) -> dict[str, object]:
    return {_name(name): _cell(value) for name, value in fields.items()}


def _cell(value: object) -> object:
    if isinstance(value, pd.Period | pd.Interval):
        return str(value)
    if isinstance(value, pd.DataFrame):
        raise TypeError("a cell cannot hold a DataFrame; make `result` one table")
    if isinstance(value, np.ndarray | pd.Index | pd.Series):
        return value.tolist()
    if isinstance(value, set | frozenset):
        return sorted(value)
    return value.item() if isinstance(value, np.number | np.bool_) else value
