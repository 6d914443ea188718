"""The seeded fault run. docs/load-tests.md says what it does; `__main__` is where to start reading."""
