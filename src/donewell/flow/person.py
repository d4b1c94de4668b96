"""The person's commands. Whoever calls these has established that a person is there."""

import os
from contextlib import suppress

from donewell.flow import answers, events
from donewell.flow.item import Item
from donewell.flow.items import current_item, one_at_a_time, open_item, paused_items, record, working_on
from donewell.flow.ownership import credit_to_person
from donewell.flow.questions import consents_needed, dialog_for
from donewell.flow.steps import Step, next_step, row_for
from donewell.flow.work import Progress, change_tier, checked_text, commit_approved, done, enter_stage
from donewell.project import consent
from donewell.project.base import choose_base
from donewell.project.config import CONFIG_NAME
from donewell.project.dialog import Dialog
from donewell.project.errors import DwError
from donewell.project.findings import listing
from donewell.project.policy import Policy, approve_policy, choose_policy_for, policy_of
from donewell.project.repo import Repo
from donewell.project.snapshot import Snapshot, take_snapshot
from donewell.project.trees import keep, take_files

_CONSENTS = {
    "--unverified": "the gate is incomplete",
    "--unreviewed": "no reviewer has read the last edits",
    "--include-mine": "the change cannot be committed without your own uncommitted edits",
}


def approve(
    repo: Repo, via: str, consents: list[str], choice: str = "", *, code: str | None = None
) -> Progress:
    """Approve what waits for it. `code` names what the person was shown, where that is known."""
    with one_at_a_time(repo):
        item = open_item(repo)
        snapshot = take_snapshot(repo) if item else Snapshot()
        step = row_for(item, snapshot).step if item else "none"
        offer = None if code else consent.waiting_offer(repo)  # it is later than the item's last event
        if (
            item
            and not offer
            and (dialog := dialog_for(step, item))
            and step == "question"
            and dialog.options
        ):
            return _answer(repo, item, via, _option(dialog, choice))
        is_due = step in ("design", "approval", "go", "commit") or (
            step == "unverified" and "--unverified" in consents
        )
        if not is_due and not code and (policy := _unapproved_policy(repo)):
            return _approve_policy(repo, item, policy)
        if offer:
            return answer_offer(repo, offer, _option(offer.dialog, choice))
        pending = item and (item.draft or item.gated)
        if not item or not pending or not (is_due or step == "unverified"):
            raise DwError(_why_no_go(item, step))
        if code not in (None, pending.code if item.draft else item.go_code):
            raise DwError("that answer was for an earlier version. Ask again; see `dw next`.")
        if isinstance(pending, events.Drafted):
            from donewell.flow.drafting import approve_draft

            remark = approve_draft(repo, item, via, choice)
            enter_stage(repo, item, snapshot)
            return Progress(next_step(repo, item), remark=remark)
        if dialog := dialog_for(step, item):
            publishes = _option(dialog, choice) != dialog.options[0]
            _check_consents(pending, consents)
            record(repo, item, events.Approved(item.go_code, via, publishes))
        remark = f"Approved: {item.message.splitlines()[0]}"
        remark += f" ({listing(pending.files)})" if via == "terminal" else ""  # where no step has named them
        if item.go and item.go.publishes and via != "terminal":  # its fresh gate could outlast a host's hook
            return Progress(next_step(repo, item, snapshot), remark=remark)
        if item.go and not item.go.publishes and row_for(item, snapshot).step == "commit":
            return commit_approved(repo, item, snapshot)._replace(remark=remark)
    return done(repo)._replace(remark=remark)


def answer_offer(repo: Repo, offer: consent.Offer, text: str) -> Progress:
    consent.record_answer(repo, offer, text)
    step = Step(step="consent", actor="agent", brief=f"Run `{offer.command}` again, which takes this answer.")
    return Progress(step, remark=f"Answered '{text}' to: {offer.dialog.question}")


