"""Makes text safe to show."""


def printable(text: str) -> str:
    """File names and tools' output must not steer the terminal."""
    return "".join(char if char.isprintable() or char in "\n\t" else ascii(char)[1:-1] for char in text)
