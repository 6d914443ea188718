import json
from typing import Any

import numpy as np
import pytest
from statsmodels.tsa.arima.model import ARIMA as ReferenceArima
from statsmodels.tsa.seasonal import seasonal_decompose

from assaykit.forecasting import methods
from assaykit.forecasting.arima import arima
from assaykit.forecasting.methods import ARIMA, COMBINATION, INTERMITTENT, REGRESSION, forecast, forecast_all
from assaykit.forecasting.patterns import find_patterns
from assaykit.forecasting.seasons import Floats, indices


def hours(unit: str, count: int) -> list[int]:
    return list(np.arange(count).astype(f"datetime64[{unit}]").astype("datetime64[h]").astype(int))


def noise(count: int, seed: int = 0) -> Floats:
    return np.random.default_rng(seed).normal(size=count)


def growing(count: int) -> Floats:
    at = np.arange(count)
    return (100 + 2.0 * at) * (1 + 0.3 * np.sin(2 * np.pi * at / 12))


def by_type(values: Floats) -> dict[str, Any]:
    return {one["shape"]["type"]: one for one in find_patterns(list(values), [12], hours("M", len(values)), "month")}


def test_every_method_follows_a_growing_season_across_gaps() -> None:
    truth = growing(108)
    history: list[float | None] = [None, None, *(truth * (1 + 0.01 * noise(108)))[2:96]]
    history[50] = None
    line = forecast(history, 12, [12], hours("M", 108))
    assert len(line.forecasts) == 4 and not line.failed
    for path in line.forecasts.values():
        assert np.abs(path / truth[96:] - 1).mean() < 0.04


def test_the_decomposition_and_arima_agree_with_statsmodels() -> None:
    values = growing(60) + noise(60)
    assert indices(values, 12, True) == pytest.approx(seasonal_decompose(values, "mul", period=12).seasonal[:12])
    shocks = noise(301)
    walk = np.cumsum(shocks[1:] - 0.6 * shocks[:-1])
    reference = ReferenceArima(walk, order=(0, 1, 1)).fit()
    path, variance = arima(walk, 1, 3)
    assert path == pytest.approx(reference.forecast(3), abs=0.2)
    assert variance == pytest.approx(reference.params[-1], rel=0.05)


def test_hourly_data_keeps_its_day_and_its_week() -> None:
    at = np.arange(168 * 5)
    truth = 50 + 20 * np.sin(2 * np.pi * at / 24) * np.where((at // 24 + 3) % 7 >= 5, 0.2, 1)
    line = forecast(list((truth + noise(len(at)))[:-168]), 168, [24, 168], hours("h", len(at)))
    assert REGRESSION in line.forecasts
    assert np.abs(line.forecasts[COMBINATION] - truth[-168:]).mean() < 1


def test_a_random_walk_gets_widening_errors_and_may_go_negative() -> None:
    line = forecast(list(np.cumsum(noise(200)) - 100), 9, [])
    assert line.spread[[0, 8]] == pytest.approx([1, 3], rel=0.25)
    assert line.sum_spread == pytest.approx(np.sqrt(285), rel=0.25)
    assert (line.forecasts[COMBINATION] < 0).all()


def test_closed_days_stay_at_zero_and_rare_demand_gets_a_rate() -> None:
    shop = np.where(np.arange(70) % 7 == 6, 0, 30 + noise(70))
    assert forecast(list(shop), 7, [7], hours("D", 77)).forecasts[COMBINATION][5:] == pytest.approx([30, 0], rel=0.05)
    line = forecast(list(5.0 * (noise(80) > 0.84)), 4, [12], hours("M", 84))
    assert INTERMITTENT in line.forecasts and line.forecasts[COMBINATION] == pytest.approx(np.ones(4), abs=0.6)


@pytest.mark.parametrize("history", [[], [None, 3.0], [4.0] * 30, [1.0, 2, 3, 4, 5], [0.0] * 20 + [9], [*range(40)]])
def test_awkward_series_get_finite_forecasts(history: list[float | None]) -> None:
    for seasons, unit in [([12], "M"), ([7], "D")]:
        lines = forecast_all([history], 3, seasons, hours(unit, len(history) + 3))
        json.dumps(lines, default=np.ndarray.tolist, allow_nan=False)
        assert len(lines[0]["forecasts"][COMBINATION]) == 3 and not lines[0]["failed"]


def test_a_failed_method_is_recorded_and_dropped(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setattr(methods, "arima", lambda *_: (np.full(3, np.nan), 0.0))
    line = forecast(list(growing(40)), 3, [12])
    assert line.failed == [ARIMA] and np.isfinite(line.forecasts[COMBINATION]).all()


def test_planted_patterns_are_measured_in_the_series_units() -> None:
    at = np.arange(120)
    found = by_type(0.5 * at + 8.0 * (at % 12 == 6) + noise(120))
    assert found["trend"]["interval"][0] < 6 < found["trend"]["interval"][1] and found["trend"]["test"][1] < 0.001
    season = found["season"]
    assert season["shape"]["levels"][season["shape"]["highest"]]["label"] == "July" and season["test"][1] < 0.001
    assert "break" not in found
    step = by_type(noise(120) + 10.0 * (at >= 70) - 5)["break"]
    assert step["shape"]["position"] == 70 and step["interval"][0] < 10 < step["interval"][1]


def test_random_walks_seldom_pass() -> None:
    walks = [by_type(np.cumsum(noise(96, seed))) for seed in range(100)]
    assert sum(min(walk["trend"]["test"][1], walk["season"]["test"][1]) < 0.025 for walk in walks) <= 10
