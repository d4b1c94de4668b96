"""Chooses reviewers, merges what they say, and remembers which trees they have read."""
