"""Building blocks for a cleaning recipe.

A recipe is two functions. `fit` looks at the training rows and returns what it learnt, as JSON values. `apply` repairs
any rows from that state alone, each row on its own. The rules here are cautious: a doubtful cell stays as it is.
"""

import json
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from assaykit import job

State = dict[str, Any]

TABLE = "table.parquet"
STATE = "state.json"

# With fewer other values than this, a column may be a set of codes, and none of them stands out.
MIN_OTHER_VALUES = 5
# A placeholder lies this many times the other values' range away from them.
FAR = 3
# One that is not all nines must recur, and lie this many of the other values' average steps below them.
STEPS_APART = 10
# A short code's other case is a slip only when it is this much rarer.
RARE_VARIANT = 0.1

_NINES = re.compile(r"9{2,}(\.9+)?")
_JOINER = re.compile(r"(?<=[^\W\d_])[ _-]+(?=[^\W\d_])")


def run(fit: Callable[[pd.DataFrame], State], apply: Callable[[pd.DataFrame, State], pd.DataFrame]) -> None:
    """Fits the recipe unless the job was given a state, and then applies it."""
    if job.input_path(STATE).exists():
        state = job.read_json(STATE)
    else:
        job.write_json(STATE, fit(job.read_table(TABLE)))
        # Through JSON, so that the training rows meet the same state as every later row.
        state = json.loads(job.output_path(STATE).read_text(encoding="utf-8"))
    job.write_table(TABLE, apply(job.read_table(TABLE), state))


def trim(column: pd.Series) -> pd.Series:
    """Removes spaces from both ends of each text."""
    return _each_value(column, str.strip)


def learn_spellings(column: pd.Series) -> dict[str, str]:
    """The commonest spelling of each category, keyed by what its variants share. For `unify_spellings`."""
    variants: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for value, rows in sorted(column.value_counts().items()):
        text = _squeeze(value)
        variants[_fold(text)][text] += rows
    spellings = {}
    for counts in variants.values():
        usual, usual_rows = counts.most_common(1)[0]
        for text, rows in counts.items():
            if _spelling_key(text) == _spelling_key(usual) or rows <= RARE_VARIANT * usual_rows:
                spellings[_spelling_key(text)] = usual
    return spellings


def unify_spellings(column: pd.Series, spellings: dict[str, str]) -> pd.Series:
    """Gives each category its usual spelling. A new category only loses its stray spaces."""
    return _each_value(column, lambda value: spellings.get(_spelling_key(_squeeze(value)), _squeeze(value)))


def find_placeholders(column: pd.Series) -> list[float]:
    """Numbers such as -999 that stand for "missing": at most the least and the greatest value."""
    numbers = column.to_numpy(dtype=float, na_value=np.nan)
    values, rows = np.unique(numbers[np.isfinite(numbers)], return_counts=True)
    if len(values) < MIN_OTHER_VALUES + 2:
        return []
    low, high, inner = float(values[0]), float(values[-1]), values[1:-1]
    far = FAR * (float(inner[-1]) - float(inner[0]))
    found = []
    stands_out = inner[0] - low > far or (inner[0] >= 0 and rows[0] >= 3)
    step = (float(inner[-1]) - float(inner[0])) / (len(inner) - 1)
    is_spike = low < -1 and rows[0] >= 3 and inner[0] - low > STEPS_APART * step
    if low < 0 and stands_out and (_is_nines(low) or is_spike):
        found.append(low)
    if high > 0 and _is_nines(high) and rows[-1] >= 2 and high - inner[-1] > far:
        found.append(high)
    return found


def blank(column: pd.Series, values: list[Any]) -> pd.Series:
    """Makes these values missing."""
    return column.mask(column.isin(values))


def blank_infinite(column: pd.Series) -> pd.Series:
    """Makes infinities missing."""
    return blank(column, [np.inf, -np.inf])


def _each_value(column: pd.Series, change: Callable[[str], str]) -> pd.Series:
    changed = {value: change(value) for value in column.dropna().unique()}
    return column if all(old == new for old, new in changed.items()) else column.map(changed)


def _squeeze(text: str) -> str:
    return " ".join(text.split())


def _fold(text: str) -> str:
    return _JOINER.sub("", unicodedata.normalize("NFKC", text)).lower()


def _spelling_key(text: str) -> str:
    """In a code of one or two letters (`Aa`, `AA`) case can carry meaning, so there it stays."""
    return _fold(text) if len(text) > 2 or text.lower() == "no" else text


def _is_nines(value: float) -> bool:
    return _NINES.fullmatch(f"{abs(value):.15g}") is not None
