"""Finds the first difference between a recorded output and a fresh one. It opens no model."""

from assaykit.comparing import difference
from assaykit.job import input_path, read_json, write_json

asked = read_json("asked.json")
write_json(
    "difference.json", difference(asked["name"], input_path("recorded"), input_path("found"), asked["tolerance"])
)
