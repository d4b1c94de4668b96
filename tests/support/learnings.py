"""Learnings for tests, as `/dw:compound` would leave them."""


def learning(title, symptom, cause="Not known.", *, files=(), tags="misc", category="runtime-errors"):
    cited = f"files: [{', '.join(files)}]\n" if files else ""
    front = f"title: {title}\ncategory: {category}\ntags: [{tags}]\nmodule: shop\n{cited}symptom: |\n  {symptom}\n"
    body = f"## Problem\n\n{symptom}\n\n## Cause\n\n{cause}\n\n## Solution\n\nUndo that.\n"
    return f"---\n{front}---\n\n# {title}\n\n{body}"


LOCK = "docs/solutions/runtime-errors/lock.md"
ZONES = "docs/solutions/logic-errors/zones.md"
PROXY = "docs/solutions/integration-issues/proxy.md"
SHOP = {
    "shop/db.py": "import sqlite3\n",
    "shop/dates.py": "import datetime\n",
    "web/upload.js": "export {}\n",
    LOCK: learning(
        "Workers collide on the SQLite file",
        "sqlite3.OperationalError: database is locked",
        "A read transaction stayed open while a second worker wrote.",
        files=["shop/db.py"],
        tags="sqlite, concurrency",
    ),
    ZONES: learning(
        "Due dates mix naive and aware times",
        "TypeError: can't compare offset-naive and offset-aware datetimes",
        "`parseDueDate` dropped the zone.",
        files=["shop/dates.py"],
        tags="timezone",
        category="logic-errors",
    ),
    PROXY: learning(
        "Large uploads fail behind the proxy",
        "413 Request Entity Too Large",
        "The limit of nginx applies before `web/upload.js:1` runs. The handler of the app never sees the request.",
        category="integration-issues",
    ),
}
