"""Donewell shows and checks itself."""
