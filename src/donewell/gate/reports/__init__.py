"""Reads what tools report: JUnit, SARIF, `file:line` text, and the forms of the probes and of jest."""
