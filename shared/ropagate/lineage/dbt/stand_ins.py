"""The words that stand in rendered SQL for what is not known here. They are plain names, so the SQL stays readable."""

import re

SOME_VALUE, SOME_CODE = "some_value", "some_code"
STAND_IN = re.compile(rf"{SOME_VALUE}(?:_of_(\w+?)_here)?")


def value_of(setting: str) -> str:
    """Two settings have two stand-ins, so that swapping one for the other is an edit."""
    return f"{SOME_VALUE}_of_{'_'.join(re.findall('[a-z0-9]+', setting.lower()))}_here"


def shown(name: str) -> str:
    """Such as "<target name>_reader"."""
    return STAND_IN.sub(lambda found: f"<{(found[1] or 'a setting').replace('_', ' ')}>", name)
