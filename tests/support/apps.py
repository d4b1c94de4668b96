"""A small web app for tests, served by Python's own server."""

CONFIG = """
    [app]
    start = "python -m http.server --bind 127.0.0.1 $PORT"
    """
PAGE = """
    <!doctype html><html lang="en"><title>Greeter</title>
    <label>Name <input id="name"></label>
    <label>Tone <select id="tone"><option>Hello<option>Howdy</select></label>
    <label><input type="checkbox" id="loud"> Loud</label>
    <p><button onclick="setTimeout(greet, 200)">Greet</button></p>
    <p id="out"></p><p hidden>Secret</p>
    <script>
      const field = (id) => document.getElementById(id);
      function greet() { field("out").textContent = `${field("tone").value}, ${field("name").value}`; }
    </script>
    """
GREETS = """
    type "Ada" into "Name"
    click "Greet"
    expect #out is "Hello, Ada"
    """


def greeter(box, files=None):
    return box.commit({".dev-workflows.toml": CONFIG, "index.html": PAGE} | (files or {}))


def rules(report):
    return [found.rule for found in report.findings]
