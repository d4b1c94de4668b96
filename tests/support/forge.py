"""What GitHub Actions tells a job."""

import json


def github_variables(folder, event, **more):
    path = folder / "event.json"
    path.write_text(json.dumps(event))
    return {"GITHUB_ACTIONS": "true", "GITHUB_EVENT_PATH": str(path), **more}
