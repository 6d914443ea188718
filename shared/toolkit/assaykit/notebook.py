"""What a run's `notebook.ipynb` needs: each job's files, and the comparison with what the run recorded.

Nothing here is sandboxed.
"""

import json
import os
import random
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow.parquet as pq

from assaykit import comparing
from assaykit.job import ROW_ID

MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")


class RunFolder:
    """A job is named by its stage and its position in that stage's journal. Nothing is written to the folder."""

    def __init__(self, folder: Path, journals: dict[str, str], namespace: dict[str, Any]) -> None:
        self.folder = folder.resolve()
        self.tolerance = comparing.TOLERANCE
        self._journals = {stage: self.document(digest) for stage, digest in journals.items()}
        self._scratch = tempfile.TemporaryDirectory(prefix="assay-notebook-")
        self._places: dict[tuple[str, int], Path] = {}
        self._current: tuple[str, int] | None = None
        self._namespace = namespace
        self._names_before: set[str] = set()
        self._names_of_job: set[str] = set()

    def artifact(self, digest: str) -> Path:
        return self.folder / "artifacts" / digest

    def document(self, digest: str) -> Any:
        return json.loads(self.artifact(digest).read_bytes())

    def table(self, digest: str) -> pd.DataFrame:
        return _read_table(self.artifact(digest))

    def output_of(self, stage: str) -> Any:
        """The document that the stage left."""
        return self.document(self._journals[stage]["outcome"]["output"])

    def result(self) -> Any:
        return json.loads((self.folder / "result.json").read_bytes())

    def file(self, stage: str, job: int, name: str) -> Any:
        """`inputs/NAME` or `outputs/NAME` of a job that has run in this notebook."""
        path = self._places[stage, job] / name
        return _read_table(path) if name.endswith(".parquet") else json.loads(path.read_bytes())

    def begin(self, stage: str, job: int) -> None:
        """Moves to an empty folder that holds the job's recorded inputs, with the sandbox's seeds."""
        self.forget_last_job()
        place = self._places[stage, job] = Path(tempfile.mkdtemp(dir=self._scratch.name))
        (place / "inputs").mkdir()
        (place / "outputs").mkdir()
        for name, digest in self._journals[stage]["jobs"][job]["request"]["inputs"].items():
            (place / "inputs" / name).write_bytes(self.artifact(digest).read_bytes())
        os.chdir(place)
        random.seed(0)
        np.random.seed(0)
        self._current, self._names_before = (stage, job), set(self._namespace)

    def check(self) -> None:
        """Ends the job, and raises unless its outputs agree with the recorded ones."""
        if self._current is None:
            raise RuntimeError("no job has begun")
        (stage, job), self._current = self._current, None
        self._names_of_job = set(self._namespace) - self._names_before
        os.chdir(self.folder)
        place, call = self._places[stage, job], self._journals[stage]["jobs"][job]
        for name, digest in call["result"]["outputs"].items():
            found = self._difference(self.artifact(digest), place, name)
            if found:
                told = "{place}: recorded {recorded}, found {found}".format_map(found)
                raise AssertionError(f"{name} of the step {call['step']!r} differs at {told}")
        print(f"{call['step']}: {', '.join(call['result']['outputs'])} as recorded")

    def repeat(self, stage: str, jobs: Iterable[int]) -> None:
        """Runs and checks more jobs, each from its recorded source."""
        for job in jobs:
            self.begin(stage, job)
            source = self.artifact(self._journals[stage]["jobs"][job]["request"]["code"]).read_bytes()
            try:
                exec(compile(source, "job.py", "exec", dont_inherit=True), self._namespace)
            except SystemExit as ended:
                if ended.code not in (None, 0):
                    raise
            self.check()

    def forget_last_job(self) -> None:
        """Each job had an interpreter to itself, so none may see another's names."""
        for name in self._names_of_job:
            self._namespace.pop(name, None)
        self._names_of_job = set()

    def agree(self, what: str, computed: Any, reported: Any) -> None:
        """Raises unless a number, or a list of numbers, is the reported one."""
        ours, theirs = np.asarray(computed, dtype=float), np.asarray(reported, dtype=float)
        floor = self.tolerance * comparing.NEAR_ZERO * np.abs(theirs).max(initial=comparing.SMALLEST)
        if ours.shape != theirs.shape or not np.allclose(ours, theirs, rtol=self.tolerance, atol=floor):
            raise AssertionError(f"{what}: computed {ours.tolist()}, but the run reports {theirs.tolist()}")
        print(f"{what}: {ours.tolist()}, as reported")

    def _difference(self, recorded: Path, place: Path, name: str) -> comparing.Difference | None:
        found = place / "outputs" / name
        if not name.endswith(".bin") or recorded.read_bytes() == found.read_bytes():
            return comparing.difference(name, recorded, found, self.tolerance)
        tables = sorted((place / "inputs").glob("*.parquet"))
        was, now = (comparing.predictions(model, tables) for model in (recorded, found))
        return comparing.between_tables(was, now, self.tolerance)


