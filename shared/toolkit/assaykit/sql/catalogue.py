"""Columns, statistics and real values of a job's Parquet inputs."""

import json
from typing import Any

import duckdb

from assaykit.sql.engine import connect
from assaykit.sql.forms import Form, form_of, quote

# A bigger table is described from a sample of this many cells.
MOST_CELLS = 10_000_000
TEXT_VALUES, OTHER_VALUES = 2000, 20
LONGEST_VALUE = 200


def describe_tables(request: dict[str, Any]) -> list[dict[str, Any]]:
    with connect(request["tables"]) as connection:
        return [_table(connection, name) for name in request["tables"]]


def _table(connection: duckdb.DuckDBPyConnection, name: str) -> dict[str, Any]:
    whole = connection.sql(f"FROM {quote(name)}")
    [(rows,)] = whole.aggregate("count(*)").fetchall()
    most = max(MOST_CELLS // len(whole.columns), 1000)
    sample = f"USING SAMPLE reservoir({most} ROWS) REPEATABLE (0)" if rows > most else ""
    # Read once: each query over the file would parse its footer again.
    connection.execute(f"CREATE OR REPLACE TEMP TABLE __sample__ AS FROM {quote(name)} {sample}")
    columns = [
        {"name": column, "native": str(native), **_statistics(connection, quote(column), form_of(native))}
        for column, native in zip(whole.columns, whole.types, strict=True)
    ]
    return {"name": name, "rows": rows, "sampled": most if sample else None, "columns": columns}


def _statistics(connection: duckdb.DuckDBPyConnection, column: str, form: Form) -> dict[str, Any]:
    ends = ", ".join(f"CAST({end}({column}) AS {form.fetched_as})" for end in ("min", "max"))
    summary = f"SELECT count(*) - count({column}), count(DISTINCT {column}), {ends} FROM __sample__"
    [(missing, distinct, least, greatest)] = connection.execute(summary).fetchall()
    facts = {"kind": form.kind, "missing": missing, "distinct": distinct}
    if form.kind == "bytes":
        return facts
    commonest = connection.execute(
        f"SELECT CAST({column} AS {form.fetched_as}), count(*) FROM __sample__ WHERE {column} IS NOT NULL "
        f"GROUP BY __sample__.{column} ORDER BY 2 DESC, 1 LIMIT {TEXT_VALUES if form.kind == 'text' else OTHER_VALUES}"
    )
    facts["values"] = [[_spelled(form.of(value)), count] for value, count in commonest.fetchall()]
    if least is not None and form.kind not in ("boolean", "json", "nested"):
        facts |= {"least": _spelled(form.of(least)), "greatest": _spelled(form.of(greatest))}
    return facts


def _spelled(value: object) -> str:
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, separators=(",", ":"))
    return text if len(text) <= LONGEST_VALUE else text[:LONGEST_VALUE] + "…"
