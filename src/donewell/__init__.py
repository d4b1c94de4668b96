"""Donewell counts nothing as done on a coding agent's word."""

__version__ = "0.1.0"
