"""`python -m assaykit.run_notebook NOTEBOOK` runs a run's notebook top to bottom, without Jupyter and unsandboxed."""

import json
import os
import sys
import types
from pathlib import Path


def run(notebook: Path) -> None:
    cells = json.loads(notebook.read_bytes())["cells"]
    os.chdir(notebook.resolve().parent)
    # The notebook brings the toolkit that its run used.
    sys.modules.pop("assaykit", None)
    main = sys.modules["__main__"] = types.ModuleType("__main__")
    for number, cell in enumerate(cells, start=1):
        if cell["cell_type"] == "code":
            exec(compile("".join(cell["source"]), f"cell {number}", "exec", dont_inherit=True), vars(main))


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit("usage: assay python -m assaykit.run_notebook DIR/notebook.ipynb")
    run(Path(sys.argv[1]))
