"""Compares paths that count from the repository's root, whose own folder is the empty string."""


def contains(folder: str, path: str) -> bool:
    return not folder or path == folder or path.startswith(f"{folder}/")
