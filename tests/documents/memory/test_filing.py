import datetime

import pytest
from ruamel.yaml import YAML

from donewell.documents.checking import check_document
from donewell.documents.creating import new_document
from donewell.documents.memory import recall
from donewell.documents.memory.filing import file_learning
from donewell.documents.reading import read_document
from donewell.project.errors import DwError
from support.learnings import LOCK, SHOP, learning
from support.secrets import github_token

DRAFT = "docs/solutions/general/draft.md"
AGAIN = learning(
    "The nightly export collides with workers on SQLite",
    "sqlite3.OperationalError: database table is locked",
    "The export kept a read transaction open.",
    files=["shop/dates.py"],
    tags="sqlite, export",
)
NEW = learning("Prices lose a cent", "The total is 0.30000000000000004", "Floats.", category="Logic errors")


@pytest.fixture
def shop(box):
    return box.commit(SHOP)


def rules(findings):
    return {found.rule.removeprefix("document/") for found in findings}


def test_an_unfilled_draft_is_not_filed(shop):
    (path,) = new_document(shop.repo, "solution", "Prices: lose a cent")
    filed = file_learning(shop.repo, path)
    assert (filed.path, rules(filed.findings)) == (path, {"placeholder"})


def test_a_draft_moves_to_its_category_without_its_secrets(shop):
    shop.write({DRAFT: f"{NEW}\nSeen with {github_token()}.\n"})
    done = shop.dw_json("learn", DRAFT)
    assert (done["exit"], done["path"]) == (0, "docs/solutions/logic-errors/draft.md")
    assert shop.read(done["path"]) == f"{NEW}\nSeen with [REDACTED].\n"
    assert not (shop.root / DRAFT).parent.exists()


@pytest.mark.parametrize(
    ("old", "new", "rule"),
    [
        ("module: shop\n", "", "missing-field"),
        ("module: shop\n", "module: shop\nfiles: [shop/nowhere.py]\n", "missing-file"),
        ("## Cause", "## Musings", "missing-section"),
    ],
)
def test_gaps_block_the_filing(shop, old, new, rule):
    shop.write({DRAFT: NEW.replace(old, new)})
    assert rules(file_learning(shop.repo, DRAFT).findings) == {rule}
    assert (shop.root / DRAFT).exists()


def test_a_persons_own_note_is_only_advised(shop):
    shop.write({DRAFT: "# Restart the queue after a deploy\n"})
    assert {found.level for found in check_document(shop.repo, read_document(shop.repo, DRAFT))} == {"notice"}


def test_a_near_duplicate_is_refused_until_it_is_declared_distinct(shop):
    done = shop.write({DRAFT: AGAIN}).dw("learn", DRAFT)
    assert (done.returncode, f"--update {LOCK}" in done.stdout) == (1, True)
    shop.replace(DRAFT, "module:", f"distinct_from: [{LOCK}]\nmodule:")
    assert file_learning(shop.repo, DRAFT).findings == []
    assert check_document(shop.repo, read_document(shop.repo, LOCK)) == []


def test_another_fault_in_the_same_file_is_no_duplicate(shop):
    other = learning(
        "Migrations skip a SQLite index",
        "sqlite3.OperationalError: no such index",
        "The order.",
        files=["shop/db.py"],
    )
    assert file_learning(shop.write({DRAFT: other}).repo, DRAFT).findings == []


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_an_update_keeps_both_texts_and_is_found_by_either_symptom(shop, ending):
    earlier = SHOP[LOCK].replace("tags: [sqlite, concurrency]", "tags:\n  - sqlite\n  - concurrency")
    shop.write({DRAFT: AGAIN, LOCK: earlier.replace("\n", ending).encode()})
    assert file_learning(shop.repo, DRAFT, update=LOCK).path == LOCK
    _, front, body = shop.read(LOCK).split("---\n")
    fields = YAML(typ="safe").load(front)
    assert fields["tags"] == ["sqlite", "concurrency", "export"]
    assert (fields["files"], fields["updated"]) == (["shop/db.py", "shop/dates.py"], datetime.date.today())
    assert body.startswith(earlier.split("---\n")[2])
    assert "### Cause\n\nThe export kept" in body
    assert (shop.root / LOCK).read_bytes().count(ending.encode()) == shop.read(LOCK).count("\n")
    assert [found.path for found in recall(shop.repo, "table nightly")] == [LOCK]


def test_nothing_is_overwritten_or_merged_into_itself(shop):
    shop.write({DRAFT: NEW, "docs/solutions/logic-errors/draft.md": "Mine.\n"})
    with pytest.raises(DwError, match="already exists"):
        file_learning(shop.repo, DRAFT)
    with pytest.raises(DwError, match="itself"):
        file_learning(shop.repo, DRAFT, update=DRAFT)
    with pytest.raises(DwError, match="not a Markdown file in"):
        file_learning(shop.repo, DRAFT, update="shop/db.py")
    assert shop.read(DRAFT) == NEW
