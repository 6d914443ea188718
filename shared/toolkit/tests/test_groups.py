import datetime

import numpy as np
import pandas as pd

from assaykit.groups import LEFT_OUT, cross, group_column


def test_numbers_fall_in_equal_ranges_then_missing():
    groups = group_column(pd.Series([*range(1, 101), *[None] * 9, np.inf], dtype=float), "integer")
    assert groups.labels == ["1 to 20", "21 to 40", "41 to 60", "61 to 80", "81 to 100", "missing"]
    assert np.bincount(groups.codes).tolist() == [20] * 5 + [10]
    assert groups.ranges == 5


def test_a_common_zero_is_a_group_of_its_own():
    assert group_column(pd.Series([0] * 900 + list(range(20_001, 20_101))), "float").labels == ["0", "20,001 to 20,100"]


def test_labels_gain_digits_until_the_ranges_differ():
    labels = group_column(pd.Series(np.linspace(1000, 1000.099, 100)), "float", cuts=[1000.0495]).labels
    assert labels == ["1000 to 1000.05", "1000.05 to 1000.1"]


def test_neighbouring_ranges_share_a_rounded_cut():
    labels = group_column(pd.Series(np.linspace(7.1234, 9.1234, 5000)), "float").labels
    assert labels[:2] == ["7.12 to 7.52", "7.52 to 7.92"]


def test_rare_categories_are_pooled_and_a_few_gaps_left_out():
    groups = group_column(pd.Series(["b"] * 50 + ["a"] * 30 + list("cdefghij") + [None], dtype="str"), "category")
    assert groups.labels == ["b", "a", "all others"]
    assert groups.codes[-1] == LEFT_OUT


def test_dates_times_and_flags_read_as_such():
    days = pd.Series(pd.date_range("2024-01-01", periods=50))
    assert group_column(days, "date").labels[0] == "2024-01-01 to 2024-01-10"
    assert group_column(pd.Series([datetime.time(9), datetime.time(17, 30)] * 10), "time").labels == ["09:00", "17:30"]
    assert group_column(pd.Series([True, False, None] * 10), "boolean").labels == ["no", "yes", "missing"]


def test_crossing_keeps_the_combinations_that_have_rows():
    size = group_column(pd.Series([1] * 20 + [2] * 21), "integer")
    colour = group_column(pd.Series(["red"] * 10 + ["blue"] * 30 + ["red"]), "category")
    both = cross(size, colour)
    assert both.labels == ["1 and blue", "1 and red", "2 and blue"]
    assert both.codes[[0, 10, 20, 40]].tolist() == [1, 0, 2, LEFT_OUT]
