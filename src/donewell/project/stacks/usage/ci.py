"""Reads the commands of GitHub workflows and GitLab pipelines."""

import re
from collections.abc import Iterator

from donewell.project.stacks.site import Site, dig, texts
from donewell.project.stacks.usage.shell import Call, calls_in

_ON_A_CHANGE = {"push", "pull_request", "merge_group", "workflow_call"}
_NOT_ABOUT_CHECKS = re.compile(r"release|publish|deploy|bench|fuzz|nightly|downstream|e2e", re.IGNORECASE)
_SCANNING = re.compile(r"secur|audit|vuln", re.IGNORECASE)  # often run on a schedule only


def ci_calls(root: Site) -> Iterator[Call]:
    workflows = root.at(".github/workflows")
    for name in workflows.names:
        if name.endswith((".yml", ".yaml")):
            yield from _github(root, workflows.join(name))
    for path in [".gitlab-ci.yml", *(f".gitlab/{name}" for name in root.at(".gitlab").files)]:
        if path.endswith(".yml"):
            yield from _gitlab(root, path)


def _github(root: Site, path: str) -> Iterator[Call]:
    workflow = root.table(path)
    events = {*texts(workflow.get("on")), *dig(workflow, "on", dict)}
    if events.isdisjoint(_ON_A_CHANGE) and not _SCANNING.search(path):
        return
    if _NOT_ABOUT_CHECKS.search(path) and "pull_request" not in events:
        return
    for name, job in dig(workflow, "jobs", dict).items():
        if _NOT_ABOUT_CHECKS.search(str(name)) or dig(job, "continue-on-error", str) == "true":
            continue
        key = "defaults.run.working-directory"
        usual = dig(job, key, str) or dig(workflow, key, str)
        for step in dig(job, "steps", list):
            folder = dig(step, "working-directory", str) or dig(step, "with.working-directory", str) or usual
            if dig(step, "continue-on-error", str) != "true":
                yield from _step(root.at(folder), path, step)


def _step(site: Site, path: str, step: object) -> Iterator[Call]:
    action = dig(step, "uses", str).partition("@")[0].lower()
    if action == "actions-rs/cargo":
        yield from calls_in(
            site, path, f"cargo {dig(step, 'with.command', str)} {dig(step, 'with.args', str)}"
        )
    elif action:
        yield Call(site, path, action, needs_target=True)
    yield from calls_in(site, path, dig(step, "run", str))


def _gitlab(root: Site, path: str) -> Iterator[Call]:
    for name, job in root.table(path).items():
        optional = dig(job, "allow_failure", str) == "true" or dig(job, "when", str) == "manual"
        if isinstance(job, dict) and not optional and not _NOT_ABOUT_CHECKS.search(str(name)):
            parts = [
                part for key in ("before_script", "script") for part in dig(job, key, list) or [job.get(key)]
            ]
            yield from calls_in(root, path, "\n".join(line for part in parts for line in texts(part)))