def answer(repo: Repo, via: str, text: str) -> Progress:
    text = checked_text(text, "the answer")
    if offer := consent.waiting_offer(repo):
        return answer_offer(repo, offer, text)
    if not open_item(repo) and os.path.exists(repo.local_state("question.json")):
        with suppress(FileNotFoundError):
            os.remove(repo.local_state("question.json"))
        return Progress(next_step(repo), remark=f"The person answered: {text}")
    with working_on(repo) as item:
        if not item.asked and not item.is_out_of_attempts:
            raise DwError(
                "no question is open. To send the change back with a note: `dw reopen change --note TEXT`."
            )
        return _answer(repo, item, via, text)


def _answer(repo: Repo, item: Item, via: str, text: str) -> Progress:
    """What an answer does outside the journal comes first, so that a kill only repeats the question."""
    topic, paths = (item.asked.topic, item.asked.paths) if item.asked else ("open", [])
    remark, reviewers = "", None
    if topic == "findings" and text == answers.ACCEPT_FINDINGS:
        from donewell.review.record import settle

        settle(repo, list(item.rounds.open), "accepted by the person")
    elif topic in ("paths", "whose") and text == answers.UNDO:
        from donewell.flow.restoring import restore

        with suppress(DwError):  # they have undone it themselves
            remark = restore(repo, item, paths)
    elif topic in ("paths", "whose") and text == answers.MINE:
        now = take_snapshot(repo).tree
        without = take_files(repo, paths, source=item.found, onto=now)
        credit_to_person(repo, item, without, now)
    elif topic == "reviewers":
        from donewell.flow.reviewing.of_plans import reviewers_confirmed

        reviewers = reviewers_confirmed(item, text)
    was_the_agents = bool(item.asked and topic == "open")
    record(repo, item, events.Answered(text, via, reviewers))
    step = next_step(repo, item)
    return Progress(step, remark=remark, answer=text if was_the_agents and step.step == item.stage else "")


def _option(dialog: Dialog, number: str) -> str:
    if not (option := dialog.option(number)):
        raise DwError(f"there is no option {number}. They are: {'; '.join(dialog.options[:-1])}.")
    return option


def waive(repo: Repo, finding_id: str, reason: str) -> Progress:
    from donewell.gate import waivers
    from donewell.gate.engine import last_report

    with one_at_a_time(repo):
        if not (report := last_report(repo)):
            raise DwError("no gate has run here, so there is nothing to waive. Run `dw gate` first.")
        waived = waivers.waive(repo, report, finding_id, checked_text(reason, "the reason"))
        remark = f"Waived {waived.id} until that content changes: {waived.message}"
        if item := open_item(repo):
            record(
                repo, item, events.Reopened("change", f"The person waived {waived.id}. Run `dw done` again.")
            )
        return Progress(
            next_step(repo, item), remark=f"{remark}\n{waivers.REQUESTS_NAME} asks CI for the same."
        )


def set_tier(repo: Repo, tier: int) -> Progress:
    from donewell.gate.engine import last_report

    with working_on(repo) as item:
        if tier != item.tier:
            report = last_report(repo)
            seen = report.tier_floor if report and report.base_tree == item.base.tree else 0
            change_tier(repo, item, tier, max(item.tier, item.floor, seen) if tier < item.tier else None)
        return Progress(next_step(repo, item))


def reopen(repo: Repo, step: str, note: str = "") -> Progress:
    with working_on(repo) as item:
        reached = item.stages[: item.stages.index(item.stage) + 1] if item.stage else []
        unit = item.build.unit if item.build else None
        later = ("gate", "go") if not unit else ("red", "green") if unit.first == "red" else ()
        steps = [*reached, *(later if "change" in reached else ())]
        if step not in steps:
            raise DwError(
                f"`{step}` is not a step that this item has reached. These are: {', '.join(steps)}."
            )
        said = f"The person sent this back: {checked_text(note, 'the note')}" if note.strip() else ""
        # Code that was written under an approval may stay while the document is reworked.
        tree = take_snapshot(repo).tree if item.stage == "change" else None
        record(repo, item, events.Reopened(step, said, tree))
        return Progress(next_step(repo, item))


def pause(repo: Repo) -> Progress:
    from donewell.flow.stashes import note_stash

    with working_on(repo) as item:
        note_stash(repo, item)
        tree = take_snapshot(repo).tree
        keep(repo, f"paused/{item.id}", tree)
        record(repo, item, events.Paused(tree))
        return Progress(next_step(repo, item))


