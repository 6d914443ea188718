"""Compares what a job wrote when it ran again with what it wrote the first time."""

import json
import math
import pickle
import zlib
from collections.abc import Iterable
from pathlib import Path
from typing import Any, TypedDict

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from assaykit.job import ROW_ID

TOLERANCE = 1e-6
# Rounding errors follow the size of the terms, so a value near zero is judged by this share of its column's largest.
NEAR_ZERO = 1e-3
# The same for a JSON number, which has no column.
SMALLEST = 1e-6
MOST_ROWS_PREDICTED = 5000
LONGEST_SHOWN = 120


class Difference(TypedDict):
    place: str
    recorded: str
    found: str


def difference(name: str, recorded: Path, found: Path, tolerance: float = TOLERANCE) -> Difference | None:
    """The first one. `name` tells the kind of file; a saved model is compared through `predictions`."""
    if recorded.read_bytes() == found.read_bytes():
        return None
    if name.endswith(".parquet"):
        return between_tables(pq.read_table(recorded), pq.read_table(found), tolerance)
    if name.endswith(".json"):
        return between_values(json.loads(recorded.read_bytes()), json.loads(found.read_bytes()), tolerance)
    return _at("content", f"{recorded.stat().st_size} bytes", f"{found.stat().st_size} other bytes")


def between_tables(recorded: pa.Table, found: pa.Table, tolerance: float = TOLERANCE) -> Difference | None:
    if recorded.column_names != found.column_names:
        return _at("columns", recorded.column_names, found.column_names)
    if recorded.num_rows != found.num_rows:
        return _at("rows", recorded.num_rows, found.num_rows)
    for name, was, now in zip(recorded.column_names, recorded.columns, found.columns, strict=True):
        if pa.types.is_floating(was.type) and pa.types.is_floating(now.type):
            left, right = was.to_numpy(), now.to_numpy()
            floor = tolerance * NEAR_ZERO * np.abs(right[np.isfinite(right)]).max(initial=0.0)
            rows = np.flatnonzero(~np.isclose(left, right, rtol=tolerance, atol=floor, equal_nan=True)).tolist()
        elif was.equals(now):
            continue
        else:
            pairs = enumerate(zip(was.to_pylist(), now.to_pylist(), strict=True))
            rows = [row for row, (one, other) in pairs if one != other]
        if rows:
            return _at(f"column {name}, row {rows[0] + 1}", was[rows[0]].as_py(), now[rows[0]].as_py())
    return None


def between_values(recorded: Any, found: Any, tolerance: float = TOLERANCE, place: str = "") -> Difference | None:
    """Of JSON documents. Only floats have a tolerance."""
    if isinstance(recorded, dict) and isinstance(found, dict):
        if recorded.keys() != found.keys():
            return _at(f"{place} keys", sorted(recorded), sorted(found))
        inner = (between_values(recorded[key], found[key], tolerance, f"{place}.{key}") for key in recorded)
        return next(filter(None, inner), None)
    if isinstance(recorded, list) and isinstance(found, list):
        if len(recorded) != len(found):
            return _at(f"{place} length", len(recorded), len(found))
        inner = (between_values(recorded[at], found[at], tolerance, f"{place}[{at}]") for at in range(len(found)))
        return next(filter(None, inner), None)
    if type(recorded) is float and type(found) is float:
        agree = math.isclose(recorded, found, rel_tol=tolerance, abs_tol=tolerance * SMALLEST)
    else:
        agree = type(recorded) is type(found) and recorded == found
    return None if agree else _at(place, recorded, found)


def predictions(model: Path, tables: Iterable[Path]) -> pa.Table:
    """What one fitted candidate predicts for the first rows of each table. Opening it runs its code."""
    trained = pickle.loads(zlib.decompress(model.read_bytes()))
    read = (pq.read_table(path).slice(0, MOST_ROWS_PREDICTED) for path in tables)
    frames = (table.to_pandas(date_as_object=False, ignore_metadata=True).set_index(ROW_ID) for table in read)
    return pa.Table.from_pandas(pd.concat(map(trained.predict, frames)), preserve_index=False)


def _at(place: str, recorded: object, found: object) -> Difference:
    shown = [repr(value)[:LONGEST_SHOWN] for value in (recorded, found)]
    return {"place": place.lstrip(". ") or "value", "recorded": shown[0], "found": shown[1]}
