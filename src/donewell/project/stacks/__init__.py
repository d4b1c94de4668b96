"""Finds a repository's projects and the checks that they already use. It reads files and runs none."""
