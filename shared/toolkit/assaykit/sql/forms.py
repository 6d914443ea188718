"""The JSON form of each DuckDB type. They are the forms that SQLite's and PostgreSQL's values take."""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from duckdb.sqltypes import DuckDBPyType

SPAN = re.compile(r"(-?\d+) (year|month|day)")
CLOCK = re.compile(r"(-?)(\d+):(\d\d):(\d\d(?:\.\d+)?)")
MOMENT = re.compile(r"(\d{4}-\d\d-\d\d) (\d\d:\d\d:[\d.]+)(\+00)?")
INTEGERS = {"tinyint", "smallint", "integer", "bigint", "utinyint", "usmallint", "uinteger"}
WIDE_INTEGERS = {"ubigint", "hugeint", "uhugeint", "bignum"}


@dataclass(frozen=True)
class Form:
    kind: str
    # What the value is cast to before it is fetched. Python's own types would lose months, nanoseconds and infinities.
    fetched_as: str
    convert: Callable[[Any], Any]

    def of(self, value: Any) -> Any:
        return None if value is None else self.convert(value)


def quote(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def form_of(native: DuckDBPyType) -> Form:
    name = native.id
    if name in ("list", "array", "struct", "map"):
        return _nested(native)
    if name == "boolean":
        return Form("boolean", "BOOLEAN", bool)
    if name in INTEGERS:
        return Form("integer", "BIGINT", int)
    if name in WIDE_INTEGERS:
        return Form("integer", "VARCHAR", lambda text: int(text) if -(2**63) <= int(text) < 2**63 else text)
    if name in ("float", "double"):
        return Form("float", "DOUBLE" if name == "double" else "VARCHAR", _float)
    if name == "blob":
        return Form("bytes", "BLOB", lambda raw: "\\x" + raw.hex())
    if name == "interval":
        return Form("interval", "VARCHAR", _duration)
    if name == "decimal":
        return Form("decimal", "VARCHAR", lambda text: re.sub(r"^(-?)\.", r"\g<1>0.", text))
    if name.startswith("timestamp"):
        return Form("instant" if "zone" in name else "timestamp", "VARCHAR", _moment)
    kind = "json" if str(native) == "JSON" else {"date": "date", "time": "time", "time_ns": "time"}.get(name, "text")
    return Form(kind, "VARCHAR", str)


def _nested(native: DuckDBPyType) -> Form:
    parts = [(name, form_of(part)) for name, part in native.children if isinstance(part, DuckDBPyType)]
    forms = [form for _, form in parts]
    if not forms:
        return Form("text", "VARCHAR", str)
    if native.id == "map":
        # A key need not be text, so a map is a list of pairs.
        def pairs(entries: dict[Any, Any]) -> list[Any]:
            items = zip(entries["key"], entries["value"], strict=True) if forms[0].kind == "nested" else entries.items()
            return [[forms[0].of(key), forms[1].of(value)] for key, value in items]

        return Form("nested", f"MAP({forms[0].fetched_as}, {forms[1].fetched_as})", pairs)
    if native.id == "struct":
        names = [name for name, _ in parts]
        fields = ", ".join(f"{quote(name)} {form.fetched_as}" for name, form in zip(names, forms, strict=True))
        return Form(
            "nested",
            f"STRUCT({fields})",
            lambda record: {name: form.of(record[name]) for name, form in zip(names, forms, strict=True)},
        )
    return Form("nested", f"{forms[0].fetched_as}[]", lambda items: [forms[0].of(item) for item in items])


def _float(value: float | str) -> float | str:
    number = float(value)
    if math.isnan(number):
        return "NaN"
    return number if math.isfinite(number) else "Infinity" if number > 0 else "-Infinity"


def _moment(text: str) -> str:
    parts = MOMENT.fullmatch(text)
    return f"{parts[1]}T{parts[2]}{'Z' if parts[3] else ''}" if parts else text


def _duration(text: str) -> str:
    """ISO 8601, with a sign on each negative part."""
    days = "".join(count + unit[0].upper() for count, unit in SPAN.findall(text))
    time = ""
    if clock := CLOCK.search(text):
        counts = [(count.lstrip("0"), unit) for count, unit in zip(clock.groups()[1:], "HMS", strict=True)]
        time = "".join(f"{clock[1]}{'0' * count.startswith('.')}{count}{unit}" for count, unit in counts if count)
    return f"P{days}{'T' * bool(time)}{time}" if days or time else "PT0S"
