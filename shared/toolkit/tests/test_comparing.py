import json
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pytest

from assaykit.comparing import between_tables, between_values
from assaykit.notebook import RunFolder, meets, whole_dates


def test_only_floats_have_a_tolerance_and_it_follows_the_columns_scale() -> None:
    recorded = {"id": [10**7, 2], "p": [1e-12, None], "label": ["a", None]}

    def place(**changed: Any) -> str | None:
        found = between_tables(pa.table(recorded), pa.table(recorded | changed))
        return found["place"] if found else None

    assert place(p=[1.0000001e-12, None]) is None
    assert place(p=[1.001e-12, None]) == "column p, row 1"
    assert place(p=[1e-12, 0.0]) == "column p, row 2"
    assert place(id=[10**7 + 1, 2]) == "column id, row 1"
    assert place(label=["a", "b"]) == "column label, row 2"
    assert place(more=[1, 2]) == "columns"


def test_a_difference_in_json_names_its_path_and_both_values() -> None:
    recorded = {"tests": [{"p": 0.04, "rows": 1}]}
    assert between_values(recorded, {"tests": [{"p": 0.04000000001, "rows": 1}]}) is None
    found = between_values(recorded, {"tests": [{"p": 0.06, "rows": 1}]})
    assert found == {"place": "tests[0].p", "recorded": "0.04", "found": "0.06"}
    assert between_values(recorded, {"tests": [{"p": 0.04, "rows": True}]})
    assert between_values(recorded, {"tests": []})


def test_a_notebooks_job_is_checked_against_its_record(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    job = {
        "step": "double",
        "request": {"code": "code", "inputs": {"in.json": "two"}},
        "result": {"outputs": {"out.json": "four"}},
    }
    source = "from assaykit.job import *\nwrite_json('out.json', 2 * read_json('in.json'))\nraise SystemExit"
    jobs = [job, job | {"result": {"outputs": {"out.json": "two"}}}]
    (tmp_path / "artifacts").mkdir()
    for name, content in {"journal": json.dumps({"jobs": jobs}), "code": source, "two": "2", "four": "4"}.items():
        (tmp_path / "artifacts" / name).write_text(content)
    monkeypatch.chdir(tmp_path)
    names: dict[str, Any] = {}
    run = RunFolder(tmp_path, {"model": "journal"}, names)

    run.repeat("model", [0])
    run.forget_last_job()
    assert run.file("model", 0, "outputs/out.json") == 4 and "read_json" not in names
    with pytest.raises(AssertionError, match="recorded 2, found 4"):
        run.repeat("model", [1])
    with pytest.raises(AssertionError, match="reports"):
        run.agree("the score", 0.5, 0.45)


@pytest.mark.parametrize(
    ("column", "test", "expected"),
    [
        ("day", {"type": "during", "period": "Q2 2024"}, [1]),
        ("day", {"type": "during", "period": "March 2024"}, [0]),
        ("day", {"type": "during", "period": "1 April 2024"}, [1]),
        ("day", {"type": "during", "period": "2024"}, [0, 1]),
        ("flag", {"type": "is", "value": "false"}, [1]),
        ("shop", {"type": "is", "value": "7"}, [0]),
        ("shop", {"type": "between", "from": 7.0, "under": 9.0}, [0]),
        ("name", {"type": "is", "value": "7"}, [1]),
        ("name", {"type": "missing"}, [2]),
    ],
)
def test_a_condition_picks_its_rows(column: str, test: dict[str, Any], expected: list[int]) -> None:
    days = pd.to_datetime(["2024-03-31", "2024-04-01", None])
    table = pd.DataFrame({"day": days, "flag": [True, False, None], "shop": [7, 9, None], "name": ["a", "7", None]})
    assert table.index[meets(table, [{"column": column, "test": test}])].tolist() == expected


@pytest.mark.parametrize(
    ("period", "cells", "expected"),
    [
        ("month", ["March", None], "2024-03-01"),
        ("month", [3, None], "2024-03-01"),
        ("quarter", ["Q3", "Q5"], "2024-07-01"),
        ("week", [2, 60], "2024-01-08"),
        ("month", ["März", "Mai"], None),
    ],
)
def test_a_spread_date_is_joined(period: str, cells: list[Any], expected: str | None) -> None:
    days = whole_dates(pd.DataFrame({"year": 2024, "part": cells}), "year", [{"column": "part", "period": period}])
    assert (None if days is None else days.dropna().astype(str).tolist()) == (expected and [expected])
