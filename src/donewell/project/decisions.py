"""What a person has trusted, approved and waived in this repository, whatever the work item."""

from donewell.project import journal
from donewell.project.repo import Repo


class Trusted(journal.Event, frozen=True):
    """Hooks may run these commands."""

    commands: list[str]


class PolicyApproved(journal.Event, frozen=True, tag="policy-approved"):
    policy: str


class Waived(journal.Event, frozen=True):
    finding: str
    content: str  # the waiver dies when this changes
    reason: str


class DocumentApproved(journal.Event, frozen=True, tag="document-approved"):
    """The latest one for a path counts."""

    path: str
    digest: str
    approach: str = ""  # of a brainstorm: the one that the person picked


Decision = DocumentApproved | Trusted | PolicyApproved | Waived


def record(repo: Repo, decision: Decision) -> None:
    journal.append(repo.shared_state("decisions.jsonl"), decision)


def decisions(repo: Repo) -> list[Decision]:
    return journal.read(repo.shared_state("decisions.jsonl"), Decision)
