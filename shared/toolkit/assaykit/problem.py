"""What is to be predicted from what: `inputs/problem.json`."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from assaykit.job import read_json

Array = NDArray[Any]

SECONDS_A_DAY = 86_400


@dataclass(frozen=True)
class Problem:
    target: str
    classes: list[str]
    """Empty for a numeric target."""
    inputs: dict[str, str]
    """Each input's type: integer, float, boolean, category, text, date, datetime or time."""
    positive: str | None = None
    time: str | None = None
    group: str | None = None
    split: str = "random"
    seed: int = 0

    @property
    def clock(self) -> str | None:
        """The time column, if it is an input and the model will be asked about later rows."""
        return self.time if self.split == "time" and self.time in self.inputs else None

    def outcome(self, table: pd.DataFrame) -> Array:
        """The target as positions in `classes`, or as floats."""
        if self.classes:
            return np.asarray(pd.Index(self.classes).get_indexer(table[self.target]))
        return np.asarray(table[self.target], dtype=float)

    def without(self, columns: list[str]) -> Self:
        return replace(self, inputs={name: kind for name, kind in self.inputs.items() if name not in columns})

    def sample(self, table: pd.DataFrame, rows: int) -> pd.DataFrame:
        """At most `rows` rows, in their order, and the same ones each time."""
        if len(table) <= rows:
            return table
        return table.iloc[np.sort(np.random.default_rng(self.seed).choice(len(table), rows, replace=False))]


def read_problem() -> Problem:
    fields = read_json("problem.json")
    return Problem(**fields | {"inputs": {column["name"]: column["type"] for column in fields["inputs"]}})


def is_wording(kind: str) -> bool:
    return kind in ("category", "text")


def as_numbers(column: pd.Series, kind: str) -> Array:
    """Floats, with NaN for missing and infinite values. Dates and times are in days."""
    if kind in ("date", "datetime"):
        column = (column.astype("datetime64[us]") - np.datetime64(0, "us")) / np.timedelta64(1, "D")
    elif kind == "time":
        column = column.map(
            lambda at: (at.hour * 3600 + at.minute * 60 + at.second) / SECONDS_A_DAY, na_action="ignore"
        )
    values = column.to_numpy(dtype=float, na_value=np.nan)
    return np.where(np.isfinite(values), values, np.nan)


def magnitude(values: Array) -> float:
    """A divisor that keeps squares of `values` from overflowing."""
    return float(np.nanmax(np.abs(values), initial=0.0)) or 1.0
