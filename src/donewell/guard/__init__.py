"""Judges a tool call before it runs. Standard library only, and almost no imports."""
