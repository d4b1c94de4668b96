"""`dw check`, `dw new` and `dw render`."""

import argparse
import os
import sys

from msgspec.structs import replace

from donewell.cli.output import print_json
from donewell.project.findings import Finding, counted
from donewell.project.repo import Repo

_MOST_SHOWN = 60


def check_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="a document in Markdown or HTML, or a spec's folder")
    parser.add_argument("--ask", help="the request that a plan must answer clause by clause")


def check_command(options: argparse.Namespace) -> int:
    from donewell.documents.checking import check_document
    from donewell.documents.paths import documents_in
    from donewell.documents.reading import read_document

    repo, path = _locate(options.file)
    documents = [read_document(repo, each) for each in documents_in(repo, path) or [path]]
    findings = [found for each in documents for found in check_document(repo, each, ask=options.ask)]
    blocks = sum(found.level == "block" for found in findings)
    kind = documents[0].kind if len(documents) == 1 else "folder"
    units = documents[0].live_units if kind == "plan" else []
    if options.json:
        in_file = documents[0].file_line
        units = [replace(unit, line=in_file(unit.line), end=in_file(unit.end)) for unit in units]
        verdict = "fail" if blocks else "pass"
        print_json({"path": path, "kind": kind, "verdict": verdict, "findings": findings, "units": units})
    else:
        show_findings(findings)
        about = f"plan, {counted(len(units), 'unit')}" if kind == "plan" else kind
        print(f"FAIL {path} ({about}): {blocks} to fix" if blocks else f"PASS {path} ({about})")
    return 1 if blocks else 0


def new_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("kind", metavar="KIND", help="brainstorm, spec, requirement, adr, plan, research or solution")
    add("title", metavar="TITLE", nargs="+")
    add("--ask", default="", help="the request, in the person's own words")
    add("--depth", help="brainstorm: fast-track, standard, full; plan: minimal, standard, comprehensive")
    add("--output", choices=("md", "html"), default="md", help="html: `dw render` will make it a page")
    add("--interface", action="store_true", help="brainstorm: it proposes a new interface")
    add("--brainstorm", metavar="FILE", help="plan: carry this brainstorm's decisions forward")
    add("--approach", metavar="TITLE", help="plan: the approach that the person picked")
    add("--type", default="feat", help="plan: feat, fix, refactor or the like")
    add("--spec", metavar="FOLDER", help="plan, requirement, adr: the spec that it belongs to")
    add("--requirement", action="append", default=[], metavar="TITLE", help="spec: once for each FR file")
    add("--category", help="solution: its folder")


def _name_for_spec(repo: Repo, title: str) -> str:
    """Specs and work items share their numbers."""
    from donewell.documents.creating import slug
    from donewell.flow.parallel.numbering import Numbers, numbers_locked
    from donewell.project.secrets import scrub

    with numbers_locked(repo):
        return Numbers(repo).reserve_document(slug(scrub(title)))


def new_command(options: argparse.Namespace) -> int:
    from donewell.documents.creating import new_document

    repo = Repo.around(os.getcwd())

    def from_root(path: str | None) -> str | None:
        return repo.relative(path) if path and os.path.exists(path) else path

    paths = new_document(
        repo,
        options.kind.lower(),
        " ".join(options.title),
        item=_name_for_spec(repo, " ".join(options.title)) if options.kind.lower() == "spec" else None,
        ask=options.ask,
        depth=options.depth,
        output=options.output,
        brainstorm=from_root(options.brainstorm),
        approach=options.approach,
        interface=options.interface,
        spec=from_root(options.spec),
        requirements=options.requirement,
        change_type=options.type,
        fields={"category": options.category} if options.category else None,
    )
    return _written(repo, paths, options)


def render_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE")
    either = parser.add_mutually_exclusive_group()
    either.add_argument("--edit", action="store_true", help="turn a page back into Markdown, to edit it")
    either.add_argument("--to", metavar="PAGE", help="write a copy to look at, and leave the document alone")


def render_command(options: argparse.Namespace) -> int:
    from donewell.documents.html.converting import BACKUP_SUFFIX, preview, to_html, to_markdown

    repo, path = _locate(options.file)
    if options.to:
        preview(repo, path, options.to)
        return _written(None, [options.to], options)
    written = (to_markdown if options.edit else to_html)(repo, path)
    if os.path.exists(backup := f"{os.path.splitext(options.file)[0]}.html{BACKUP_SUFFIX}"):
        print(f"The page as it was written is kept as {backup}. Compare, then delete it.", file=sys.stderr)
    return _written(repo, [written], options)


def _locate(file: str) -> tuple[Repo | None, str]:
    """A file belongs to the repository around it, wherever the command was typed."""
    repo = Repo.find(os.path.dirname(os.path.abspath(file)))
    if repo and not (path := repo.relative(file)).startswith("../"):
        return repo, path
    return None, os.path.normpath(file)


def _written(repo: Repo | None, paths: list[str], options: argparse.Namespace) -> int:
    if options.json:
        print_json({"paths": paths})
    else:
        print(*(os.path.relpath(os.path.join(repo.root, path)) if repo else path for path in paths), sep="\n")
    return 0


def show_findings(findings: list[Finding]) -> None:
    """Blocks first, and each remedy once."""
    advised = set()
    for found in sorted(findings, key=lambda found: found.level != "block")[:_MOST_SHOWN]:
        lines = [f"{found.anchor}: {found.level}: {found.message} [{found.rule}]"]
        lines += [] if found.remedy in advised else [found.remedy]
        advised.add(found.remedy)
        shown = (
            "".join(c if c.isprintable() else " " for c in line) for line in lines + found.detail.splitlines()
        )
        print("\n    ".join(shown))
    if len(findings) > _MOST_SHOWN:
        print(f"... and {len(findings) - _MOST_SHOWN} more; --json has them all.")
