import re

import pytest

from donewell.documents.checking import check_document
from donewell.documents.creating import new_document
from donewell.documents.reading import read_document
from donewell.documents.research import add_follow_up
from donewell.documents.research_citations import add_permalinks
from donewell.documents.research_permalinks import forge_of
from support.secrets import github_token

NOTES = "docs/research/2026-01-01-cart-research.md"
FILES = ("src/cart.py", "src/index.js", "web/index.js", "web/[id] (new)/page.js", "README.md", "Makefile")


@pytest.fixture
def project(box):
    box.commit(dict.fromkeys(FILES, "one\ntwo\nthree\n"))
    box.git("remote", "add", "origin", "git@github.com:acme/shop.git")
    box.git("update-ref", "refs/remotes/origin/main", "HEAD")
    return box


def faults(box, text=None):
    if text:
        box.write({NOTES: f"# Cart\n\n{text}\n"})
    return [found.message for found in check_document(box.repo, read_document(box.repo, NOTES))]


def link(box, text):
    box.write({NOTES: text})
    return add_permalinks(box.repo, read_document(box.repo, NOTES))


def test_new_research_is_ignored_by_git_and_changes_no_file_of_the_project(project):
    (path,) = new_document(project.repo, "research", "Cart", ask='Why is "cart: total" slow?')
    new_document(project.repo, "research", "Prices")
    assert project.git("status", "--porcelain") == ""
    assert project.read(".git/info/exclude").count("/docs/research/") == 1
    document = read_document(project.repo, path)
    assert document.field("question") == 'Why is "cart: total" slow?'
    assert (document.field("commit"), document.field("branch")) == (project.git("rev-parse", "HEAD"), "main")
    assert project.dw_json("research", "find", "slow", "cart")["paths"] == [path]


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        ("`src/cart.py:4`", "the file has 3 lines"),
        ("`src/cart.py:2-9`", "the file has 3 lines"),
        ("`src/cart.py:0`", "the file has 3 lines"),
        ("`Makefile:1, 7`", "the file has 3 lines"),
        ("(see src/basket.py:1).", "there is no such file"),
        ("| `basket.py:1` |", "there is no such file"),
        ("`index.js:1`", "could be src/index.js, web/index.js"),
        (
            f"[`src/cart.py:1`](https://github.com/acme/shop/blob/{'a' * 40}/src/cart.py#L1)",
            "its commit does not have",
        ),
    ],
)
def test_a_citation_must_exist(project, text, fault):
    (message,) = faults(project, text)
    assert fault in message


def test_addresses_versions_and_quoted_traces_are_no_citations(project):
    text = "`localhost:3000`, example.com:80, `node:20`, 10:30, `https://a.io/b.js:9`, `ghcr.io/a/b:12`\n\n```\ngone.py:1\n```"
    assert faults(project, f"{text}\n\n`cart.py:3`, `src/cart.py:1:20`") == []


@pytest.mark.parametrize(
    ("remote", "address"),
    [
        ("git@github.com:a/b.git", "https://github.com/a/b/blob/c/x.py#L1-L2"),
        (f"https://me:{github_token()}@github.com/a/b/", "https://github.com/a/b/blob/c/x.py#L1-L2"),
        ("git@github.com-work:a/b", "https://github.com/a/b/blob/c/x.py#L1-L2"),
        ("ssh://git@ssh.github.com:443/a/b.git", "https://github.com/a/b/blob/c/x.py#L1-L2"),
        (
            "ssh://git@gitlab.example.com:2222/a/sub/b.git",
            "https://gitlab.example.com/a/sub/b/-/blob/c/x.py#L1-2",
        ),
        ("https://gitlab.example.com:8443/a/b.git", "https://gitlab.example.com:8443/a/b/-/blob/c/x.py#L1-2"),
        ("https://example.com/a/b.git", None),
        ("/srv/github.com/b.git", None),
    ],
    ids=range(8),
)
def test_each_kind_of_remote_gives_its_permalink(box, remote, address):
    box.git("remote", "add", "origin", remote)
    forge = forge_of(box.repo)
    assert (forge and forge.permalink("c", "x.py", 1, 2)) == address


def test_citations_become_permalinks_once_and_outlive_the_code(project):
    files = f"https://github.com/acme/shop/blob/{project.git('rev-parse', 'HEAD')}"
    wanted = (
        f"[`cart.py:1-2`]({files}/src/cart.py#L1-L2), [README.md:3]({files}/README.md?plain=1#L3), "
        f"[`web/[id] (new)/page.js:2`]({files}/web/%5Bid%5D%20%28new%29/page.js#L2)\n"
    )
    assert link(project, "`cart.py:1-2`, README.md:3, `web/[id] (new)/page.js:2`\n")[:2] == (3, 3)
    assert project.read(NOTES) == wanted
    assert (link(project, wanted)[:2], project.read(NOTES)) == ((3, 3), wanted)
    assert faults(project.commit({"src/cart.py": None})) == []


def test_only_lines_that_the_forge_has_are_linked(project):
    pushed = project.git("rev-parse", "HEAD")
    project.commit({"src/cart.py": "one\nunpushed\nthree\n"}).write({"src/new.py": "x\n"})
    assert link(project, "`src/cart.py:1` `src/cart.py:2` `src/new.py:1`")[:2] == (3, 1)
    assert project.read(NOTES).endswith(f"{pushed}/src/cart.py#L1) `src/cart.py:2` `src/new.py:1`")


def test_without_a_forge_citations_stay_plain_and_pass(project):
    project.git("remote", "remove", "origin")
    done = project.write({NOTES: "# Cart\n\n`src/cart.py:1`\n"}).dw("research", "link", NOTES)
    assert (done.returncode, "no remote is on GitHub or GitLab" in done.stdout) == (0, True)


def test_a_follow_up_is_appended_with_its_time_and_must_be_answered(project):
    project.write({NOTES: "---\ntitle: Cart\nlast_updated: 2026-01-01\n---\n\nFirst answer.\n"})
    heading = add_follow_up(project.repo, NOTES, "And `gone.py:9`?")
    now = re.fullmatch(r"## Follow-up, (\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d[+-]\d\d:\d\d)", heading)[1]
    assert read_document(project.repo, NOTES).field("last_updated") == now
    assert f"First answer.\n\n{heading}\n\n**Question:** And `gone.py:9`?" in project.read(NOTES)
    (message,) = faults(project)
    assert "placeholder" in message
