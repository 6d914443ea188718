"""One DuckDB SELECT over a job's Parquet inputs, and the facts about them that a question needs."""

from assaykit.sql.catalogue import describe_tables
from assaykit.sql.engine import rows_of, run_query

__all__ = ["describe_tables", "rows_of", "run_query"]
