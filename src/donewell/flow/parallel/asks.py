"""Tells when two asks are the same."""


def key_of(ask: str) -> str:
    """What two spellings of one ask have in common."""
    return " ".join(ask.casefold().split()).rstrip(".")
