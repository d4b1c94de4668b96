"""The one error that Donewell shows without a traceback."""


class DwError(Exception):
    """Bad usage, config or repository state. The message names the cause and the way forward."""
