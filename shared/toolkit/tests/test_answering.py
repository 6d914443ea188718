import numpy as np
import pandas as pd
import pytest

from assaykit.answering import as_frame
from assaykit.provenance import faults


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("print(load('t'))", "must assign"),
        ("t = load('t')\nresult = {'mean': 41}", "does not depend"),
        ("t = load('t')\nimport numpy as np\nresult = np.mean([1, 2])", "does not depend"),
        ("t = load('t')\nresult = {'rows': len(t), 'mean': round(41.27, 1)}", "line 2: a number"),
        ("t = load('t')\nmean = 41\nresult = pd.DataFrame([{'rows': len(t), 'mean': mean}])", "typed in"),
        ("result = {'rows': len(load('t'))}\nresult['mean'] = 41", "typed in"),
    ],
)
def test_a_result_that_no_table_can_move_is_refused(source, expected):
    assert expected in " ".join(faults(source))


@pytest.mark.parametrize(
    "source",
    [
        "t = load('t')\nif t.a.mean() > 3:\n    verdict = 'yes'\nelse:\n    verdict = 'no'\nresult = {'v': verdict}",
        "rows = []\nfor name, group in load('t').groupby('a'):\n    rows.append({'n': len(group)})\nresult = rows",
        "model = Ridge(alpha=2)\nmodel.fit(load('t'), y)\nresult = {'slope': model.coef_[0], 'method': 'ridge'}",
        "def count(name):\n    return len(load(name))\nresult = {'n': count('t')}",
        "result = load('t').round({'price': 2}).fillna({'n': 0})",
        "t = load('t')\nresult = pd.DataFrame({'year': [2023, 2024], 'n': [len(t), len(t.dropna())]})",
        "count = 0\nfor value in load('t').a:\n    count += 1\nresult = {'n': count}",
    ],
)
def test_a_derived_result_passes(source):
    assert faults(source) == []


def test_every_usual_kind_of_result_becomes_a_table():
    sales = pd.DataFrame({"town": ["York", "York", "Hull"], "n": [1, 2, 4]})
    cases = [
        (np.float64(1.5), {"value": [1.5]}),
        ({"mean": np.int64(2), "ids": np.array([1, 2])}, {"mean": [2], "ids": [[1, 2]]}),
        (sales.groupby("town").n.sum(), {"town": ["Hull", "York"], "n": [4, 3]}),
        (sales.groupby("town").agg({"n": ["max"]}), {"town": ["Hull", "York"], "n_max": [4, 2]}),
        (sales[sales.n > 2], {"town": ["Hull"], "n": [4]}),
        (sales.groupby(pd.cut(sales.n, [0, 9]), observed=True).size(), {"n": ["(0, 9]"], "value": [3]}),
        ([{"a": 1}, {"a": 2}], {"a": [1, 2]}),
    ]
    for result, columns in cases:
        assert as_frame(result).to_dict("list") == columns
