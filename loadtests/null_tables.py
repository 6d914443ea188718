"""Measures how often the exploration stage confirms a finding in tables that hold none, and how often a planted one.

    OMP_NUM_THREADS=1 PYTHONPATH=shared/toolkit python loadtests/null_tables.py [TABLES [KIND...]]

It runs the stage's families of hypotheses through the toolkit, under the stage's Holm rule.
"""

import sys
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from numpy.random import Generator
from scipy import signal, stats

from assaykit.hypotheses import run_tests
from assaykit.interactions import choose_interactions, confirm_interactions
from assaykit.problem import Array, Problem

ROWS, WIDTH, ENTITIES, DAYS = 600, 8, 60, 730
LEVEL = 0.05
TIME_PATTERNS = ("trend", "break", "month", "weekday")

Draw = Callable[[int], Array]
Study = tuple[pd.DataFrame, Problem]
"""The last fifth of the table's rows is held back."""


def study(draw: Draw, planted: Callable[[pd.DataFrame], Any], classes: bool, rows: int, **settings: Any) -> Study:
    """Inputs and target come from the same process, apart from what is planted. One input is a category."""
    table = pd.DataFrame({f"x{column}": draw(rows) for column in range(WIDTH - 1)})
    table["kind"] = pd.qcut(draw(rows), [0, 0.55, 0.8, 0.95, 1], labels=list("abcd")).astype(str)
    inputs = {name: "category" if name == "kind" else "float" for name in table}
    if settings.get("time"):
        table["day"], inputs["day"] = pd.date_range("2022-01-01", periods=rows), "date"
    if settings.get("group"):
        table["site"] = np.arange(rows) // (rows // ENTITIES)
    outcome = draw(rows) + np.asarray(planted(table))
    if not classes:
        return table.assign(y=outcome), Problem("y", [], inputs, **settings)
    labels = np.where(outcome > np.quantile(outcome, 0.8), "yes", "no")
    return table.assign(y=labels), Problem("y", ["no", "yes"], inputs, positive="yes", **settings)


def kinds(random: Generator) -> dict[str, tuple[Draw, int, dict[str, str]]]:
    def entities(rows: int) -> Array:
        return np.repeat(random.normal(size=ENTITIES), rows // ENTITIES) + random.normal(0, 0.3, rows)

    def persistent(rows: int) -> Array:
        return np.asarray(signal.lfilter([1], [1, -0.8], random.normal(size=rows)))

    timed = {"time": "day", "split": "time"}
    return {
        "independent": (lambda rows: random.normal(size=rows), ROWS, {}),
        "skewed": (lambda rows: random.lognormal(0, 1.5, rows), ROWS, {}),
        "entities": (entities, ROWS, {"group": "site", "split": "group"}),
        "walks": (lambda rows: random.normal(size=rows).cumsum(), DAYS, timed),
        "autocorrelated": (persistent, DAYS, timed),
    }


def confirmed(table: pd.DataFrame, problem: Problem) -> set[tuple[str, ...]]:
    """Each confirmed finding, as its pattern and its columns."""
    hypotheses = [
        {"factors": [{"column": name, "cuts": []}], "pattern": pattern}
        for name in problem.inputs
        for pattern in (TIME_PATTERNS if name == problem.time else ["groups"])
    ]
    train, held_back = table.iloc[: len(table) * 4 // 5], table.iloc[len(table) * 4 // 5 :]
    interactions = confirm_interactions(held_back, problem, choose_interactions(train, problem))
    tests = [*run_tests(table, problem, hypotheses), *filter(None, interactions)]
    passed = set()
    for rank, test in enumerate(sorted(tests, key=lambda test: test["p_value"])):
        if test["p_value"] * (len(tests) - rank) >= LEVEL:
            break
        passed.add((test["pattern"], *sorted(factor["column"] for factor in test["factors"])))
    return passed


# What is added to the target, and the finding that should come of it.
FIRST = ("groups", "x0")
PLANTED: dict[str, dict[str, tuple[Callable[[pd.DataFrame], Any], tuple[str, ...]]]] = {
    "independent": {
        "0.2 x": (lambda table: 0.2 * table.x0, FIRST),
        "0.2 x^2": (lambda table: 0.2 * table.x0**2, FIRST),
        "0.5 in one category": (lambda table: 0.5 * (table.kind == "b"), ("groups", "kind")),
        "x1 x2": (lambda table: table.x1 * table.x2, ("interaction", "x1", "x2")),
    },
    "skewed": {"0.2 log x": (lambda table: 0.2 * np.log(table.x0), FIRST)},
    "entities": {"0.6 x": (lambda table: 0.6 * table.x0, FIRST)},
    "walks": {
        "x": (lambda table: table.x0, FIRST),
        "0.2 a day": (lambda table: 0.2 * table.index, ("trend", "day")),
        "a step of 30": (lambda table: 30 * (table.index > 400), ("break", "day")),
    },
    "autocorrelated": {
        "0.5 x": (lambda table: 0.5 * table.x0, FIRST),
        "1 at weekends": (lambda table: table.day.dt.day_of_week >= 5, ("weekday", "day")),
        "a yearly wave of 2": (lambda table: 2 * np.sin(table.index * 2 * np.pi / 365), ("month", "day")),
    },
}


def main(tables: int, chosen: list[str]) -> None:
    for seed, kind in enumerate(PLANTED):
        if chosen and kind not in chosen:
            continue
        draw, rows, settings = kinds(np.random.default_rng(seed))[kind]
        alarms = [confirmed(*study(draw, lambda _: 0, bool(n % 2), rows, **settings)) for n in range(tables)]
        count = sum(map(bool, alarms))
        low, high = stats.binomtest(count, tables).proportion_ci()
        patterns = pd.Series([found[0] for alarm in alarms for found in alarm]).value_counts().to_dict()
        print(f"{kind}: false findings in {count}/{tables} ({low:.1%} to {high:.1%}) {patterns}", flush=True)
        for name, (planted, finding) in PLANTED[kind].items():
            runs = [confirmed(*study(draw, planted, False, rows, **settings)) for _ in range(tables // 4)]
            print(f"    {name}: found in {sum(finding in run for run in runs)}/{len(runs)}", flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 200, sys.argv[2:])
