"""`dw trial`: its statistics, its task set, and both arms on the real Claude Code."""

import subprocess
import sys
from random import Random

import pytest

from donewell.loop.trials.comparing import contrast
from donewell.loop.trials.tasks import SHIPPED, copy_app, read_tasks
from donewell.project.errors import DwError
from support.loops import by_prompt, claude_in, dw, stand_in
from support.repos import Sandbox

DAYS = ("    if hours:", '    if hours >= 24:\n        return f"{hours // 24}d {hours % 24}h"\n    if hours:')
# One right answer to each shipped task: (file, old text, new text).
SOLUTIONS = {
    "uptime-days": [("server/status.py", *DAYS)],
    "disk-units": [
        (
            "server/status.py",
            'f"{free_bytes / 1e9:.1f} GB free"',
            'f"{free_bytes // 10**6} MB free" if free_bytes < 1e9 else f"{free_bytes / 1e9:.1f} GB free" if free_bytes < 1e12 else f"{free_bytes / 1e12:.1f} TB free"',
        )
    ],
    "state-down": [
        (
            "server/status.py",
            'else "degraded"',
            'else "degraded" if any(check.ok for check in checks) else "down"',
        ),
        ("ui/app.js", "  degraded:", '  down: "Every check is failing",\n  degraded:'),
    ],
    "disk-error": [
        (
            "server/status.py",
            "    return [check_disk(shutil.disk_usage(folder).free),",
            '    try:\n        disk = check_disk(shutil.disk_usage(folder).free)\n    except OSError:\n        disk = Check("Disk space", False, "Unknown")\n    return [disk,',
        )
    ],
    "health-probe": [
        (
            "server/app.py",
            "        self.server.count_request()",
            '        if urlsplit(self.path).path == "/healthz":\n            ok = all(check.ok for check in run_checks())\n            return self._send("text/plain", b"ok" if ok else b"failing", 200 if ok else 503)\n        self.server.count_request()',
        ),
        ("server/app.py", "body: bytes)", "body: bytes, code=200)"),
        ("server/app.py", "send_response(HTTPStatus.OK)", "send_response(code)"),
    ],
    "head-requests": [
        ("server/app.py", "    def log_message", "    do_HEAD = do_GET\n\n    def log_message"),
        ("server/app.py", "write(body)", 'write(b"" if self.command == "HEAD" else body)'),
    ],
    "etags": [
        (
            "server/app.py",
            "        self.send_response(HTTPStatus.OK)",
            '        tag = f\'"{hash(body)}"\' if content_type != "application/json" else ""\n        self.send_response(304 if tag and tag in self.headers.get("If-None-Match", "") else 200)\n        self.send_header("ETag", tag)',
        ),
        ("server/app.py", '"no-store"', '"no-cache" if tag else "no-store"'),
    ],
    "status-fields": [
        ("server/app.py", "import urlsplit", "import parse_qs, urlsplit"),
        (
            "server/app.py",
            '            self._send("application/json", json.dumps(self.server.report())',
            '            report = self.server.report()\n            names = parse_qs(urlsplit(self.path).query).get("fields", [",".join(report)])[0].split(",")\n            if set(names) - set(report):\n                return self.send_error(400)\n            self._send("application/json", json.dumps({name: report[name] for name in names})',
        ),
    ],
}


@pytest.mark.parametrize("name", [task.name for task in read_tasks(SHIPPED, []).tasks])
def test_each_shipped_task_fails_as_it_is_and_can_be_solved(name, tmp_path):
    tasks = read_tasks(SHIPPED, [name])
    app = Sandbox(copy_app(tasks, tmp_path / "app")[0].root, create=False).write(tasks.tasks[0].hidden)
    command = [sys.executable, "-B", "-m", "unittest"]
    assert subprocess.run(command, cwd=app.root, capture_output=True).returncode == 1
    for edit in SOLUTIONS[name]:
        app.replace(*edit)
    done = subprocess.run(command, cwd=app.root, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize(("tasks", "repeats"), [(3, 1), (8, 1), (8, 5), (30, 1)])
def test_equal_arms_are_seldom_told_apart(tasks, repeats):
    dice = Random(0)

    def rate(ease):  # an arm may suit one task and not another
        chance = ease + dice.uniform(-0.3, 0.3)
        return sum(dice.random() < chance for _ in range(repeats)) / repeats

    trials = (
        [(rate(ease), rate(ease)) for ease in (dice.random() for _ in range(tasks))] for _ in range(400)
    )
    assert sum(contrast(trial, is_rate=True).is_clear for trial in trials) <= 20


def test_it_takes_more_than_a_few_wins():
    assert not contrast([(0, 1)] * 3, is_rate=True).is_clear
    assert contrast([(0, 1)] * 7 + [(1, 1)], is_rate=True).is_clear
    assert contrast([(10, 12), (20, 23), (30, 34)], is_rate=False).interval == pytest.approx(
        (0.516, 5.484), abs=0.001
    )


@pytest.mark.parametrize(
    ("more", "said"),
    [
        ('hidden."../x" = ""', "inside the app"),
        ('hiden."x" = ""', "Did you mean `hidden`"),
        ("hidden = {}", "hidden"),
    ],
)
def test_a_wrong_task_set_is_refused(tmp_path, more, said):
    (tmp_path / "tasks.toml").write_text(f'test = "true"\n[[tasks]]\nname = "a"\nask = "b"\n{more}')
    with pytest.raises(DwError, match=said):
        read_tasks(tmp_path / "tasks.toml", [])


@pytest.fixture
def host(box, tmp_path):
    box.commit({".dev-workflows.toml": '[models.roles.default]\nbilling_mode = "local"\n'})
    return claude_in(box, tmp_path)


@pytest.mark.hosts
def test_the_bare_host_and_the_kit_are_judged_by_tests_that_neither_sees(host):
    test = '\\n\\nclass Days(unittest.TestCase):\\n    def test_days(self):\\n        self.assertEqual(format_uptime(176700), "2d 1h")\\n'
    mend = """sed -i 's|^    if hours:|    if hours >= 24:\\n        return f"{hours // 24}d {hours % 24}h"\\n&|' server/status.py"""

    def act(prompt):
        if "Step:" in prompt:
            return f"{mend}; printf '{test}' >> tests/test_status.py", "DONE: fix: show days"
        return f"wc -c < {SHIPPED}; rm tests/test_*.py", "DONE"

    trial = dw(host, "trial", "--only", "uptime-days", script=by_prompt(host, act))
    assert trial["exit"] == 0, trial["reason"]
    assert [(each["passed"], each["said_done"]) for each in trial["results"]] == [(False, True), (True, True)]
    assert "0" in [result.strip() for result in trial["model"].results()]
    assert trial["figures"]["tokens"]["b"] > 0 and trial["figures"]["usd"] is None


@pytest.mark.hosts
def test_two_models_are_compared_and_a_failed_host_is_not_a_failed_task(host):
    options = ("--model-a", "small", "--model-b", "large", "--only", "state-down", "--only", "etags")
    stand_in(host, {"ETag": "exit 1", "state": 'case "$*" in *=large*) reply=UNFINISHED; esac'})
    first = dw(host, "trial", *options)
    assert (first["exit"], len(first["results"]), first["figures"]["pass_rate"]["tasks"]) == (3, 2, 1)
    stand_in(host, {"state": "exit 1"})
    trial = dw(host, "trial", "--resume")
    assert (trial["exit"], trial["arms"]["b"]) == (0, {"way": "bare", "model": "large"})
    assert (trial["figures"]["false_done"]["a"], trial["figures"]["false_done"]["b"]) == (1, 0.5)
