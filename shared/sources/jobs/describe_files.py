from assaykit.job import read_json, write_json
from assaykit.sql import describe_tables

write_json("tables.json", describe_tables(read_json("request.json")))
