"""Runs each page's commands in order, in a copy of the example, and compares what they print."""

import re
import shlex
import shutil
from pathlib import Path

import pytest

from tests.docs.commands import reference
from tests.docs.manual import PAGES, ROOT, steps, text_of
from tests.organisation import recordings
from tests.projects import ropagate
from tests.stack import live_stack  # noqa: F401

EXAMPLE = ROOT / "shared/ropagate/local/example"
# These need dbt, a server of their own, or a table that is gone. tests/deployed and tests/local run them.
NOT_HERE = re.compile(r"--base-ref|dbt-cloud-run|^ropagate (?:local|demo|confirm-dropped)\b")
ID = r"\b[0-9a-f]{10,64}\b"


def runnable(page):
    return [step for step in steps(page) if step.line.startswith("ropagate ") and not NOT_HERE.search(step.line)]


def is_as_shown(shown, printed):
    def plain(text):
        return " ".join(re.sub(rf"{ID}|\b\d{{4}}-\d\d-\d\d\b", "#", text).split())

    parts = (re.escape(part.strip()) for part in plain(shown).split("..."))
    return re.fullmatch(".*".join(parts), plain(printed))


@pytest.fixture
def first_day(tmp_path, monkeypatch):
    """The example's two folders, and the reader's own project, which has no policy yet."""
    monkeypatch.chdir(shutil.copytree(EXAMPLE, tmp_path / "first-day"))
    shutil.copytree("after", "target", ignore=shutil.ignore_patterns("ropagate.yml"))
    (tmp_path / "first-day/dbt_project.yml").write_text("name: pharmacy")


@pytest.mark.parametrize("page", [page for page in PAGES if runnable(page)])
@pytest.mark.usefixtures("first_day")
def test_the_commands_run_and_print_what_is_shown(page, request):
    lines = "\n".join(step.line for step in runnable(page))
    if page == "docs/organisation.md":
        for key in (*recordings.NAMES, *recordings.EDITS):
            recordings.write(key, Path())
    lines = lines.replace("--all-projects", "--project")
    if "--project" in lines:
        request.getfixturevalue("live_stack")
    if "--project" in lines and "ropagate upload" not in lines:
        first = "upload before --project shop --branch main --commit-time 2026-01-01T09:00:00Z --wait"
        assert ropagate(*first.split()).exit_code == 0
    pending = ""
    for line, shown in runnable(page):
        # Nobody is there to answer.
        typed = re.sub(ID, pending, line).replace("--write", "--write --yes")
        result = ropagate(*shlex.split(typed, comments=True)[1:])
        exits = re.search(r"# exits (\d)", line)
        assert result.exit_code == (int(exits[1]) if exits else 0), f"{line}\n{result.output}"
        # The local service logs to the same stdout.
        printed = re.sub(r'^\{"level".*\n', "", result.output, flags=re.MULTILINE)
        assert shown is None or is_as_shown(shown, printed), f"{line}\n{printed}"
        pending = "".join(re.findall(r"^(\w+) +pending", printed, re.MULTILINE)) or pending


@pytest.mark.usefixtures("first_day")
def test_the_officer_is_shown_the_question_that_is_really_asked():
    quoted = " ".join(re.findall(r"^> (.*)", text_of("docs/officer.md"), re.MULTILINE))
    assert f"• {quoted}\n" in ropagate("check", "after", "--base", "before").stdout


def test_the_engineer_copies_the_folder_that_these_tests_use():
    assert ROOT / re.search(r"cp -r (\S+)", text_of("docs/engineer.md"))[1] == EXAMPLE


def test_the_command_reference_is_current():
    assert text_of("docs/commands.md") == reference(), "Run: python -m tests.docs.commands > docs/commands.md"
