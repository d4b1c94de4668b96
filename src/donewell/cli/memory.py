"""`dw learn`, `research` and `lens`."""

import argparse
import os

from donewell.cli.output import print_json
from donewell.cli.paths import from_root
from donewell.project.errors import DwError
from donewell.project.findings import Finding, counted
from donewell.project.repo import Repo
from donewell.project.terminal import printable


def learn_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("draft", metavar="DRAFT", help="a learning that `dw new solution` started")
    parser.add_argument("--update", metavar="EARLIER", help="add the draft to this learning instead")


def learn_command(options: argparse.Namespace) -> int:
    from donewell.documents.memory.filing import file_learning

    repo = Repo.around(os.getcwd())
    update = options.update and from_root(repo, options.update)
    filed = file_learning(repo, from_root(repo, options.draft), update=update)
    summary = f"{'Updated' if update else 'Filed'} {filed.path}. It is not committed."
    if filed.scrubbed and not options.json:
        print("Secrets in the draft were replaced with [REDACTED].")
    return _report(options, filed.findings, summary, path=filed.path, scrubbed=filed.scrubbed)


def research_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("action", choices=tuple(_RESEARCH_ACTIONS))
    parser.add_argument(
        "words", nargs="+", metavar="...", help="find TOPIC; follow-up FILE QUESTION; link FILE"
    )


def research_command(options: argparse.Namespace) -> int:
    return _RESEARCH_ACTIONS[options.action](Repo.around(os.getcwd()), options)


def lens_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", nargs="?", metavar="NAME", help="without it, the names are listed")


def lens_command(options: argparse.Namespace) -> int:
    from donewell import kit

    names = kit.lens_names()
    if options.name and options.name not in names:
        raise DwError(f"there is no lens `{options.name}`. Choose from {', '.join(names)}.")
    text = kit.lens_text(options.name) if options.name else None
    if options.json:
        print_json({"path": kit.lens_path(options.name), "text": text} if text else {"lenses": names})
    else:
        print(text or "\n".join(names))
    return 0


def _find_research(repo: Repo, options: argparse.Namespace) -> int:
    from donewell.documents.finding import recent_documents

    paths = recent_documents(repo, "research", " ".join(options.words), days=3650)[:5]
    if options.json:
        print_json({"paths": paths})
    else:
        print(printable("\n".join(paths) or "No earlier research matches."))
    return 0


def _follow_up(repo: Repo, options: argparse.Namespace) -> int:
    from donewell.documents.research import add_follow_up

    path = from_root(repo, options.words[0])
    heading = add_follow_up(repo, path, " ".join(options.words[1:]))
    return _report(options, [], f"Fill in `{heading}`, at the end of {path}.", path=path, heading=heading)


def _link(repo: Repo, options: argparse.Namespace) -> int:
    from donewell.documents.checking import check_document
    from donewell.documents.research import read_research
    from donewell.documents.research_citations import add_permalinks

    if len(options.words) > 1:
        raise DwError("`dw research link` takes one file.")
    document = read_research(repo, from_root(repo, options.words[0]))
    findings = check_document(repo, document)
    total, linked, why_not = add_permalinks(repo, document)
    summary = f"PASS {document.path}: {counted(total, 'citation')}, {counted(linked, 'permalink')}."
    summary += f" The rest stay plain: {why_not}." if linked < total else ""
    return _report(options, findings, summary, path=document.path, citations=total, permalinks=linked)


_RESEARCH_ACTIONS = {"find": _find_research, "follow-up": _follow_up, "link": _link}


def _report(options: argparse.Namespace, findings: list[Finding], summary: str, **facts: object) -> int:
    from donewell.cli.documents import show_findings

    blocks = sum(found.level == "block" for found in findings)
    if options.json:
        print_json({"verdict": "fail" if blocks else "pass", "findings": findings, **facts})
    else:
        show_findings(findings)
        print(
            printable(f"FAIL {facts['path']}: {blocks} to fix, then run this again." if blocks else summary)
        )
    return 1 if blocks else 0
