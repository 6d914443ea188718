"""Building blocks for a cleaning recipe.

A recipe is two functions. `fit` looks at the training rows and returns what it learnt, as JSON values. `apply` repairs
any rows from that state alone, each row on its own. The rules here are cautious: a doubtful cell stays as it is.
Placeholders, typos and whatever needs a second column have been repaired before a recipe sees the table.
"""

import json
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable
from typing import Any

import pandas as pd

from assaykit import job

State = dict[str, Any]

TABLE = "table.parquet"
STATE = "state.json"

# Where case, an accent or punctuation could carry meaning, a variant is a slip only when it is this much rarer.
RARE_VARIANT = 0.1

_JOINER = re.compile(r"(?<=[^\W\d_])[ _-]+(?=[^\W\d_])")
_LAST_DOT = re.compile(r"(?<=[^\W\d_])\.$")
# Latin letters only: in other scripts a mark often makes another letter.
_ACCENTS = re.compile(r"(?<=[a-z])[\u0300-\u036f]+")
_PUNCTUATION = re.compile(r"(?<=[^\W\d_])[.,'\u2019](?!\s*\d)")
# From the character that Windows-1252 shows for a byte to the one that Latin-1 does.
_AS_LATIN = {ord(shown): byte for byte in range(0x80, 0xA0) for shown in bytes([byte]).decode("cp1252", "ignore")}


def run(fit: Callable[[pd.DataFrame], State], apply: Callable[[pd.DataFrame, State], pd.DataFrame]) -> None:
    """Fits the recipe unless the job was given a state, and then applies it."""
    if job.input_path(STATE).exists():
        state = job.read_json(STATE)
    else:
        job.write_json(STATE, fit(job.read_table(TABLE)))
        # Through JSON, so that the training rows meet the same state as every later row.
        state = json.loads(job.output_path(STATE).read_text(encoding="utf-8"))
    job.write_table(TABLE, apply(job.read_table(TABLE), state))


def tidy(column: pd.Series) -> pd.Series:
    """Removes spaces from both ends of each text, and undoes garbled encoding."""
    return _each_value(column, lambda value: _ungarble(value).strip())


def learn_spellings(column: pd.Series) -> dict[str, str]:
    """The commonest spelling of each category, keyed by what its variants share. For `unify_spellings`."""
    families: defaultdict[str, defaultdict[str, Counter[str]]] = defaultdict(lambda: defaultdict(Counter))
    for value, rows in sorted(column.value_counts().items()):
        text = _squeeze(value)
        families[_loose_key(text)][_spelling_key(text)][text] += rows
    spellings = {}
    for family in families.values():
        usual = max(family.values(), key=Counter.total)
        for key, counts in family.items():
            is_slip = counts.total() <= RARE_VARIANT * usual.total()
            spellings[key] = (usual if is_slip else counts).most_common(1)[0][0]
    return spellings


def unify_spellings(column: pd.Series, spellings: dict[str, str]) -> pd.Series:
    """Gives each category its usual spelling. A new category is only tidied."""
    return _each_value(column, lambda value: spellings.get(_spelling_key(_squeeze(value)), _squeeze(value)))


def blank(column: pd.Series, values: list[Any]) -> pd.Series:
    """Makes these values missing."""
    return column.mask(column.isin(values))


def _each_value(column: pd.Series, change: Callable[[str], str]) -> pd.Series:
    changed = {value: change(value) for value in column.dropna().unique()}
    return column if all(old == new for old, new in changed.items()) else column.map(changed)


def _ungarble(text: str) -> str:
    """Undoes reading UTF-8 as Windows-1252 or Latin-1. Real text is almost never valid UTF-8 when turned back."""
    while not text.isascii():
        try:
            undone = text.translate(_AS_LATIN).encode("latin-1").decode("utf-8")
        except UnicodeError:
            break
        # A real capital before a quotation mark or a dash turns into a rare letter or a loose accent.
        if any("\u0180" <= character < "\u0370" and character not in "\u0219\u021b" for character in undone):
            break
        text = undone
    return text


def _squeeze(text: str) -> str:
    return " ".join(_ungarble(text).split())


def _fold(text: str) -> str:
    return _LAST_DOT.sub("", _JOINER.sub("", unicodedata.normalize("NFKC", text))).lower()


def _spelling_key(text: str) -> str:
    """In a code of one or two letters (`Aa`, `AA`) case can carry meaning, so there it stays."""
    return _fold(text) if len(text) > 2 or text.lower() == "no" else text


def _loose_key(text: str) -> str:
    return _fold(_PUNCTUATION.sub("", _ACCENTS.sub("", unicodedata.normalize("NFKD", text).lower())))
