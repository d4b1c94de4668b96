"""An item's screenshots, carried inside the page."""

import base64
import struct
from pathlib import Path

from markupsafe import Markup

from donewell.browser.evidence import Evidence
from donewell.browser.model import WIDTHS, Screenshot
from donewell.flow.status.dossier import Dossier
from donewell.flow.status.markup import badge, fill, quiet, together
from donewell.project.findings import counted

MAX_PICTURE_BYTES = 12_000_000  # of a whole page, so that it can still be mailed
_PNG = b"\x89PNG\r\n\x1a\n"
# A tall picture scrolls in its frame, which the keyboard must be able to reach.
_FIGURE = """<figure class="{}"><div tabindex="0" role="group" aria-label="{}">
<img src="data:image/png;base64,{}" width="{}" height="{}" alt="{}"></div>
<figcaption>{}</figcaption></figure>"""


class Gallery:
    def __init__(self) -> None:
        self._room = MAX_PICTURE_BYTES

    def of(self, dossier: Dossier) -> Markup:
        if dossier.looks:
            when = Markup() if dossier.item.is_open else quiet("The app as this item left it.")
            return together([when, *map(self._look, reversed(dossier.looks))])
        if Path(dossier.repo.root, dossier.papers.evidence).is_dir():
            return quiet("No screenshot shows the present files. The app has changed since the last ones.")
        return quiet("No screenshot shows the present files.")

    def _look(self, look: Evidence) -> Markup:
        figures = [figure for picture in look.screenshots if (figure := self._figure(look, picture))]
        missing = len(look.screenshots) - len(figures)
        faults = [found.message for found in look.findings if found.level == "block"]
        return together(
            [
                fill('<div class="pictures">{}</div>', together(figures)),
                *(fill("<p>{} {}</p>", badge("Failed", "bad"), fault) for fault in faults[:3]),
                quiet(f"{counted(missing, 'picture')} of {look.page} could not be included.")
                if missing
                else Markup(),
            ]
        )

    def _figure(self, look: Evidence, picture: Screenshot) -> Markup | None:
        path = Path(picture.path)
        if not path.is_file() or path.stat().st_size > self._room:
            return None
        content = path.read_bytes()
        if not content.startswith(_PNG) or len(content) < 24:
            return None
        self._room -= len(content)
        width, height = struct.unpack(">II", content[16:24])
        size = "phone" if picture.width <= WIDTHS["phone"] else "desktop"
        moment = f"after {look.steps_file}" if look.steps_file else ""
        if path.stem.startswith("step-"):
            moment = f"at “{path.stem.removeprefix('step-')}”"
        caption = ", ".join(filter(None, [f"{size.title()}: page {look.page}", moment]))
        encoded = Markup(base64.b64encode(content).decode())
        return fill(_FIGURE, size, caption, encoded, width, height, f"Screenshot. {caption}", caption)
