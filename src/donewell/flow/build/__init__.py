"""Carries out an approved plan, unit by unit. The engine checks every hand-over itself."""
