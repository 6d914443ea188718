//! Reads databases without writing to them, and finds the tables that a question needs.
