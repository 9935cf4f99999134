"""Signs each generated request, and keeps every path in it inside the scratch repository."""

import json
import os
from pathlib import Path

import schemathesis

STATE = Path(os.environ["NEXUS_HOME"])
REPO = str(STATE.parent / "shop")
TOKEN = json.loads((STATE / "daemon.json").read_text())["token"]
FOLDER_FIELDS = ("repo", "directory", "worktree")


@schemathesis.hook
def before_call(context, case, kwargs):
    case.headers = {**(case.headers or {}), "Authorization": f"Bearer {TOKEN}"}
    for part in (case.query, case.body):
        if isinstance(part, dict):
            part.update({name: REPO for name in FOLDER_FIELDS if name in part})
