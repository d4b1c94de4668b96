"""Recognises a web app whose development server can be started on a free port, and nothing else with it."""

import re

from donewell.project.stacks.site import Site
from donewell.project.stacks.usage.scripts import MANIFEST, manager

# A script that is this and no more, with the options that make it listen on $PORT or not at all.
_SERVERS = {
    r"vite( dev| serve)?( --port[ =]\d+)?": "--port $PORT --strictPort",  # the last port counts
    r"(next|nuxt|nuxi|astro|react-router) dev|(ng|vue-cli-service) serve": "--port $PORT",
    r"react-scripts start": "",
}
_HARMLESS_OPTIONS = r"( --(turbo|turbopack|webpack|force|open))*"


def start_command(site: Site) -> str | None:
    if site.has(MANIFEST) and (command := _of_a_script(site)):
        return command
    python = next((name for name in ("python", "python3") if site.finds_program(name)), None)
    if python and "DJANGO_SETTINGS_MODULE" in site.text("manage.py"):
        return f"{python} manage.py runserver --noreload 127.0.0.1:$PORT"
    page = site.text("index.html").lstrip().lower()
    is_plain_page = page.startswith(("<!doctype", "<html")) and not re.search(
        r"\{[{%]|<%|<\?|\.[jt]sx\b", page
    )
    if python and is_plain_page and not site.find(MANIFEST, "[!.]*.toml", "*.py", "go.mod", "_config.yml"):
        return f"{python} -m http.server --bind 127.0.0.1 $PORT"
    return None


def _of_a_script(site: Site) -> str | None:
    scripts = site.table(MANIFEST, "scripts")
    for name in ("dev", "start", "serve"):
        for server, options in _SERVERS.items():
            is_server = re.fullmatch(f"({server}){_HARMLESS_OPTIONS}", str(scripts.get(name)).strip())
            if is_server and f"pre{name}" not in scripts:  # that one may migrate a database
                separator = "-- " if manager(site) == "npm" and options else ""
                return f"{manager(site)} run {name} {separator}{options}".strip()
    return None
