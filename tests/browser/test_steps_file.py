import pytest

from donewell.browser.steps import StepsError, Target, parse_steps
from donewell.project.config import parse_config
from donewell.project.errors import DwError


def read(line):
    (step,) = parse_steps(line, "a.steps")
    return step.action, str(step.target) if step.target.words else "", step.value


@pytest.mark.parametrize(
    ("line", "meaning"),
    [
        ('  Click   "Save"   # the blue one', ("click", '"Save"', "")),
        ("click \u201cSave\u201d\r\n", ("click", '"Save"', "")),
        ("click #save", ("click", "#save", "")),
        ("expect 'Order # 5'", ("visible", '"Order # 5"', "")),
        ('type "a \\"b\\" into c" into "Name"', ("type", '"Name"', 'a "b" into c')),
        ('expect [data-x="a is b"] is "1"', ("equals", '[data-x="a is b"]', "1")),
        ('expect "It contains \\"nuts\\""', ("visible", '"It contains "nuts""', "")),
        ('expect ul > li.done matches "\\d+"', ("matches", "ul > li.done", "\\d+")),
        ('expect "Agree" is Checked', ("state", '"Agree"', "checked")),
        ("expect 3 of my-row", ("count", "my-row", "3")),
        ("expect no errors", ("no_errors", "", "")),
        ('expect no "errors"', ("absent", '"errors"', "")),
        ("wait 0.5s", ("wait", "", "0.5")),
    ],
)
def test_a_line_means_what_a_person_would_think(line, meaning):
    assert read(line) == meaning


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ('clik "Save"', "Did you mean `click`?"),
        ("expect no error", 'write "error" in quotes'),
        ("expect no #a contains text", "`contains` is not understood"),
        ('click "Save', "Write `click TARGET`"),
        ("type hello into #name", "TEXT goes in quotes"),
        ('expect #a matches "("', "not a regular expression"),
        ('expect #a contains ""', "could never fail"),
        ("open https://example.invalid/", "a path in the app"),
        ("open //example.invalid/", "a path in the app"),
        ("screenshot ../up", "Write `screenshot NAME`"),
        ("wait 500", "takes seconds"),
    ],
)
def test_a_fault_is_named_with_its_line(line, said):
    with pytest.raises(StepsError) as refusal:
        parse_steps(f"# a comment\n\n{line}\n", "a.steps")
    assert str(refusal.value).startswith("a.steps:3: ") and said in str(refusal.value)


def test_quotes_tell_text_from_a_selector():
    text, selector = parse_steps('expect "main"\nexpect main', "a.steps")
    assert (text.target, selector.target) == (Target("main", False), Target("main", True))


def test_the_app_must_be_on_this_machine():
    with pytest.raises(DwError, match="`url` must be an address on this machine"):
        parse_config('[app]\nstart = "serve"\nurl = "http://localhost.example.invalid"')


def test_the_check_takes_options_and_leaves_a_projects_own_name_alone():
    (check,) = parse_config('[app]\nstart = "serve"\n[checks.browser]\ntier = 2').checks_in("")
    assert (check.name, check.kind, check.tier, bool(check.app)) == ("browser", "test", 2, True)
    checks = parse_config('[commands]\nbrowser = "cypress run"\n[app]\nstart = "serve"').checks_in("")
    assert [(check.name, bool(check.app)) for check in checks] == [
        ("browser", False),
        ("browser-steps", True),
    ]
