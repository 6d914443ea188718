"""Measures a series' trend, seasons and largest break."""

from assaykit.forecasting.patterns import find_patterns
from assaykit.job import read_json, write_json

write_json("result.json", find_patterns(**read_json("series.json")))
