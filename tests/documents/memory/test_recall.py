import os
import subprocess
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from donewell.documents.memory import learning as reader
from donewell.documents.memory import recall
from support.learnings import LOCK, PROXY, SHOP, ZONES, learning
from support.repos import DW

TRACE = """Traceback (most recent call last):
  File "/srv/app/proxy/uploads.py", line 12, in handler
    return app.request(upload, limit=nginx.limit)
  File "/srv/app/.venv/lib/site-packages/large/entity.py", line 80, in request
    cursor.execute(statement)
\x1b[31msqlite3.OperationalError\x1b[0m: database is locked
"""


@pytest.fixture
def shop(box):
    return box.commit(SHOP)


def paths(box, query, **options):
    return [found.path for found in recall(box.repo, query, **options)]


def test_without_learnings_nothing_is_found_or_written(box):
    assert recall(box.repo, "anything", files=["a.py"]) == []
    assert not os.path.exists(box.repo.local_state())


@pytest.mark.parametrize(
    ("query", "wanted"),
    [
        ("locking databases", [LOCK]),
        ("TIMEZONE", [ZONES]),
        ("parse_due_date", [ZONES]),
        ("parseduedate", [ZONES]),
        ("413", [PROXY]),
        ("what is the colour of a button", []),
        ('title:"x" NEAR(a b) OR locked* -y ^z', [LOCK]),
    ],
)
def test_words_find_their_learning_and_no_other(shop, query, wanted):
    assert paths(shop, query) == wanted


def test_in_a_trace_the_error_outweighs_the_frames(shop):
    assert shop.dw_json("recall", "-", input=TRACE)["results"][0]["path"] == LOCK


def test_a_trace_brings_its_files_into_play(shop):
    shop.write({"docs/solutions/other.md": learning("Shop dates py", "dates in shop py are wrong")})
    assert ZONES in paths(shop, 'File "C:\\work\\shop\\dates.py", line 3\nKeyError: 7')


@settings(max_examples=60, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.text(max_size=30) | st.text(alphabet="\"'*^:(){}-+ ANDORT\0\u0301", max_size=15))
def test_any_text_is_a_query(shop, text):
    assert LOCK in paths(shop, f"{text} sqlite locked")


def test_rare_words_count_for_more_even_among_two_learnings(box):
    box.write(
        {
            "docs/solutions/a.md": "# Cache\n\ncache cache cache\n",
            "docs/solutions/b.md": "# Keys\n\nThe cache and its eviction\n",
        }
    )
    assert paths(box, "cache eviction")[0] == "docs/solutions/b.md"


def test_text_without_spaces_and_with_accents_is_found(box):
    box.write({"docs/solutions/a.md": "# 数据库连接超时\n", "docs/solutions/b.md": "# Connexion refusée\n"})
    assert paths(box, "连接超时了") == ["docs/solutions/a.md"]
    assert paths(box, "refusee") == ["docs/solutions/b.md"]


def test_files_break_a_tie_and_count_by_themselves(box):
    twins = {
        f"docs/solutions/{name}.md": learning("Slow start", "It hangs", files=[f"{name}/main.py"])
        for name in "ab"
    }
    box.write(twins)
    for name in "ab":
        assert paths(box, "hangs", files=[f"{name}/main.py"])[0] == f"docs/solutions/{name}.md"
        assert paths(box, "", files=[f"{name}/main.py"]) == [f"docs/solutions/{name}.md"]


def test_the_changed_files_are_in_play_unless_others_are_named(shop):
    assert shop.dw("recall").returncode == 2
    shop.write({"shop/dates.py": "edited\n"})
    assert shop.dw_json("recall")["results"][0]["path"] == ZONES
    assert [row["path"] for row in shop.dw_json("recall", "--file", "upload.js", cwd="web")["results"]] == [
        PROXY
    ]


def test_edits_by_hand_are_seen_at_once_and_only_they_are_read(shop, monkeypatch):
    assert paths(shop, "nginx") == [PROXY]
    read, original = [], reader.learning_or_name
    monkeypatch.setattr(
        reader, "learning_or_name", lambda repo, path: read.append(path) or original(repo, path)
    )
    shop.replace(PROXY, "nginx", "caddy").write({LOCK: None, "docs/solutions/note.md": "About nginx.\n"})
    assert paths(shop, "nginx") == ["docs/solutions/note.md"]
    assert (paths(shop, "caddy"), paths(shop, "locked")) == ([PROXY], [])
    assert sorted(read) == [PROXY, "docs/solutions/note.md"]


@pytest.mark.parametrize(
    "content",
    [
        b"\xef\xbb\xbf---\r\nTitle: Quota\r\nSymptom: disk quota exceeded\r\n---\r\n",
        b'---\ntitle: Quota\nsymptom: "disk" quota exceeded\n---\n',
        b"---\ntitle: Quota\nsymptoms:\n  - OSError: disk quota exceeded\n---\n",
        b"# Quota\n\nThe disk was full.\n",
    ],
)
def test_learnings_are_read_as_people_write_them(shop, content):
    shop.write({"docs/solutions/x.md": content, "docs/solutions/broken.md": b"\xff\xfe\0"})
    assert [(found.path, found.title) for found in recall(shop.repo, "disk")] == [
        ("docs/solutions/x.md", "Quota")
    ]


@pytest.mark.parametrize(("query", "cited"), [("locked", "shop/db.py"), ("nginx", "web/upload.js")])
def test_a_learning_is_stale_once_its_files_are_gone(shop, query, cited):
    assert not recall(shop.repo, query)[0].stale
    shop.write({cited: None})
    assert recall(shop.repo, query)[0].stale
    assert f"STALE, its files are gone: {cited}" in shop.dw("recall", query).stdout


@pytest.mark.parametrize(
    "cause",
    [
        "See `db.py:1`.",
        "Both `shop/db.py` and `shop/old.py`.",
        "Use `os.path`, Node.js, ~/.npmrc, /etc/a.conf, node_modules/a/b.js and https://example.com/a/b.html.",
    ],
)
def test_what_is_still_there_or_was_never_ours_is_not_stale(shop, cause):
    shop.write({"docs/solutions/x.md": learning("Quota", "disk", cause)})
    assert not recall(shop.repo, "quota")[0].stale


def test_a_damaged_or_unwritable_index_changes_no_result(shop):
    assert paths(shop, "locked") == [LOCK]
    (index,) = Path(shop.repo.local_state()).glob("learnings-*")
    index.write_bytes(b"not a database" * 100)
    assert paths(shop, "locked") == paths(shop, "locked") == [LOCK]
    index.unlink()
    index.mkdir()
    assert paths(shop, "locked") == [LOCK]


def test_several_first_uses_at_once_agree(shop):
    runs = [
        subprocess.Popen([*DW, "recall", "locked"], cwd=shop.root, stdout=subprocess.PIPE) for _ in range(3)
    ]
    (output,) = {run.communicate()[0] for run in runs}
    assert output.decode().count(LOCK) == 1


def test_a_query_past_the_limit_is_refused(shop):
    done = shop.dw("recall", "-", input="x " * 100_001)
    assert (done.returncode, "200,000 bytes" in done.stderr) == (2, True)
