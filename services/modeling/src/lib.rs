//! Trains candidate models and scores the chosen one on held-back rows.
