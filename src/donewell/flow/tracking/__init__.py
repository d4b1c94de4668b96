"""Tickets: read as an ask, and kept up to date."""
