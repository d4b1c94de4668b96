"""Text that would run a script or make a request, if a page did not keep it as text."""

PORT = 8765  # of the test's own server
RUN = "top.ran=1"
BEACON = f"http://127.0.0.1:{PORT}/beacon"
PIECES = [
    f"<script>{RUN}</script>",
    f"<img src=x onerror={RUN}>",
    f"</title></style></pre></textarea><script>{RUN}</script>",
    f'" autofocus tabindex=0 onfocus="{RUN}',
    f"<iframe src={BEACON}></iframe>",
    f"[a](javascript:{RUN})",
    f"[a](<\x01 JaVa\tScRiPt:{RUN}>)",
    f"[a](&#106;avascript&colon;{RUN})",
    f"<javascript:{RUN}>",
    f"[a](data:text/html,{RUN})",
    f"![a]({BEACON})",
    f"![a](javascript:{RUN})",
    f'![" onerror="{RUN}](data:image/png;base64,AAAA)',
    f'[a](#"onclick="{RUN} \'"onclick="{RUN}\')',
]
DRAWINGS = [
    f'<svg onload="{RUN}"><script>{RUN}</script><rect width="9" height="9" onclick="{RUN}"/></svg>',
    f'<svg><a href="javascript:{RUN}"><text>a</text><set attributeName="href" to="javascript:{RUN}"/></a></svg>',
    f'<svg><foreignObject><img src="x" onerror="{RUN}"/></foreignObject><image href="{BEACON}"/></svg>',
    f'<svg><desc><![CDATA[</desc><img src=x onerror="{RUN}">]]></desc><title>"&gt;&lt;script&gt;{RUN}&lt;/script&gt;</title></svg>',
    f'<svg><style>@import url({BEACON}); rect {{ fill: url({BEACON}) }} body {{ display: none }}</style><rect stroke="u\\72l({BEACON})" style="clip-path: url({BEACON})"/></svg>',
    f"<svg><script>{RUN}</svg>",
]


def _everywhere(number, text):
    """The text in each place of a document that a page shows in its own way."""
    return f"""
## {text}

- AC{number}: {text}

### U{number} — {text}

Verify: `{text}` {text}

{text}

| {text} |
|---|
| {text} |

```{text.replace(" ", "/")}
{text}
```

```wireframe {text}
# {text} | [{text}]
```

```svg {text}
<svg/>
```
"""


HOSTILE_PLAN = "\n".join(
    [
        "---",
        *(f"'{text}': '{text}'" for text in PIECES[:5]),
        "---",
        f"# {' '.join(PIECES)}",
        *(_everywhere(number, text) for number, text in enumerate(PIECES, 1)),
        *(f"{drawing}\n\n```svg\n{drawing}\n```\n" for drawing in DRAWINGS),
        f"[defined]\n\n[defined]: javascript:{RUN}",
    ]
)
