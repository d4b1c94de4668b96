"""Finds the example app, which the demo and the trials work on."""

from pathlib import Path

from donewell.project.errors import DwError


def example_folder() -> Path:
    """A wheel carries the example inside the package. An editable install finds it in the checkout."""
    here = Path(__file__).resolve().parent
    places = (here / "status-dashboard", here.parents[2] / "examples" / "status-dashboard")
    if found := next((place for place in places if place.is_dir()), None):
        return found
    raise DwError("this installation lacks the bundled example. Install Donewell again.")
