"""Brainstorms, specs, plans and notes: read into one model, checked, scaffolded and rendered."""
