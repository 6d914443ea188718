"""Tables whose truth is known, shaped as cleaning leaves them."""

import numpy as np
import pandas as pd

from assaykit.job import FOLD, ROW_ID
from assaykit.problem import Problem


def study(columns, outcome, kinds=None, folds=None, **settings):
    """A table and its problem. A boolean outcome becomes the classes no and yes."""
    table, outcome = pd.DataFrame(columns).rename_axis(ROW_ID), np.asarray(outcome)
    inputs = {name: "float" if table[name].dtype.kind in "fi" else "category" for name in table} | (kinds or {})
    inputs.pop(settings.get("group"), None)
    if outcome.dtype == bool:
        outcome, settings["positive"] = np.where(outcome, "yes", "no"), "yes"
    classes = [] if outcome.dtype.kind == "f" else np.unique(outcome).tolist()
    table["y"], table[FOLD] = outcome, np.arange(len(table)) % 5 if folds is None else folds
    return table, Problem("y", classes, inputs, **settings)


def noise(random, rows, width):
    return {f"x{column}": random.normal(size=rows) for column in range(width)}


def coin(random, log_odds):
    return random.random(len(log_odds)) < 1 / (1 + np.exp(-log_odds))
