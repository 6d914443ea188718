"""The Python half of the sandbox pool: the warm parent, and the keeper that confines and watches each job."""
