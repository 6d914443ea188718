"""Carries the recent level forward."""

import numpy as np
import pandas as pd

from assaykit.forecasting.proposed import run
from assaykit.problem import Array


def method(past: pd.Series, ahead: pd.Index) -> Array:
    return np.full(len(ahead), past.fillna(0).tail(3).mean())


run(method)
