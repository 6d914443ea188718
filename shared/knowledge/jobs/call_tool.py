import runpy

import pandas as pd

from assaykit.job import FOLD, ROW_ID, input_path, read_json, write_json

given = [read_json("arguments.json")]
if input_path("table.parquet").exists():
    given.append(pd.read_parquet(input_path("table.parquet")).drop(columns=[ROW_ID, FOLD], errors="ignore"))
elif input_path("table.json").exists():
    given.append(pd.DataFrame(read_json("table.json")))

tool = runpy.run_path(str(input_path("tool.py")))
if not callable(tool.get("run")):
    raise NameError("the tool must define a function named run")
returned = tool["run"](*given)
if isinstance(returned, pd.DataFrame):
    returned = returned.astype(object).where(returned.notna(), None).to_dict("records")
write_json("returned.json", returned)
