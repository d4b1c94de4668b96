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


def role_parts(name: str) -> tuple[dict[str, str], str]:
    return parts_of(os.path.join(os.path.dirname(__file__), "roles", f"{name}.md"))


def role_tools(name: str) -> list[str]:
    return role_parts(name)[0]["tools"].split(", ")


def parts_of(path: str | os.PathLike[str]) -> tuple[dict[str, str], str]:
    """The fields and the body of a skill or a role. In the kit each field is one line."""
    with open(path, encoding="utf-8") as file:
        _, head, body = file.read().split("---\n", 2)
    rows = (line.partition(": ") for line in head.splitlines())
    return {key: value.strip('"') for key, _, value in rows}, body.strip()
