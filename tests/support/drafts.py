"""Fills scaffolds as an agent would."""

import re

from support.builds import review

VERIFY = "pytest tests/test_calc.py -k odd"


def filled(text):
    text = re.sub(r"new_interface: \[TODO.*", "new_interface: no", text)
    text = re.sub(r".*delete this line\]\n", "", text, flags=re.IGNORECASE)
    text = re.sub(r"(### A1 — )\[TODO.*", r"\1True division", text)
    text = re.sub(r"(### A2 — )\[TODO.*", r"\1Fractions", text)
    text = re.sub(r"Files: `\[TODO.*", "Files: `calc.py`, `tests/test_calc.py`", text)
    text = re.sub(r"Verify: `\[TODO.*", f"Verify: `{VERIFY}`", text)
    text = text.replace("[TODO: AC1]", "AC1")
    return re.sub(r"\[TODO[^\]]*\]", "Halving three gives one and a half", text)


def study(box):
    for lens in box.dw_json("next")["lenses"]:
        box.dw("reply", "researcher", "--lens", lens, input="`halve` is in calc.py:1.", check=True)
    return box.dw_json("done")


def fill_in(box):
    """Fill the present step's documents, and have them checked."""
    if box.dw_json("next")["step"] == "study":
        study(box)
    for path in box.dw_json("next")["documents"]:
        box.write({path: filled(box.read(path)).encode()})
    step = box.dw_json("done")
    return review(box) if step["step"] == "plan-review" else step
