"""Reads the commands that a project already runs: in its scripts, Makefile, CI, tox and pre-commit."""
