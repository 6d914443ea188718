"""Forecasts each series by each method, from one origin. It is given nothing after that origin."""

from assaykit.forecasting.methods import forecast_all
from assaykit.job import read_json, write_json

write_json("forecasts.json", forecast_all(**read_json("history.json")))
