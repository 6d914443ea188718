from assaykit.job import read_json, write_json
from assaykit.sql import run_query

write_json("result.json", run_query(read_json("request.json")))
