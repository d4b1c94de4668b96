"""Skills, roles, lenses and briefs in Markdown: one source for every host."""

import os

_LENSES = os.path.join(os.path.dirname(__file__), "lenses")


def lens_names() -> list[str]:
    return sorted(name.removesuffix(".md") for name in os.listdir(_LENSES) if name.endswith(".md"))


def lens_path(name: str) -> str:
    """Where a lens is kept. A prompt hands it to a role with the line `Lens: NAME`."""
    return os.path.join(_LENSES, f"{name}.md")


def lens_text(name: str) -> str:
    with open(lens_path(name), encoding="utf-8") as file:
        return file.read().strip()
