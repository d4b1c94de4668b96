import pytest

from donewell.project.manifests import dependencies_in, is_manifest, version_in

PEP_621 = """
[project]
name = "My.App"
version = "1.2"
dependencies = ["Flask_Login>=0.6", "httpx[http2] ; python_version > '3'",
  "lib @ https://h.example/a.zip", "inner"]
[project.optional-dependencies]
all = ["my-app[fast]", "orjson"]
[dependency-groups]
dev = ["pytest", {include-group = "lint"}]
[tool.uv.sources]
inner = {workspace = true}
"""
POETRY = """
[tool.poetry.dependencies]
python = "^3.11"
PyYAML = "^6"
near = {path = "../near"}
[tool.poetry.dev-dependencies]
mypy = "*"
[tool.poetry.group.docs.dependencies]
sphinx = [{version = "7", python = "<3.12"}]
"""
REQUIREMENTS = """\ufeffDjango==5.0 \\\r
    --hash=sha256:abc\r
# requests
-r base.txt
--index-url https://index.example/simple
-e .
./local.whl
rich  # for tables
-e git+https://h.example/a/b.git@main#egg=named
git+https://h.example/a/unnamed.git@v1
"""
PACKAGE = """{"dependencies": {"@scope/a": "^1", "alias": "npm:real@2", "own": "workspace:*"},
"devDependencies": {"vitest": "3"}, "peerDependencies": {"react": "*"}, "scripts": {"test": "x"}}"""
GO = """module example.org/app
go 1.22
require example.org/one v1.0.0
require (
\texample.org/two/v2 v2.1.0 // why
\texample.org/deep v1.0.0 // indirect
)
exclude (
\texample.org/bad v1.0.0
)
replace example.org/one => ../one
"""
CARGO = """
[dependencies]
serde_json = "1"
renamed = {package = "real", version = "1"}
near = {path = "../near"}
[target.'cfg(unix)'.dev-dependencies]
libc = "0.2"
[workspace.dependencies]
log = "0.4"
"""


@pytest.mark.parametrize(
    ("path", "text", "names"),
    [
        ("pyproject.toml", PEP_621, "flask-login httpx lib orjson pytest"),
        ("api/pyproject.toml", POETRY, "pyyaml mypy sphinx"),
        ("requirements/dev.txt", REQUIREMENTS, "django rich named unnamed"),
        ("dev-requirements.in", "tox", "tox"),
        ("package.json", PACKAGE, "@scope/a real vitest react"),
        ("go.mod", GO, "example.org/one example.org/two"),
        ("Cargo.toml", CARGO, "serde-json real libc log"),
        ("pyproject.toml", "", ""),
    ],
    ids=lambda value: value[:20],
)
def test_names_are_read_and_normalised(path, text, names):
    assert is_manifest(path)
    assert dependencies_in(path, text) == set(names.split())


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("notes.txt", "httpx"),
        ("pyproject.toml", "[project"),
        ("pyproject.toml", "[project]\ndependencies = 'httpx'"),
        ("package.json", "[]"),
        ("package.json", '{"dependencies": {"a": 1}}'),
        ("Cargo.toml", "dependencies = 3"),
    ],
)
def test_what_is_no_readable_manifest_gives_none(path, text):
    assert dependencies_in(path, text) is None


def test_a_version_is_the_projects_own():
    assert version_in("pyproject.toml", PEP_621) == "1.2"
    assert version_in("Cargo.toml", CARGO) is None
