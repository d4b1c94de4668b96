"""Makes text safe to show."""

_PART_OF_WORDS = "\xa0\u200c\u200d"  # a hard space, and the joiners of emoji and of some scripts


def printable(text: str) -> str:
    """File names and tools' output must not steer the terminal."""
    if text.replace("\n", "").replace("\t", "").isprintable():
        return text
    return "".join(char if char.isprintable() or char in "\n\t" else ascii(char)[1:-1] for char in text)


def legible(text: str) -> str:
    """For prose that is kept: as `printable`, but it spares what people type on purpose."""
    text = text.replace("\r\n", "\n")
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() or char in _PART_OF_WORDS else printable(char) for char in text)
