"""The toolkit that code in Assay's sandbox imports."""
