"""Runs a job with the toolkit that it was recorded with, in place of this version's."""

import sys
from pathlib import Path


def _recorded_source() -> bytes:
    for name in [name for name in sys.modules if name.partition(".")[0] == "assaykit"]:
        del sys.modules[name]
    sys.path.insert(0, str(Path("inputs/recorded-toolkit.zip").resolve()))
    return Path("inputs/recorded-job.py").read_bytes()


exec(compile(_recorded_source(), "recorded-job.py", "exec", dont_inherit=True))
