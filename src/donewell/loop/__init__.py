"""The goal loop, which keeps only the improvements that are real, and trials of two variants."""