def resume(repo: Repo, name: str = "") -> Progress:
    """`name` is an item's number, or the path of its page in docs/pipeline/."""
    name = os.path.basename(name).removesuffix(".md")
    name = name.zfill(3) if name.isdigit() else name
    with one_at_a_time(repo):
        if item := open_item(repo):
            if not item.id.startswith(name):
                raise DwError(f"item {item.id} is open here. Finish, pause or abandon it first.")
            return Progress(next_step(repo, item))
        item = _paused(repo, name)
        if item.paused:
            credit_to_person(repo, item, item.paused.tree, take_snapshot(repo).tree)
        record(repo, item, events.Resumed())
        repo.git("update-ref", "-d", f"refs/donewell/paused/{item.id}")
        return Progress(next_step(repo, item))


def abandon(repo: Repo) -> Progress:
    from donewell.flow.build.workplaces import close_workplaces
    from donewell.flow.drafting import remove_untouched_scaffolds

    with one_at_a_time(repo):
        item = open_item(repo) or _paused(repo, "")
        tree = take_snapshot(repo).tree
        work = item.paused.tree if item.paused else tree
        ref = keep(repo, f"recovery/{item.id}", work)
        record(repo, item, events.Abandoned(tree, work))
        remove_untouched_scaffolds(repo, item)
        ref = " and ".join([ref, *close_workplaces(repo, is_merged=False)])
        repo.git("update-ref", "-d", f"refs/donewell/paused/{item.id}")
        return Progress(
            next_step(repo, current_item(repo)), remark=f"The files are untouched, and also kept as {ref}."
        )


def _paused(repo: Repo, name: str) -> Item:
    items = [item for item in paused_items(repo) if item.id.startswith(name)]
    if not items:
        raise DwError(
            f"no work item {f'named {name} ' if name else ''}is open or paused here. See `dw status`."
        )
    return items[-1]


def _check_consents(gated: events.Gated, given: list[str]) -> None:
    needed = consents_needed(gated)
    if not set(needed) <= set(given):
        reasons = " and ".join(_CONSENTS[flag] for flag in needed)
        names = listing([*gated.unchecked, *gated.persons_files])
        raise DwError(
            f"{reasons}{f' ({names})' if names else ''}. To commit anyway, approve with {' '.join(needed)}."
        )


def _why_no_go(item: Item | None, step: str) -> str:
    if not item:
        return "there is nothing to approve: no work item is open, and the config is as approved."
    if step in ("question", "stuck"):
        return (
            "a question is open. Answer it with `dw answer TEXT` or `/dw:approve answer TEXT`; see `dw next`."
        )
    if item.stage != "change":
        return f"there is nothing to approve until the {item.stage} has passed `dw done`. See `dw next`."
    if step in ("review", "fix"):
        return "the review comes first. See `dw next`; below tier 2 there is none."
    if step == "preview":
        return "the pull request's text is not written yet. Run `dw done`, then approve what it shows."
    if item.gated and item.gated.verdict != "fail":
        return "the files have changed since the gate judged them. Run `dw done`, then approve what it shows."
    return "there is nothing to approve until the change has passed the gate. See `dw next`."


def _unapproved_policy(repo: Repo) -> Policy | None:
    from donewell.flow.gating import request_for

    snapshot = take_snapshot(repo)
    proposed = policy_of(repo, snapshot.tree)
    base = choose_base(repo, snapshot, pinned=request_for(repo, "").pinned_base)
    try:
        return choose_policy_for(repo, base, snapshot.tree).unapproved
    except DwError:
        return proposed  # it parses, so the fault is in the base's version, which this repairs


def _approve_policy(repo: Repo, item: Item | None, policy: Policy) -> Progress:
    approve_policy(repo, policy)
    if item:
        record(
            repo,
            item,
            events.Reopened("change", "The person approved the edited config. Run `dw done` again."),
        )
    checks = "".join(f"\n  {check.label}: {check.command}" for check in policy.checks)
    return Progress(
        next_step(repo, item), remark=f"The edited {CONFIG_NAME} now applies here. Its checks:{checks}"
    )
