"""Runs the same tasks under two arms, judges them by hidden tests, and compares the arms."""
