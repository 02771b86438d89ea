"""Messages for the notifier's tests, made from the example in the manual."""

import json
import re
from pathlib import Path

from ropagate.service.messages import Message

MANUAL = (Path(__file__).parents[3] / "docs" / "messages.md").read_text(encoding="utf-8")


def example_in_manual(language):
    return re.search(rf"```{language}\n(.*?)```", MANUAL, re.DOTALL)[1]


def message(**changed):
    return Message.model_validate(json.loads(example_in_manual("json")) | changed)
