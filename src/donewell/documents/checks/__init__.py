"""What `dw check` asks of a document. Each module has a `check(subject)` that yields findings."""
