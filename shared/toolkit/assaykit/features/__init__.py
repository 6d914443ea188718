"""Features, which use only what they learnt from the rows that they were fitted on."""

from assaykit.features.encoder import Encoder
from assaykit.features.history import History
from assaykit.features.pairs import Pairs

__all__ = ["Encoder", "History", "Pairs"]
