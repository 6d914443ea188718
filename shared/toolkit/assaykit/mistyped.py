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
    r"(?:\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{4}|\d\d?/\d\d?/\d\d"
    rf"|\d\d?[ -]{_MONTH}[ -]\d{{2,4}}|{_MONTH} \d\d?,? \d{{4}})"
)
_CLOCK = r"[ T]\d\d?:\d\d.{0,20}"


def count_readings(table: pd.DataFrame, problem: Problem) -> list[dict[str, Any]]:
    names = [name for name, kind in problem.inputs.items() if is_wording(kind)]
    return [{"column": name, **_count(table[name].dropna().astype("str").str.strip())} for name in names]


def _count(cells: pd.Series) -> dict[str, int]:
    counts = cells.value_counts()
    spellings = counts.index.str
    moments = spellings.fullmatch(_DATE + _CLOCK)
    dates = spellings.fullmatch(_DATE) | moments
    numbers = spellings.fullmatch(_NUMBER) & ~dates
    kinds = {
        "numbers": numbers,
        "whole": spellings.fullmatch(_WHOLE),
        "padded": spellings.fullmatch(r"0\d+|\d{16,}"),
        "dates": dates,
        "moments": moments,
        "words": ~spellings.contains(r"\d"),
    }
    totals = {kind: int(counts[chosen].sum()) for kind, chosen in kinds.items()}
    return {"cells": len(cells), "distinct": int((numbers | dates).sum()), **totals}
