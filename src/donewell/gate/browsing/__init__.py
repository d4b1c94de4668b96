"""Steps files that live with the tests. Each is one test, which the gate follows in a real browser."""

from donewell.project.kinds import kind_of
from donewell.project.policy import Policy
from donewell.project.repo import Repo


def is_steps_test(path: str) -> bool:
    return path.endswith(".steps") and kind_of(path) == "test"


def steps_tests(repo: Repo, tree: str, policy: Policy, folder: str) -> list[str]:
    """Those of the app in `folder`."""
    paths = repo.git_list("diff-tree", "-r", "-z", "--name-only", repo.empty_tree(), tree, "--", "*.steps")
    return [path for path in paths if is_steps_test(path) and policy.app_owner(path) == folder]
