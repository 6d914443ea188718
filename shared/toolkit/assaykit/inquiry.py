"""Runs one line of inquiry: code that looks into a question, and hands back figures and hypotheses."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from assaykit.groups import group_column
from assaykit.job import FOLD, for_each_row, input_path, read_json, read_table, write_json

Derived = Mapping[str, tuple[Sequence[str], Callable[[pd.DataFrame], Any]]]
"""For each new column's name: the inputs that it is made from, and the function that makes it from them."""

KINDS = ("count", "share", "amount")


@dataclass
class Report:
    figures: list[dict[str, Any]] = field(default_factory=list)
    hypotheses: list[dict[str, Any]] = field(default_factory=list)

    def figure(self, label: str, value: Any, kind: str = "amount", rows: Any = None) -> None:
        """`value` is a number, or a Series with one for each group. `rows` counts the rows behind it, likewise."""
        if kind not in KINDS:
            raise ValueError(f"kind must be one of {KINDS}")
        entries: list[tuple[str | None, Any, Any]] = [(None, value, rows)]
        if isinstance(value, pd.Series | dict):
            counts = dict(rows.items()) if isinstance(rows, pd.Series | dict) else {}
            entries = [(_group(key), number, counts.get(key)) for key, number in value.items()]
        values = [
            {"group": group, "value": float(number), "rows": None if count is None else int(count)}
            for group, number, count in entries
            if pd.notna(number) and np.isfinite(float(number))
        ]
        self.figures.append({"label": label, "kind": kind, "values": values})

    def hypothesis(self, *columns: str, cuts: Mapping[str, Sequence[float]] | None = None) -> None:
        """The target differs between the groups that one or two columns make. `cuts` are upper ends of ranges."""
        factors = [{"column": name, "cuts": [float(cut) for cut in (cuts or {}).get(name, ())]} for name in columns]
        self.hypotheses.append({"factors": factors})


def bands(column: pd.Series, cuts: Sequence[float] = ()) -> pd.Series:
    """A column of numbers as ordered ranges, each named by the least and the greatest value in it."""
    whole = bool((column.dropna() % 1 == 0).all())
    groups = group_column(column, "integer" if whole else "float", cuts)
    ranges = pd.Categorical.from_codes(groups.codes, groups.labels, ordered=True)
    return pd.Series(ranges, index=column.index, name=column.name)


def run(investigate: Callable[[pd.DataFrame, Report], object], derived: Derived | None = None) -> None:
    """A whole job. It makes one derived column, from a table of its sources alone, or else runs `investigate`."""
    table, derived = read_table("table.parquet").drop(columns=FOLD, errors="ignore"), derived or {}
    if (wanted := read_json("derive.json")) is not None:
        cells = _derive(table, *derived[wanted])
        write_json("result.json", cells.astype(object).where(cells.notna(), None).tolist())
        return
    pd.set_option("display.width", 160, "display.max_columns", 40, "display.max_rows", 80, "display.precision", 4)
    report = Report()
    investigate(table.assign(**{name: _derive(table, *recipe) for name, recipe in derived.items()}), report)
    declared = [{"name": name, "sources": list(sources)} for name, (sources, _) in derived.items()]
    write_json("result.json", {"figures": report.figures, "hypotheses": report.hypotheses, "derived": declared})


def with_derived(table: pd.DataFrame) -> pd.DataFrame:
    """Adds the derived columns, if the job was given any."""
    return table.join(read_table("derived.parquet")) if input_path("derived.parquet").exists() else table


def _derive(table: pd.DataFrame, sources: Sequence[str], make: Callable[[pd.DataFrame], Any]) -> pd.Series:
    cells = for_each_row(table, make(table[list(sources)].copy()))
    if pd.api.types.infer_dtype(cells, skipna=True) == "boolean":
        return cells.map({True: "yes", False: "no"})
    if pd.api.types.is_numeric_dtype(cells):
        return cells.astype(float).replace([np.inf, -np.inf], np.nan)
    return cells.astype(object).map(_group, na_action="ignore")


def _group(key: object) -> str:
    if isinstance(key, tuple):
        return " / ".join(map(_group, key))
    if isinstance(key, bool | np.bool_):
        return "yes" if key else "no"
    if isinstance(key, pd.Timestamp):
        return str(key.date())
    if isinstance(key, float | np.floating):
        return "missing" if np.isnan(key) else np.format_float_positional(key, trim="-")
    return str(key)