def meets(table: pd.DataFrame, conditions: Iterable[dict[str, Any]]) -> pd.Series:
    """Which rows are in a segment of a breakdown."""
    rows = pd.Series(True, index=table.index)
    for condition in conditions:
        rows &= _passes(table[condition["column"]], condition["test"])
    return rows


def whole_dates(table: pd.DataFrame, time: str, parts: Iterable[dict[str, str]]) -> pd.Series | None:
    """The days of a date that is spread over several columns. None if a part is neither numbers nor English months."""
    days = table[time]
    if pd.api.types.is_numeric_dtype(days):
        days = pd.to_datetime(days.astype("Int64").astype("string"), format="%Y", errors="coerce")
    for part in (part for part in parts if part["period"] != "hour"):
        cells = table[part["column"]].astype("string").str.strip().str.lower().str.removeprefix("q")
        months = cells.str[:3].map({name: at for at, name in enumerate(MONTHS, start=1)}).astype(float)
        number = pd.to_numeric(cells, errors="coerce").astype(float).fillna(months)
        if (number.isna() & cells.notna()).any():
            return None
        year, month, day, layout = days.dt.year, days.dt.month, days.dt.day, "%Y-%m-%d"
        fields = {"quarter": (year, 3 * number - 2, day), "month": (year, number, day), "day": (year, month, number)}
        if part["period"] == "week":
            fields["week"], layout = (year, number, 0 * year + 1), "%G-%V-%u"
        first, second, third = (field.astype("Int64").astype("string") for field in fields[part["period"]])
        days = pd.to_datetime(first + "-" + second + "-" + third, format=layout, errors="coerce")
    return days


def _passes(column: pd.Series, test: dict[str, Any]) -> pd.Series:
    match test:
        case {"type": "is", "value": label}:
            return _is(column, label)
        case {"type": "is_not", "value": label}:
            return ~_is(column, label)
        case {"type": "during", "period": period}:
            unit = "Q" if period.startswith("Q") else ("Y", "M", "D")[period.count(" ")]
            start = "".join(reversed(period.split())) if unit == "Q" else period
            return column.dt.to_period(unit) == pd.Period(start, unit)
        case {"type": "equals", "value": value}:
            return column == value
        case {"type": "at_least", "value": value}:
            return column >= value
        case {"type": "at_most", "value": value}:
            return column <= value
        case {"type": "under", "value": value}:
            return column < value
        case {"type": "between", "from": low, "under": high}:
            return (column >= low) & (column < high)
        case {"type": "missing"}:
            return column.isna()
    raise ValueError(f"unknown test: {test}")


def _is(column: pd.Series, label: str) -> pd.Series:
    kind = pd.api.types.infer_dtype(column)
    if kind == "boolean":
        return column == (label == "true")
    if kind in ("integer", "floating"):
        return column == pd.to_numeric(label)
    return column == (pd.Timestamp(label) if kind == "datetime64" else label)


def _read_table(path: Path) -> pd.DataFrame:
    table: pd.DataFrame = pq.read_table(path).to_pandas(date_as_object=False, ignore_metadata=True)
    return table.set_index(ROW_ID)
