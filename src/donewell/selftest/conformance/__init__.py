"""`dw conformance`: the smoke test against every tracker, and a bounded loop that mends what it finds."""
