"""Measures which findings say the same, and what is left of each within the groups of the others."""

from assaykit.confounding import relate
from assaykit.inquiry import with_derived
from assaykit.job import read_json, read_table, write_json
from assaykit.problem import read_problem

findings, most_rows = read_json("findings.json"), read_json("most_rows.json")
write_json("result.json", relate(with_derived(read_table("labelled.parquet")), read_problem(), findings, most_rows))
