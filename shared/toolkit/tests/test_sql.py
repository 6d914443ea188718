"""DuckDB over a job's inputs: what it refuses, its caps, and the form of each type."""

from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from assaykit.sql import catalogue, describe_tables, rows_of, run_query

LIMITS = {"seconds": 30, "rows": 1000, "bytes": 100_000}
TABLES = {"Sales 销售": "sales.parquet"}
SALES = '"Sales 销售"'


@pytest.fixture(autouse=True)
def job_folder(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.chdir(tmp_path)
    Path("inputs").mkdir()
    Path("secret.csv").write_text("a\n1\n")
    columns = {"__row__": [0, 1, 2, 3], "城市": ["北京", "Oslo", "Oslo", None], 'Net "x"': [1.5, 2.0, 4.0, 8.0]}
    pq.write_table(pa.table(columns), "inputs/sales.parquet")


def ask(sql: str, **limits: int) -> dict[str, Any]:
    return run_query({"tables": TABLES, "sql": sql, "limits": LIMITS | limits})


def test_a_select_reads_its_tables_and_keeps_names_that_repeat() -> None:
    result = ask(f'WITH s AS (FROM {SALES}) SELECT *, "城市" FROM s ORDER BY 2 DESC LIMIT 2; -- done')["Ok"]
    assert [column["name"] for column in result["columns"]] == ["城市", 'Net "x"', "城市"]
    assert result["rows"] == [[None, 8.0, None], ["Oslo", 4.0, "Oslo"]]
    assert ask("SELECT range, ';' FROM range(900) ORDER BY -range;")["Ok"]["rows"] == [
        [899 - n, ";"] for n in range(900)
    ]


@pytest.mark.parametrize(
    "sql",
    [
        "COPY (SELECT 1) TO 'inputs/sales.parquet'",
        f"SELECT 1; DROP VIEW {SALES}",
        "CREATE TABLE t AS SELECT 1",
        "SET enable_external_access = true",
        "ATTACH 'other.db'",
        "FROM read_csv('secret.csv')",
        "FROM 'secret.csv'",
        "FROM glob('*')",
        "",
    ],
)
def test_nothing_else_runs_and_no_other_file_is_read(sql: str) -> None:
    before = Path("inputs/sales.parquet").read_bytes()
    assert ask(sql)["Err"]["kind"] == "refused"
    assert Path("inputs/sales.parquet").read_bytes() == before
    assert not Path("other.db").exists()


@pytest.mark.parametrize(
    ("expression", "kind", "value"),
    [
        ("9223372036854775807", "integer", 2**63 - 1),
        ("sum(1)", "integer", 1),
        ("170141183460469231731687303715884105727", "decimal", str(2**127 - 1)),
        ("12.50", "decimal", "12.50"),
        ("-0.5::DECIMAL(1, 1)", "decimal", "-0.5"),
        ("0.1::FLOAT", "float", 0.1),
        ("'nan'::DOUBLE", "float", "NaN"),
        ("'-inf'::FLOAT", "float", "-Infinity"),
        ("'\\x00\\xff'::BLOB", "bytes", "\\x00ff"),
        ("'infinity'::DATE", "date", "infinity"),
        ("TIME '01:02:03.5'", "time", "01:02:03.5"),
        ("'2024-02-29 01:02:03.123456789'::TIMESTAMP_NS", "timestamp", "2024-02-29T01:02:03.123456789"),
        ("TIMESTAMPTZ '2024-01-01 01:00:00+02'", "instant", "2023-12-31T23:00:00Z"),
        ("INTERVAL '14 months 3 days 04:00:06.5'", "interval", "P1Y2M3DT4H6.5S"),
        ("-INTERVAL '10 minutes 0.25 seconds'", "interval", "PT-10M-0.25S"),
        ("INTERVAL '0 days'", "interval", "PT0S"),
        ("'{\"a\": 1.10}'::JSON", "json", '{"a": 1.10}'),
        ("'b'::ENUM('a', 'b')", "text", "b"),
        ("[[1.5, NULL], []]", "nested", [["1.5", None], []]),
        ("array_value(1, 2)", "nested", [1, 2]),
        ("{'on': DATE '2024-01-02', 'n': [1]}", "nested", {"on": "2024-01-02", "n": [1]}),
        ("MAP {1: 'a'}", "nested", [[1, "a"]]),
        ("MAP {[1]: 'a'}", "nested", [[[1], "a"]]),
    ],
)
def test_each_type_has_its_form(expression: str, kind: str, value: object) -> None:
    result = ask(f"SELECT {expression}")["Ok"]
    assert (result["columns"][0]["kind"], result["rows"]) == (kind, [[value]])


def test_every_type_that_duckdb_has_can_be_fetched() -> None:
    assert len(ask("FROM test_all_types()", bytes=10**7)["Ok"]["rows"]) == 3
    assert ask("SELECT NULL, [], row(1, 'a')")["Ok"]["rows"][0][:2] == [None, []]


def test_caps_are_stated_and_a_full_result_is_not_cut() -> None:
    assert ask("FROM range(1000)")["Ok"]["truncated"] is None
    endless = ask("FROM range(1000000000000)")["Ok"]
    assert (len(endless["rows"]), endless["truncated"]) == (1000, "rows")
    assert endless["warnings"] == ["The result was cut to its first 1000 rows, by the cap of 1000 rows."]
    wide = ask("SELECT repeat('x', 30000) FROM range(9)")["Ok"]
    assert (len(wide["rows"]), wide["truncated"]) == (3, "bytes")
    assert ask("SELECT max(hash(range)) FROM range(1000000000000)", seconds=1)["Err"]["kind"] == "timeout"


def test_an_error_says_whether_it_may_hold_a_cell() -> None:
    unknown, uncast = (ask(f"SELECT {column} FROM {SALES}")["Err"] for column in ("nett", '"城市"::INT'))
    assert "nett" in unknown["message"] and not unknown["may_quote_data"]
    assert "北京" in uncast["message"] and uncast["may_quote_data"]


def test_a_frame_takes_the_same_forms() -> None:
    frame = pd.DataFrame(
        {
            "bin": pd.cut([1, 9], [0, 5]),
            "month": pd.period_range("2024-01", periods=2, freq="M"),
            "mixed": [1, "a"],
            "code": pd.Categorical([3, 4]),
            7: [0.5, float("nan")],
            "at": pd.to_datetime(["2024-01-02 03:04", None]),
        }
    ).rename(columns={"mixed": "bin"})
    result = rows_of(frame, LIMITS)
    assert [column["name"] for column in result["columns"]] == ["bin", "month", "bin", "code", "7", "at"]
    assert result["rows"] == [
        ["(0.0, 5.0]", "2024-01", "1", 3, 0.5, "2024-01-02T03:04:00"],
        [None, "2024-02", "a", 4, None, None],
    ]


def test_the_catalogue_counts_values_and_samples_a_big_table(monkeypatch: pytest.MonkeyPatch) -> None:
    pq.write_table(pa.table({"n": range(3000)}), "inputs/big.parquet")
    monkeypatch.setattr(catalogue, "MOST_CELLS", 2000)
    sales, big = describe_tables({"tables": TABLES | {"big": "big.parquet"}})
    city, net = sales["columns"]
    assert (city["missing"], city["distinct"], city["values"]) == (1, 2, [["Oslo", 2], ["北京", 1]])
    assert (net["least"], net["greatest"], sales["rows"], sales["sampled"]) == ("1.5", "8.0", 4, None)
    assert (big["rows"], big["sampled"], big["columns"][0]["distinct"]) == (3000, 2000, 2000)
