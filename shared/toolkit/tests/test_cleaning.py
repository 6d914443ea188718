import shutil
from pathlib import Path

import pandas as pd
import pytest

from assaykit import cleaning, job


def unified(values: list[str]) -> set[str]:
    column = pd.Series(values)
    return set(cleaning.unify_spellings(column, cleaning.learn_spellings(column)))


def test_punctuation_and_accents_merge_only_where_they_are_slips() -> None:
    assert unified([">50K", ">50K", ">50K."]) == {">50K"}
    assert unified(["St. John's"] * 20 + ["St Johns"] + ["M\u00e1laga"] * 20 + ["Malaga"]) == {
        "St. John's",
        "M\u00e1laga",
    }
    assert len(unified(["ros\u00e9"] * 20 + ["rose"] * 9 + ["1.5"] * 20 + ["15", "C++", "C"])) == 6


@pytest.mark.parametrize("text", ["caf\u00e9", "it\u2019s", "\u6771\u4eac", "\u00c0 la carte", "CAF\u00c9\u201d"])
def test_garbled_encoding_is_undone_and_real_text_stays(text: str) -> None:
    garbled = text.encode().decode("latin-1")
    assert cleaning.tidy(pd.Series([text, garbled, garbled.encode().decode("latin-1")])).tolist() == [text] * 3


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
    assert cleaning.unify_spellings(cleaning.tidy(column), cleaning.learn_spellings(column)).isna().all()


def test_a_recipe_is_fitted_once_and_replayed_from_its_state(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.chdir(tmp_path)
    Path("inputs").mkdir()
    Path("outputs").mkdir()

    def fit(table: pd.DataFrame) -> cleaning.State:
        return {"age": [table["age"].min()]}

    def apply(table: pd.DataFrame, state: cleaning.State) -> pd.DataFrame:
        return table.assign(age=cleaning.blank(table["age"], state["age"]))

    def gaps_after(ages: list[float]) -> list[bool]:
        pd.DataFrame({job.ROW_ID: range(len(ages)), "age": ages}).to_parquet(job.input_path(cleaning.TABLE))
        cleaning.run(fit, apply)
        return list(pd.read_parquet(job.output_path(cleaning.TABLE))["age"].isna())

    assert sum(gaps_after([30, 40, -999])) == 1
    shutil.move(job.output_path(cleaning.STATE), job.input_path(cleaning.STATE))
    assert gaps_after([-999, 30, -9999]) == [True, False, False]
