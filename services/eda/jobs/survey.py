"""Looks for pairs of columns that say more together than apart."""

from itertools import combinations

import pandas as pd

from assaykit.groups import group_column
from assaykit.job import read_table, write_json
from assaykit.problem import read_problem

problem = read_problem()
table = read_table("train.parquet")
target = table[problem.target]
if problem.classes:
    target = target == (problem.positive or target.mode()[0])
centred = target - target.mean()

names = [name for name, kind in problem.inputs.items() if kind != "text"]
groups = {name: group_column(table[name], problem.inputs[name], coarse=True).codes for name in names}


def effect(*columns: str) -> pd.Series:
    return centred.groupby([groups[name] for name in columns]).transform("mean")


def extra(pair: tuple[str, str]) -> float:
    return float(effect(*pair).var() - effect(pair[0]).var() - effect(pair[1]).var())


strongest = sorted(names, key=lambda name: -effect(name).var())[:6]
pairs = sorted(combinations(strongest, 2), key=extra, reverse=True)[:3]
hypotheses = [{"factors": [{"column": name, "cuts": []} for name in pair]} for pair in pairs]
figures = [{"label": "Training rows with no empty cell", "value": len(table.dropna())}]
write_json("result.json", {"figures": figures, "hypotheses": hypotheses})
