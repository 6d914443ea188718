from pathlib import Path

import pytest

from assaykit.review import faults


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("print(1", "line 1"),
        ("print(1)\0", "line|parsed"),
        ("# nothing", "calls nothing"),
        ("from subprocess import run\nrun()", "`subprocess` is of no use"),
        ("import xgboost.sklearn\nprint(1)", "`xgboost` is not installed"),
        ("def mean(rows):\n    return np.mean(rows)\nmean([1])", "`np` is never defined"),
        (f"print({[at / 7 for at in range(200)]})", "table of numbers"),
    ],
)
def test_a_fault_is_named(source, expected):
    assert any(part in " ".join(faults(source)) for part in expected.split("|"))


def test_nothing_is_run(tmp_path):
    assert faults(f"open({str(tmp_path / 'made')!r}, 'w')") == []
    assert not (tmp_path / "made").exists()


def test_working_code_passes():
    for file in (Path(__file__).parents[1] / "assaykit").glob("[a-z]*.py"):
        assert faults(file.read_text()) == [], file.name
