from assaykit.job import read_json, write_json
from assaykit.provenance import faults

write_json("faults.json", faults(read_json("source.json")))
