"""Runs a forecasting method that a language model or a person wrote."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from assaykit.job import read_json, write_json


def run(method: Callable[[pd.Series, pd.Index], Any]) -> None:
    """A whole job. `method` gets one series' past and the periods ahead, and returns a number for each of those."""
    request = read_json("history.json")
    steps, periods = request["steps"], len(request["series"][0])
    hours = request["hours"]
    index = pd.RangeIndex(periods + steps) if hours is None else pd.to_datetime(np.array(hours), unit="h")
    forecasts = []
    for values in request["series"]:
        path = np.asarray(method(pd.Series(values, index=index[:periods], dtype=float), index[periods:]), dtype=float)
        if path.shape != (steps,) or not np.isfinite(path).all():
            raise ValueError(f"the method must return {steps} finite numbers")
        forecasts.append(path)
    write_json("forecasts.json", forecasts)
