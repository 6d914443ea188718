import os
import sys
from pathlib import Path

# Each job ran on one thread, and the order of a sum decides its last digits.
os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
sys.path.insert(0, str(Path("assaykit.zip").resolve(strict=True)))

from assaykit.notebook import RunFolder

journals = {}
assay_run = RunFolder(Path.cwd(), journals, globals())
