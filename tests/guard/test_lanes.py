import json

import pytest
import tomlkit

from donewell.flow.lanes.layout import propose_lanes
from donewell.guard.roles import DEFAULT_LANES, includes
from donewell.hosts.runtime import role_files
from donewell.project.errors import DwError
from donewell.project.kinds import kind_of
from support.guarded import use_tool, verdict


def can_write(box, role, path):
    return verdict(box, path, role, kind="write") == "allow"


def adopt_proposal(box, files):
    box.write(files)
    return box.commit({".dev-workflows.toml": tomlkit.dumps(propose_lanes(box.repo, "", list(files)))})


def test_built_in_lanes(box):
    paths = ["pkg/core.py", "tests/test_core.py", "README.md", "docs/specs/1.md", "docs/qa/1.md"]
    writable = {
        role: [path for path in paths if can_write(box, f"dw:{role}", path)] for role in DEFAULT_LANES
    }
    assert writable == {
        **{role: [] for role in ("locator", "researcher", "reviewer")},
        **{role: ["pkg/core.py", "README.md"] for role in ("implementer", "frontend", "backend")},
        "test-writer": ["tests/test_core.py"],
        "qa": ["tests/test_core.py", "docs/qa/1.md"],
        "designer": ["docs/specs/1.md"],
        "writer": ["README.md"],
    }
    assert can_write(box, "other-plugin:reviewer", "pkg/core.py")


def test_every_role_has_a_short_agent_file():
    assert sorted(path.stem for path in role_files()) == sorted(DEFAULT_LANES)
    tools = {path.stem: path.read_text().split("tools: ")[1].split("\n")[0] for path in role_files()}
    assert "Read" not in tools["locator"] and "Bash" not in tools["locator"] + tools["designer"]
    assert not any("Write" in tools[role] for role in ("locator", "researcher", "reviewer"))


def test_lanes_and_the_gate_agree_on_what_a_test_is():
    folders = ["", "src/", "tests/", "a/test/b/", "a/__tests__/", "e2e/", "contest/"]
    names = "a.py test_a.py a_test.go conftest.py a.test.tsx a.spec.mjs a-test.js test.js latest.js a.snap tests.rs"
    for path in (folder + name for folder in folders for name in names.split()):
        assert includes(["@tests"], path) == (kind_of(path) == "test"), path


def test_links_and_dots_are_resolved(shop):
    (shop.root / "src/ui/server").symlink_to("../api")
    (shop.root / "shortcut").symlink_to("src/ui")
    assert not can_write(shop, "frontend", "src/ui/server/app.js")
    assert not can_write(shop, "frontend", "src/ui/server/../new.js")
    assert verdict(shop, "echo x > src/ui/server/app.js", "frontend") == "deny lane"
    assert can_write(shop, "frontend", "shortcut/new.ts")


def test_a_patch_is_a_kind_of_call(shop):
    patch = "*** Begin Patch\n*** Update File: {}\n@@\n-one\n+two\n*** End Patch"
    assert verdict(shop, patch.format("src/ui/theme.css"), "frontend", kind="patch") == "allow"
    assert verdict(shop, patch.format("src/api/app.js"), "frontend", kind="patch") == "deny lane"


def test_a_refusal_steers_back(shop):
    decision, reason = use_tool(shop, "NotebookEdit", "dw:frontend", notebook_path="a.ipynb")
    assert decision == "deny"
    assert all(part in reason for part in ("a.ipynb", "src/ui/", "defect", "dw ask"))


def test_the_locator_sees_names_only(shop):
    assert use_tool(shop, "Read", "dw:locator", file_path="README.md")[0] == "deny"
    assert use_tool(shop, "Grep", "dw:locator", pattern="a", output_mode="content")[0] == "deny"
    assert use_tool(shop, "Grep", "dw:locator", pattern="a")[0] == "allow"


def test_a_manifest_edit_is_held_to_the_allow_list(shop):
    def edit(role, new):
        return use_tool(
            shop, "Edit", role, file_path="package.json", old_string='"react": "^19"', new_string=new
        )

    assert edit("backend", '"react": "^19", "zod": "3"')[0] == "allow"
    assert "approved lodash" in edit("backend", '"react": "^19", "lodash": "4"')[1]
    assert "may not change" in edit("implementer", '"react": "^19", "zod": "3"')[1]
    assert edit("", '"lodash": "4"')[0] == "allow"


def test_each_project_of_a_monorepo_has_its_own_lanes(box):
    box.commit(
        {"web/.dev-workflows.toml": '[lanes.frontend]\nwrite = ["src/"]', "api/.dev-workflows.toml": ""}
    )
    writable = [
        path for path in ("web/src/a.ts", "web/b.ts", "api/src/a.py") if can_write(box, "frontend", path)
    ]
    assert writable == ["web/src/a.ts"]


def test_lanes_are_inferred_from_the_layout(box):
    files = [
        "app/page.tsx",
        "app/api/route.ts",
        "components/Nav.tsx",
        "lib/db.ts",
        "docs/a.html",
        "app/a.test.tsx",
    ]
    adopt_proposal(box, dict.fromkeys(files, ""))
    assert [path for path in files if can_write(box, "frontend", path)] == [
        "app/page.tsx",
        "components/Nav.tsx",
    ]
    assert [path for path in files[:4] if can_write(box, "backend", path)] == [
        "app/api/route.ts",
        "lib/db.ts",
    ]


def test_a_plain_library_needs_no_lanes(box):
    assert propose_lanes(box.repo, "", ["tiny/db.py", "tests/test_db.py", "changes/entry.md.jinja"]) == {}


LANES = {
    "frontend-developer": {"allow": ["app/public/"], "hint": "Leave the server alone."},
    "dba": {"allow": ["db/"]},
}


@pytest.mark.parametrize("content", [LANES, {"lanes": LANES, "$comment": "ours"}])
def test_both_forms_of_lanes_json_are_imported(box, content):
    adopt_proposal(box, {".claude/lanes.json": ("\ufeff" + json.dumps(content)).encode()})
    for agent in ("dw:frontend", "frontend", "agentic-dev:frontend-developer"):
        assert can_write(box, agent, "app/public/a.js")
        assert "Leave the server alone." in use_tool(box, "Write", agent, file_path="app/a.js", content="")[1]
    assert can_write(box, "dba", "db/a.sql") and not can_write(box, "dba", "app/public/a.js")


def test_the_settings_of_lanes_json_are_imported(box):
    content = {
        "lanes": LANES,
        "protected": ["app/public/vendor/"],
        "bashDeny": [{"pattern": r"\bdeploy\b", "flags": "gi", "why": "No deploys."}],
        "dependencies": {"allow": ["zod"], "installers": ["frontend-developer"]},
    }
    adopt_proposal(box, {".claude/lanes.json": json.dumps(content)})
    assert not can_write(box, "frontend", "app/public/vendor/a.js")
    assert (verdict(box, "make DEPLOY", "frontend"), verdict(box, "make DEPLOY")) == (
        "deny project-rule",
        "allow",
    )
    assert (verdict(box, "npm i zod", "frontend"), verdict(box, "npm i zod", "backend")) == (
        "allow",
        "deny dependency",
    )


@pytest.mark.parametrize("text", ["{", "[]", '{"a": {"allow": "src"}}', '{"bashDeny": [{"pattern": "("}]}'])
def test_a_broken_lanes_json_is_named(box, text):
    with pytest.raises(DwError, match=r"lanes\.json cannot be imported"):
        propose_lanes(box.write({".claude/lanes.json": text}).repo, "", [])
