import json
import re
import shlex
import shutil

import pytest
import yaml

from ropagate.privacy.policy.file import read_policy
from ropagate.service.messages import Message
from tests.docs.manual import PAGES, ROOT, blocks, shell_lines, text_of
from tests.projects import DbtProject, ropagate
from tests.stack import live_stack  # noqa: F401

EXAMPLE = ROOT / "shared/ropagate/local/example"
POLICIES = [(page, body) for page in PAGES for body in blocks(page, "yaml") if body.startswith("# ropagate.yml")]


def commands(page):
    return [line for line in shell_lines(page) if line.startswith("ropagate ")]


def run(line):
    result = ropagate(*shlex.split(line, comments=True)[1:])
    assert result.exit_code == (1 if line.endswith("# exits 1") else 0), (line, result.stderr)
    return result.stdout


def test_the_readmes_commands_run_and_print_its_sample_report(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(EXAMPLE / "before", "base")
    shutil.copytree(EXAMPLE / "after", "target", ignore=shutil.ignore_patterns("ropagate.yml"))
    *first_steps, check = commands("README.md")
    assert "Personal data is in" in "".join(map(run, first_steps))
    assert "exposure:mailer" in (tmp_path / "ropagate.yml").read_text()
    shutil.copy(EXAMPLE / "after/ropagate.yml", tmp_path)
    assert [run(check)] == blocks("README.md", "")


def test_getting_started_runs_from_marks_to_the_record(tmp_path, monkeypatch, live_stack):  # noqa: F811
    page = "docs/getting-started.md"
    folder = re.search(r"cp -r (\S+)", text_of(page))[1]
    monkeypatch.chdir(shutil.copytree(ROOT / folder, tmp_path / "first-day"))
    printed = ""
    for line in commands(page):
        # The fixture stands in for the second shell's stack.
        if line != "ropagate local":
            review_id = "".join(re.findall(r"^(\w+) +pending", printed, re.MULTILINE))
            printed += run(line.replace("REVIEW_ID", review_id))
    assert printed.count("Passed: 1 change in the use of personal data, approved.") == 2
    assert (tmp_path / "first-day/record.xlsx").read_bytes().startswith(b"PK")


@pytest.mark.parametrize(("page", "body"), POLICIES, ids=[page for page, _ in POLICIES])
def test_every_example_policy_is_read_and_says_something(page, body):
    assert read_policy(body.encode(), page) != read_policy(b"", page)


@pytest.mark.parametrize("page", ["docs/getting-started.md", "docs/marks.md"])
def test_the_example_mark_marks_its_column(page, tmp_path):
    written = yaml.safe_load(blocks(page, "yaml")[0])
    [column] = (written["sources"][0]["tables"][0] if "sources" in written else written)["columns"]
    project = DbtProject().source("contacts", {"email": None})
    project.nodes["contacts"]["columns"]["email"] |= column
    result = ropagate("trace", project.write(tmp_path))
    assert re.search(r"email +email +raw +marked here", result.stdout)
    assert result.stderr == ""


def test_the_example_message_has_the_fields_of_a_real_one():
    [example] = map(json.loads, blocks("docs/messages.md", "json"))
    assert example.keys() <= Message.model_validate(example).model_dump().keys()
