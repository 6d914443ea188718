"""A locked-down DuckDB, and results within their caps."""

import json
import threading
from typing import Any

import duckdb
import pandas as pd
import pyarrow as pa

from assaykit.job import FOLD, ROW_ID, input_path
from assaykit.sql.forms import form_of, quote

SETTINGS: dict[str, Any] = {
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "allow_community_extensions": False,
    "python_enable_replacements": False,
    "memory_limit": "2GB",
    "max_temp_directory_size": "1GB",
    # Also keeps sums of floats, and unordered rows, the same from one run to the next.
    "threads": 1,
}
# These arise before any row is read.
ABOUT_THE_QUERY = (duckdb.ParserException, duckdb.BinderException, duckdb.CatalogException, duckdb.SyntaxException)


def connect(tables: dict[str, str]) -> duckdb.DuckDBPyConnection:
    """Each input file becomes a view. Afterwards no other file can be opened, and no setting changed."""
    connection = duckdb.connect(config=SETTINGS)
    paths = {name: str(input_path(file).absolute()) for name, file in tables.items()}
    for name, path in paths.items():
        table = connection.read_parquet(path, hive_partitioning=False)
        shown = ", ".join(quote(column) for column in table.columns if column not in (ROW_ID, FOLD))
        table.project(shown).create_view(name)
    connection.execute("SET TimeZone = 'UTC'")
    connection.execute("SET allowed_paths = ?::VARCHAR[]", [list(paths.values())])
    connection.execute("SET enable_external_access = false")
    connection.execute("SET lock_configuration = true")
    return connection


def run_query(request: dict[str, Any]) -> dict[str, Any]:
    """`{"Ok": rows}` or `{"Err": error}`: a bad query is an answer, and no failure of the job."""
    sql, limits = request["sql"], request["limits"]
    with connect(request["tables"]) as connection:
        deadline = threading.Timer(limits["seconds"], connection.interrupt)
        deadline.start()
        try:
            statements = connection.extract_statements(sql)
            if [statement.type for statement in statements] != [duckdb.StatementType.SELECT]:
                hint = ". A PIVOT must list its values: ON column IN (...)" if "pivot" in sql.lower() else ""
                return _error("refused", f"only one statement can run, and it must be a SELECT{hint}")
            return {"Ok": _fetch(connection, _unterminated(sql), limits)}
        except duckdb.PermissionException:
            return _error("refused", "a query can read only its tables, and no file")
        except duckdb.Error as error:
            if deadline.finished.is_set() or isinstance(error, duckdb.InterruptException):
                advice = "filter or aggregate earlier, and check that each join has a condition"
                return _error("timeout", f"the query was stopped after {limits['seconds']} s; {advice}")
            return _error("invalid", str(error)[:2000], may_quote_data=not isinstance(error, ABOUT_THE_QUERY))
        finally:
            deadline.cancel()


def rows_of(table: pd.DataFrame | pa.Table, limits: dict[str, int]) -> dict[str, Any]:
    """A table that Python computed, in the form of a query's result. A DataFrame's index is dropped."""
    if isinstance(table, pd.DataFrame):
        names = [str(name) for name in table.columns]
        columns = [_column(table.iloc[:, place]) for place in range(len(names))]
    else:
        names, columns = table.column_names, table.columns
    with connect({}) as connection:
        # DuckDB would rename columns that share a name.
        numbered = pa.table(columns, names=[f"c{place}" for place in range(len(names))])
        connection.register("computed", numbered)
        return _fetch(connection, "FROM computed", limits, names)


def _unterminated(sql: str) -> str:
    """The statement without its semicolons, so that it can be a subquery."""
    text = bytearray(sql.encode())
    for start, _ in duckdb.tokenize(sql):
        if text[start : start + 1] == b";":
            text[start] = ord(" ")
    return text.decode()


def _column(cells: pd.Series) -> pa.Array:
    """Periods, bins and cells of several types have no SQL type, and become text."""
    try:
        column = pa.array(cells, from_pandas=True)
        if pa.types.is_dictionary(column.type):
            column = column.dictionary_decode()
        if not isinstance(column.type, pa.BaseExtensionType):
            return column
    except (pa.ArrowException, OverflowError):
        pass
    return pa.array([None if gap else str(cell) for cell, gap in zip(cells, cells.isna(), strict=True)], pa.string())


def _fetch(
    connection: duckdb.DuckDBPyConnection, sql: str, limits: dict[str, int], names: list[str] | None = None
) -> dict[str, Any]:
    relation = connection.sql(sql)
    forms = [form_of(native) for native in relation.types]
    columns = [
        {"name": name, "kind": form.kind, "native": str(native)}
        for name, form, native in zip(names or relation.columns, forms, relation.types, strict=True)
    ]
    casts = ", ".join(f"CAST(#{place} AS {form.fetched_as}) AS c{place}" for place, form in enumerate(forms, 1))
    rows: list[list[Any]] = []
    size, truncated = 0, None
    cursor = connection.execute(f"SELECT {casts} FROM (\n{sql}\n) LIMIT {limits['rows'] + 1}")
    while fetched := cursor.fetchone():
        row = [form.of(cell) for form, cell in zip(forms, fetched, strict=True)]
        size += len(json.dumps(row, ensure_ascii=False, separators=(",", ":")).encode())
        truncated = "rows" if len(rows) == limits["rows"] else "bytes" if size > limits["bytes"] else None
        if truncated:
            break
        rows.append(row)
    for place, column in enumerate(columns):
        if column["kind"] == "integer" and any(isinstance(row[place], str) for row in rows):
            column["kind"] = "decimal"
            for row in rows:
                row[place] = None if row[place] is None else str(row[place])
    cap = f"{limits['rows']} rows" if truncated == "rows" else f"{limits['bytes']} bytes"
    warnings = [f"The result was cut to its first {len(rows)} rows, by the cap of {cap}."] if truncated else []
    return {"dialect": "duckdb", "columns": columns, "rows": rows, "truncated": truncated, "warnings": warnings}


def _error(kind: str, message: str, may_quote_data: bool = False) -> dict[str, Any]:
    return {"Err": {"kind": kind, "message": message, "may_quote_data": may_quote_data}}
