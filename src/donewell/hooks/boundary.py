"""A fault in a conversation hook is told to the person in one line, and never blocks the agent."""

from donewell.hooks.payload import answer

TYPE_CHECKING = False  # hooks cannot afford to import `typing`
if TYPE_CHECKING:
    from collections.abc import Callable


def answers_errors(hook: "Callable[[], None]") -> "Callable[[], None]":
    def guarded() -> None:
        try:
            hook()
        except KeyboardInterrupt:
            pass
        except Exception as error:
            cause = f"{type(error).__name__}: {error}".removeprefix("DwError: ").removeprefix("GitError: ")
            answer(
                {"systemMessage": f"Donewell's hook failed, so it verified nothing: {cause} See `dw doctor`."}
            )

    return guarded
