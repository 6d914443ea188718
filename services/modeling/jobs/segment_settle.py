"""Fits the chosen segments, then again on resamples and on the held-back rows."""

from assaykit.job import read_json, read_table, write_json
from assaykit.segmenting import settle

choice = read_json("choice.json")
train, held_back, everyone = (read_table(f"{name}.parquet") for name in ("train", "held_back", "everyone"))
model, assignments = settle(train, held_back, everyone, choice, choice["seed"])
write_json("model.json", model)
write_json("result.json", assignments)
