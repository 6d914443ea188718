//! Reads, profiles, splits and cleans the dataset.
