"""The rules. Each module has `objections(case)`, and one line in `judge`."""
