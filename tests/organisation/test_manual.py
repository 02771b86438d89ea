"""The commands of docs/organisation.md run on the recorded projects, and print what it shows."""

import shlex

import pytest

from tests.docs.manual import steps
from tests.projects import ropagate

WITH_FILES = [step for step in steps("docs/organisation.md") if "--all-projects" not in step.line]


@pytest.mark.parametrize(("line", "shown"), WITH_FILES, ids=[step.line for step in WITH_FILES])
def test_each_example(targets, line, shown):
    result = ropagate(*shlex.split(line)[1:])
    assert result.exit_code == int(line.startswith("ropagate check")), result.output
    assert result.stdout.startswith((shown or "").partition("…")[0])
