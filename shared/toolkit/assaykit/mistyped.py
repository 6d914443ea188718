"""Counts the cells of text columns that read as numbers or dates. The stage decides what the counts mean."""

from typing import Any

import pandas as pd

from assaykit.problem import Problem, is_wording

_SYMBOL = r"[$€£¥₹]?\s?"
_DIGITS = r"(?:\d+|\d{1,3}(?:[,. ]\d{3})+|\.\d+)(?:[.,]\d+)?(?:[eE][-+]?\d+)?"
_NUMBER = rf"\(?[-+]?{_SYMBOL}[-+]?{_DIGITS}\s?[%$€£]?\)?"
_WHOLE = rf"[-+]?{_SYMBOL}(?:\d+|\d{{1,3}}(?:,\d{{3}})+)"
_MONTH = r"(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DATE = (
    r"(?:YEAR[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]YEAR|\d\d?/\d\d?/\d\d"
    rf"|\d\d?[ -]{_MONTH}[ -](?:\d\d|YEAR)|{_MONTH} \d\d?,? YEAR)"
)
# The table reader takes years from 1000. An earlier one, as in 0001-01-01, stands for "unknown", like a word.
_REAL_DATE = _DATE.replace("YEAR", r"[1-9]\d{3}")
_NO_DATE = _DATE.replace("YEAR", r"0\d{3}")
_CLOCK = r"[ T]\d\d?:\d\d.{0,20}"


def count_readings(table: pd.DataFrame, problem: Problem) -> list[dict[str, Any]]:
    names = [name for name, kind in problem.inputs.items() if is_wording(kind)]
    return [{"column": name, **_count(table[name].dropna().astype("str").str.strip())} for name in names]


def _count(cells: pd.Series) -> dict[str, int]:
    counts = cells.value_counts()
    spellings = counts.index.str
    moments = spellings.fullmatch(_REAL_DATE + _CLOCK)
    dates = spellings.fullmatch(_REAL_DATE) | moments
    numbers = spellings.fullmatch(_NUMBER) & ~dates
    kinds = {
        "numbers": numbers,
        "whole": spellings.fullmatch(_WHOLE),
        "padded": spellings.fullmatch(r"0\d+|\d{16,}"),
        "dates": dates,
        "moments": moments,
        "words": ~spellings.contains(r"\d") | (spellings.fullmatch(f"{_NO_DATE}(?:{_CLOCK})?") & ~dates),
    }
    totals = {kind: int(counts[chosen].sum()) for kind, chosen in kinds.items()}
    return {"cells": len(cells), "distinct": int((numbers | dates).sum()), **totals}
