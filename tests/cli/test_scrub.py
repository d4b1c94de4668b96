import json
import subprocess

from support.repos import DW
from support.secrets import github_token


def run_scrub(content, *arguments):
    return subprocess.run([*DW, "scrub", *arguments], input=content, capture_output=True)


def test_every_other_byte_comes_out_as_it_went_in():
    around = b"\xef\xbb\xbfcaf\xe9 \0\r\nuse %s\r\nno final newline"
    done = run_scrub(around % github_token().encode())
    assert (done.returncode, done.stdout, done.stderr) == (0, around % b"[REDACTED]", b"")


def test_json_counts_what_went():
    done = run_scrub(f"{github_token()} {github_token(1)}".encode(), "--json")
    assert json.loads(done.stdout) == {"text": "[REDACTED] [REDACTED]", "removed": 2}


def test_input_that_it_cannot_search_is_refused_and_not_passed_on():
    for content, cause in ((github_token().encode("utf-16"), b"UTF-16"), (b"a" * 30_000_001, b"larger than")):
        done = run_scrub(content)
        assert (done.returncode, done.stdout) == (2, b"")
        assert cause in done.stderr
