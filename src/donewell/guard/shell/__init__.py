"""Reads a shell command, and works out what it will run, read, write and delete."""
