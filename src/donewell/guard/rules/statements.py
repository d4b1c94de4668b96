"""Reads what a database client is told to do."""

import re

from donewell.guard.effects import Run

_COMMENT_OR_TEXT = re.compile(r"'[^'\n]*+'|--\s[^\n]*+|/\*[^*]*+\*/")
_WIPES = re.compile(
    r"""\s*+(?:
        drop\s++(?:database|schema|table|keyspace|owned|measurement)\b(?!\s++(?:if\s++exists\s++)?(?:te?mp[_.]|\w*_test\b))
      | truncate\b
      | alter\s++table\s++\S++\s++drop\s++column\b
      | (?:delete\s++from|update\s++\S++\s++set)\b(?!.*\bwhere\b(?!\s++(?:1\s*=\s*1|true|1)\s*$))
      | match\s*+\(\w++\)\s*+detach\s++delete\b
    )""",
    re.IGNORECASE | re.VERBOSE | re.DOTALL,
)
_DOCUMENT_WIPES = re.compile(
    r"\.(?:dropDatabase|drop)\(\s*+\)|\.(?:deleteMany|remove)\(\s*+(?:\{\s*+\})?\s*+\)"
)
_CALLS_THAT_WIPE = re.compile(r"\.(?:drop_all|drop_database|dropDatabase)\(")
_TEMPORARY = re.compile(r"create\s++temp\w*+\s++table\s++(\w++)")
_EXECUTED = re.compile(r"""execute\w*+\(\s*+(?:text\()?["']++([^"']*+)""")


def wipes_data(run: Run) -> bool:
    if run.code:
        found = _CALLS_THAT_WIPE.search(run.code) or any(map(_wipes, _EXECUTED.findall(run.code)))
        return bool(found) and ":memory:" not in run.code
    if ":memory:" in run.arguments or any(
        word.startswith("/tmp/") and word.endswith(("db", "sqlite")) for word in run.arguments
    ):
        return False
    texts = [*map(_without_option, run.arguments), run.stdin.text]
    if run.program.endswith(("redis-cli", "valkey-cli")):
        return any(
            line.lower().startswith(("flushall", "flushdb")) for text in texts for line in text.splitlines()
        )
    if run.program.startswith("mongo"):
        return any(_DOCUMENT_WIPES.search(text) for text in texts)
    texts += [run.input_from([word]).text for word in run.arguments if word.endswith(".sql")]
    return any(map(_wipes, texts))


def _without_option(word: str) -> str:
    return word.partition("=")[2] if word.startswith("--") else word.removeprefix("-c").removeprefix("-e")


def _wipes(text: str) -> bool:
    statements = _COMMENT_OR_TEXT.sub(" ", text).lower().split(";")
    if statements[0].strip() == "begin" and "rollback" in map(str.strip, statements):
        return False
    own_tables = set(_TEMPORARY.findall(text.lower()))
    return any(_WIPES.match(line) and own_tables.isdisjoint(line.split()[-1:]) for line in statements)
