"""A project that has only its Makefile to go by, and the tools that suit any language."""

from donewell.project.stacks.site import Site
from donewell.project.stacks.stack import VALUE, Stack, Tool
from donewell.project.stacks.usage.makefile import MAKEFILES


class Make(Stack):
    name = "Makefile"
    tools = (
        Tool("shellcheck", "lint", lambda _: None),
        Tool("typos", "lint", hooks="typos crate-ci/typos", drop="-w|--write-changes"),
        Tool(
            "semgrep",
            "security",
            lambda site: (rules := site.find(".semgrep", ".semgrep.y*ml")) and f"--config {rules}",
            configs=".semgrep .semgrep.y*ml",
            aliases=("semgrep scan",),
            add="--error",
            drop=rf"--(autofix|sarif|json)|(-o|--output){VALUE}",
            partial=r"ci|--config[= ](auto|[pr]/\S+)",  # these fetch their rules
        ),
        Tool(
            "gitleaks",
            "security",
            "detect --no-git --redact",
            configs=".gitleaks.toml",
            hooks="gitleaks gitleaks/gitleaks-action",
            partial=".+",
        ),
        Tool("osv-scanner", "audit", "--recursive .", configs="osv-scanner.toml"),
    )

    def is_used(self, site: Site) -> bool:
        return site.find(*MAKEFILES) is not None
