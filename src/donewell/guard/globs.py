"""Matches wildcards. `fnmatch` would import `re`, which costs more than the rest of the guard."""


def has_wildcard(pattern: str) -> bool:
    return "*" in pattern or "?" in pattern or "[" in pattern


def matches(pattern: str, name: str) -> bool:
    """Whether all of `name` fits a pattern with `*`, `?` and `[...]`. Here `*` also matches a slash."""
    if "?" not in pattern and "[" not in pattern:
        return _matches_stars(pattern.split("*"), name)
    at = seen = 0
    last_star: tuple[int, int] | None = None
    while seen < len(name):
        if pattern.startswith("*", at):
            at += 1
            last_star = (at, seen)
        elif width := _width_of_match(pattern, at, name[seen]):
            at, seen = at + width, seen + 1
        elif last_star:
            at, seen = last_star = (last_star[0], last_star[1] + 1)
        else:
            return False
    return not pattern[at:].strip("*")


def matches_any(patterns: str, name: str) -> bool:
    """`patterns` are separated by spaces."""
    return any(matches(pattern, name) for pattern in patterns.split())


def covers(pattern: str, path: str) -> bool:
    """Whether a config file's pattern names this path or a folder above it.

    It starts at the project's folder, unless it begins with `**/` or is one name with a wildcard.
    """
    wanted = [part for part in pattern.split("/") if part not in ("", ".")]
    if "/" not in pattern and has_wildcard(pattern):
        wanted.insert(0, "**")
    names = path.split("/")
    reached = {0}  # how many names the pattern's parts so far can have used up
    for part in wanted:
        if part == "**":
            reached = set(range(min(reached), len(names) + 1))
        else:
            # A folder may really be called `[id]`, so the plain name counts too.
            reached = {
                n + 1 for n in reached if n < len(names) and (part == names[n] or matches(part, names[n]))
            }
        if not reached:
            return False
    return True


def _matches_stars(pieces: list[str], name: str) -> bool:
    if len(pieces) == 1:
        return pieces[0] == name
    at, end = len(pieces[0]), len(name) - len(pieces[-1])
    if at > end or not name.startswith(pieces[0]) or not name.endswith(pieces[-1]):
        return False
    for piece in pieces[1:-1]:
        at = name.find(piece, at, end)
        if at < 0:
            return False
        at += len(piece)
    return True


def _width_of_match(pattern: str, at: int, character: str) -> int:
    """How much of the pattern this character uses up: 0 if it does not fit."""
    if pattern.startswith("[", at):
        negated = pattern.startswith(("!", "^"), at + 1)
        first = at + 1 + negated
        if (end := pattern.find("]", first + 1)) > 0:
            return end + 1 - at if _in_set(pattern[first:end], character) != negated else 0
    return int(pattern.startswith(("?", character), at))


def _in_set(members: str, character: str) -> bool:
    at = 0
    while at < len(members):
        is_range = members.startswith("-", at + 1) and at + 2 < len(members)
        if members[at] <= character <= members[at + 2 * is_range]:
            return True
        at += 3 if is_range else 1
    return False
