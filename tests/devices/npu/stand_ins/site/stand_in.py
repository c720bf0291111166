"""What the stand-ins share: the settings of the test, and a log of what they were asked."""

import json
import os
from pathlib import Path

FOLDER = Path(os.environ["NPU_STAND_IN"])


def setting(name, default=None):
    return json.loads((FOLDER / "settings.json").read_text()).get(name, default)


def log(event):
    with (FOLDER / "events").open("a") as events:
        print(event, file=events)


def count(event):
    return (FOLDER / "events").read_text().split().count(event)
