import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from assaykit import cleaning, job

AGES = list(range(18, 80))


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ([*AGES, -999], [-999]),
        ([*AGES, 999, 999, -99.9], [999]),
        ([*AGES, 999, 999, -9999], [-9999, 999]),
        ([*range(0, 2000, 7), -88, -88, -88], [-88]),
        ([*range(20), -2, -2, -2], []),
        ([*AGES, 99, 99], []),
        ([*AGES, 999], []),
        ([*AGES, -1, -1, -1, 0, 0, 0], []),
        ([*range(-90, 90), -99, -99, -99], []),
        ([1, 2, 3, 99, 99, 999, 999], []),
        ([np.nan, np.inf], []),
    ],
)
def test_only_a_clear_placeholder_is_found(values: list[float], expected: list[float]) -> None:
    assert cleaning.find_placeholders(pd.Series(values)) == expected


def test_variants_take_the_commonest_spelling_even_when_new() -> None:
    spellings = cleaning.learn_spellings(pd.Series(["Part time", "Part time", "part-time ", None, "A+", "A-"]))
    cleaned = cleaning.unify_spellings(pd.Series(["PART_TIME", " Part  time", "A-", " unseen ", None]), spellings)
    assert cleaned.tolist()[:4] == ["Part time", "Part time", "A-", "unseen"]
    assert cleaned.isna().tolist() == [False] * 4 + [True]


def test_accents_match_however_they_are_encoded() -> None:
    column = pd.Series(["caf\u00e9", "caf\u00e9", "cafe\u0301"])
    assert cleaning.unify_spellings(column, cleaning.learn_spellings(column)).tolist() == ["caf\u00e9"] * 3


def test_short_codes_and_ranges_stay_apart_unless_the_variant_is_a_slip() -> None:
    column = pd.Series(["Aa", "AA", "aa", "1-2", "12"] * 5 + ["NY"] * 20 + ["ny"])
    cleaned = cleaning.unify_spellings(column, cleaning.learn_spellings(column))
    assert set(cleaned) == {"Aa", "AA", "aa", "1-2", "12", "NY"}


def test_a_column_with_no_values_passes_through() -> None:
    column = pd.Series([None, None], dtype="str")
    assert cleaning.unify_spellings(cleaning.trim(column), cleaning.learn_spellings(column)).isna().all()


def test_a_recipe_is_fitted_once_and_replayed_from_its_state(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.chdir(tmp_path)
    Path("inputs").mkdir()
    Path("outputs").mkdir()

    def fit(table: pd.DataFrame) -> cleaning.State:
        return {"age": cleaning.find_placeholders(table["age"])}

    def apply(table: pd.DataFrame, state: cleaning.State) -> pd.DataFrame:
        return table.assign(age=cleaning.blank(cleaning.blank_infinite(table["age"]), state["age"]))

    def gaps_after(ages: list[float]) -> list[bool]:
        pd.DataFrame({job.ROW_ID: range(len(ages)), "age": ages}).to_parquet(job.input_path(cleaning.TABLE))
        cleaning.run(fit, apply)
        return list(pd.read_parquet(job.output_path(cleaning.TABLE))["age"].isna())

    assert sum(gaps_after([*AGES, -999])) == 1
    shutil.move(job.output_path(cleaning.STATE), job.input_path(cleaning.STATE))
    assert gaps_after([-999, 30, np.inf]) == [True, False, True]
