import contextlib
import random
import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from donewell.guard.limits import PastLimit
from donewell.guard.shell.analyser import analyse
from donewell.guard.shell.parser import parse
from donewell.guard.shell.syntax import NotShell

WORDS = [
    *[
        "a",
        "-x",
        "'b c'",
        '"d $e"',
        "$f",
        "${g:-h i}",
        "${#j[@]}",
        "$((1 + (2)))",
        "k\\ l",
        "$'m\\'n'",
        "*.o",
    ],
    *["{p,q}", "r#s", "done", "if", "}", "t=u", '"v\'"', "'\"'", "$", "${w//x/y}", '"${z:-"}"}"', "`a b`"],
]
REDIRECTS = ["> f", "2>&1", ">> f", "< f", "&> f", "<<< w", ">| f", "3<&-"]
SHAPES = [
    *["S; S", "S && S", "S ||\nS", "S & S", "S\n\nS", "C | C", "C |& C", "( S )", "{ S; }", "! C", "time C"],
    *["if S; then S; fi", "if S\nthen S\nelif S; then S; else S; fi R", "while S; do S; done R"],
    *["for v in W W; do S; done", "for ((;;)); do S; done", "case W in a|b) S;; (c) ;; *) S\nesac"],
    *["f() { S; }", "function g { S; }", "[[ a == W && -f b ]]", "(( 1 < 2 ))", "x=(W W)", "x=W C"],
    *[
        "a $( S )",
        'a "$( S )"',
        "a <( S )",
        "C # it's\nS",
        "a <<E | b\nit's $x\nE\nC",
        "a <<-'E'\n\t`\n\tE\nC",
    ],
]
PIECES = [
    ";",
    "&&",
    "|",
    "(",
    ")",
    "{",
    "}",
    "if",
    "then",
    "fi",
    "do",
    "done",
    "while",
    "a",
    "b",
    '"',
    "'",
    ">",
    "\n",
]


def generated(rng, depth=0):
    simple = " ".join(["cmd", *rng.choices(WORDS + REDIRECTS, k=rng.randrange(4))])
    if depth > 2 or rng.random() < 0.25:
        return simple
    fill = {"S": lambda: generated(rng, depth + 1), "C": lambda: simple, "W": lambda: rng.choice(WORDS[:12])}
    fill["R"] = lambda: rng.choice(REDIRECTS)
    return "".join(fill[letter]() if letter in fill else letter for letter in rng.choice(SHAPES))


def is_parsed(source):
    try:
        parse(source)
    except NotShell:
        return False
    return True


def disagreements(sources):
    """`bash -n` only reads."""
    accepted = (
        not subprocess.run(["bash", "-n"], input=s.encode(), capture_output=True).returncode for s in sources
    )
    return [
        (source, fine) for source, fine in zip(sources, accepted, strict=True) if fine != is_parsed(source)
    ]


def test_generated_scripts_are_accepted_as_bash_accepts_them():
    rng = random.Random(1)
    sources = [generated(rng) for _ in range(250)]
    assert sum(map(is_parsed, sources)) > 225
    assert disagreements(sources) == []


def test_token_soup_is_refused_as_bash_refuses_it():
    rng = random.Random(2)
    sources = [" ".join(rng.choices(PIECES, k=rng.randrange(1, 7))) for _ in range(250)]
    assert 10 < sum(map(is_parsed, sources)) < 150
    assert disagreements(sources) == []


FRAGMENTS = [
    *WORDS,
    *REDIRECTS,
    *PIECES,
    *"$`\\<[]~=\0 ",
    "$(",
    "${",
    "<<E",
    "E",
    "$((",
    "--",
    "-c",
    "-e",
    "-i",
]
PROGRAMS = "git find xargs sed awk python node perl sh env uv docker ssh tar cp printf cd eval patch npm curl"


@settings(max_examples=300)
@given(
    st.lists(st.sampled_from(FRAGMENTS + PROGRAMS.split() * 2) | st.text(max_size=3), max_size=12),
    st.booleans(),
)
def test_any_text_is_analysed_or_refused_cleanly(pieces, spaced):
    with contextlib.suppress(NotShell, PastLimit):
        effects = analyse((" " if spaced else "").join(pieces), "/nowhere", {"HOME": "/nowhere"})
        assert all(access.path for access in effects.accesses)


@pytest.mark.parametrize(
    "words",
    [
        r"""a"b c"'d e'\ f "" '' $'g\th\x41\101'""",
        '$two "$two" x${two}y "${empty}" $empty ${empty:-d e} "${two:+set}"',
        '"${list[@]}" ${list[@]} "x${list[@]}y"',
        '${file%.*} ${file%%.*} ${file#*/} ${file##*/} ${file/b/c} "$(basename $file .gz)"',
        "a{b,c}d{e,f} '{g,h}' {i} ~/j '~' k~",
        '*.txt "*.txt" ?.txt [a].txt none* .h* sub/* */',
        '"$(echo a; echo b)" $(printf "%s-\\n" c d) `echo e`',
        r'"a\$b \"c\" \d"',
    ],
)
def test_words_expand_as_in_bash(words, tmp_path, home):
    for name in ("a.txt", "b c.txt", ".hidden", "sub/d"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    script = f"two='a b'; empty=; list=(1 '2 3'); file=a/b.tar.gz; printf '%s\\0' {words}"
    expected = subprocess.run(["bash", "-c", script], cwd=tmp_path, capture_output=True, text=True).stdout
    assert (
        analyse(script, str(tmp_path), {"HOME": str(home)}).runs[-1].arguments[1:]
        == expected.split("\0")[:-1]
    )


@pytest.mark.parametrize(
    ("source", "programs"),
    [
        ("a | b | c\nd && e", "a b c d e"),
        ("a <<E\n  E\n`b`\n  $(c)\nE\nd", "b c a d"),
        ("a <<'E'; b\n$(c)\nE", "a b"),
        ("a <<E <<F 2>&1 | b\nc\nE\nd\nF\ne", "a b e"),
        ("time { a; }; ! { b; }", "a b"),
        ('a "$(b <<E\n)\nE\n)"', "b a"),
        ("\ufeffa\r\nb\r\n", "a b"),
        ("echo $((10#$x)) ${x:$i:1} # a", "echo"),
    ],
)
def test_awkward_grammar_hides_no_command(source, programs):
    assert [run.program for run in analyse(source, "/nowhere", {}).runs] == programs.split()
