"""A request's body, as a pure function of its material. The larger the change, the more it says."""

from collections import Counter
from enum import IntEnum

from donewell.project.findings import counted, listing
from donewell.project.kinds import kind_of
from donewell.ship import evidence
from donewell.ship.commits import breaking_changes, deviations_in
from donewell.ship.markdown import bullets, code, prose, table, text
from donewell.ship.material import Edited, Material

LONGEST_WHY = 8_000
LONGEST_BODY = 32_000  # half of what GitHub takes, which leaves room for the blocks that are kept
_LIST_LENGTHS = (50, 20, 8, 3, 1)


class Size(IntEnum):
    TYPO = 0
    SMALL = 1
    MEDIUM = 2
    LARGE = 3


def compose(material: Material) -> str:
    size = size_of(material)
    for most in _LIST_LENGTHS:
        if len(body := _body(material, size, most)) <= LONGEST_BODY:
            break
    return body


def size_of(material: Material) -> Size:
    files, report = material.work, material.report
    lines = sum(file.lines for file in files)
    if len(files) == 1 and lines <= 4 and (kind_of(files[0].path) == "docs" or (report and not report.tier)):
        return Size.TYPO
    if len(files) <= 3 and lines <= 30:
        return Size.SMALL
    return Size.MEDIUM if len(files) <= 10 and lines <= 200 else Size.LARGE


def own_headings() -> list[str]:
    return [f"## {name}" for name in _sections(Material(files=[]), Size.TYPO, 0)]


def _body(material: Material, size: Size, most: int) -> str:
    sections = [f"## {name}\n\n{said}" for name, said in _sections(material, size, most).items() if said]
    return "\n\n".join([_opening(material, size, bool(breaking_changes(material.commits))), *sections])


def _sections(material: Material, size: Size, most: int) -> dict[str, str]:
    commits, report = material.commits, material.report
    breaking = breaking_changes(commits)
    deviations = [f"**{each.unit}**: {text(each.text, 600)}" for each in deviations_in(commits)]
    departures = f"Where the work departs from its plan, by the plan's unit:\n\n{bullets(deviations, most)}"
    learned = [f"{text(each.title)} ({code(each.path)})" for each in material.learnings]
    subjects = [text(commit.subject) for commit in commits if size > Size.TYPO and commits[1:]]
    return {
        "Breaking changes": bullets([text(note, 600) for note in breaking], most),
        "Changes": bullets(subjects, min(most, 20)),
        "Where to look": _where_to_look(material.work, size),
        "New dependencies": bullets([code(name) for name in material.dependencies], most),
        "Evidence": evidence.evidence(material, most) if size > Size.TYPO else "",
        "Notices and waivers": evidence.notices(report, most) if report else "",
        "Deviations": departures if deviations else "",
        "What I learned": bullets(learned, most),
        "Test plan": evidence.test_plan(material, most) if size > Size.TYPO else "",
    }


def _opening(material: Material, size: Size, is_breaking: bool) -> str:
    why, ticket = prose(material.why[:LONGEST_WHY]), _ticket(material)
    if size > Size.TYPO:
        return "\n\n".join(filter(None, [why, ticket, _impact(material, size, is_breaking)]))
    gate = evidence.gate_line(material.report, material) if material.report else ""
    parts = [why or f"Edits {code(material.files[0].path)}.", ticket, gate, material.review]
    return ("\n\n" if "\n" in why else " ").join(filter(None, parts))


def _ticket(material: Material) -> str:
    if not (ticket := material.ticket):
        return ""
    if ticket.id.startswith("#"):
        return f"Closes {ticket.link or ticket.id}"  # a bare number would mean this repository's issue
    name = f"[{ticket.id}]({ticket.link})" if ticket.link else ticket.id
    return f"Ticket: {name} {text(ticket.title, 120)}".strip()


def _impact(material: Material, size: Size, is_breaking: bool) -> str:
    files, report = material.work, material.report
    extent = f"{counted(len(files), 'file')}, {_lines(files)}"
    extent += f": {listing([code(file.path) for file in files])}." if size == Size.SMALL else "."
    papers = len(material.files) - len(files)
    extent += f" With {counted(papers, 'file')} of plans, reviews and evidence." if papers else ""
    if risks := [*(["breaking change"] if is_breaking else []), *(report.risks if report else [])]:
        return f"**Risk:** high ({text(', '.join(risks))}). {extent}"
    if not report:
        return extent  # only the gate reads the diff for risks
    return f"**Risk:** {'medium (a large change)' if size == Size.LARGE else 'low'}. {extent}"


def _where_to_look(files: list[Edited], size: Size) -> str:
    if size < Size.MEDIUM:
        return ""
    largest = sorted(files, key=lambda file: -file.lines)[:200]
    first = sorted(largest, key=lambda file: (kind_of(file.path) != "source", kind_of(file.path) == "lock"))
    listed = bullets([f"{code(file.path)} ({_lines([file])})" for file in first[:5]], 5)
    folders = Counter("/".join(file.path.split("/")[:-1][:2]) + "/" for file in files)
    if len(files) <= 20 or len(folders) == 1:
        return listed
    rows = [[code(name), f"{count:,}"] for name, count in folders.most_common(10)]
    if others := len(files) - sum(count for _, count in folders.most_common(10)):
        rows.append([counted(len(folders) - 10, "other folder"), f"{others:,}"])
    return f"{listed}\n\n{table(['Folder', 'Files'], rows)}"


def _lines(files: list[Edited]) -> str:
    return f"+{sum(file.added for file in files):,} -{sum(file.removed for file in files):,}"
