"""Starts a project's app, drives it in a real browser, and keeps what was seen."""
