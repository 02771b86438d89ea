import io
import json
import os
import subprocess
import sys

import openpyxl
import pytest

from tests.projects import ropagate
from tests.reports.records import shop
from tests.stack import stack  # noqa: F401


@pytest.fixture
def target(tmp_path):
    return shop().write(tmp_path / "target")


def answer(*arguments):
    result = ropagate(*arguments, "--format", "json")
    assert result.exit_code == 0, result.stderr
    return json.loads(result.stdout)


def test_the_record_is_text_by_default_and_exits_0_with_gaps(target):
    result = ropagate("record", target)
    assert result.exit_code == 0
    assert "Activity: newsletter" in result.stdout
    assert "GAP: not recorded" in result.stdout


def test_a_workbook_goes_to_a_pipe_unchanged(target):
    book = openpyxl.load_workbook(io.BytesIO(ropagate("record", target, "--format", "xlsx").stdout_bytes))
    assert book["Activities"]["A2"].value == "newsletter"


@pytest.mark.skipif(not hasattr(os, "openpty"), reason="needs a pseudo-terminal")
def test_a_workbook_is_not_written_to_a_terminal(target):
    ours, theirs = os.openpty()
    command = [sys.executable, "-m", "ropagate", "record", target, "--format", "xlsx"]
    with os.fdopen(ours, "rb"), os.fdopen(theirs, "wb") as terminal:
        result = subprocess.run(command, stdout=terminal, stderr=subprocess.PIPE, text=True, timeout=120)
    assert result.returncode == 2
    assert "--output record.xlsx" in result.stderr


@pytest.mark.parametrize(
    ("name", "flags", "start"),
    [
        ("a.XLSX", [], b"PK"),
        ("new/a.html", [], b"<!doctype"),
        ("a.html", ["--format", "json"], b"{"),
        ("a", [], b"Record"),
    ],
)
def test_the_ending_of_the_output_picks_the_format_unless_one_is_given(target, tmp_path, name, flags, start):
    result = ropagate("record", target, "--output", tmp_path / name, *flags)
    assert (result.exit_code, result.stdout) == (0, "")
    assert (tmp_path / name).read_bytes().startswith(start)


def test_unusable_input_leaves_an_earlier_record_alone(tmp_path):
    (tmp_path / "record.csv").write_text("earlier")
    assert ropagate("record", tmp_path / "nowhere", "--output", tmp_path / "record.csv").exit_code == 2
    assert (tmp_path / "record.csv").read_text() == "earlier"


@pytest.mark.parametrize(
    ("arguments", "remedy"),
    [
        ("record", "Give a folder of dbt artifacts"),
        ("record TARGET --as-of 2026-01-01", "Leave out either"),
        ("record TARGET --output TARGET/manifest.json/a.csv", "Check the path"),
        ("record TARGET --output TARGET/a.pdf", "print it"),
        ("where TARGET", "--category email"),
        ("where TARGET --category email --table plans", "--category email"),
        ("where TARGET --table audiance", "Did you mean audience?"),
    ],
)
def test_a_mistake_exits_2_with_its_remedy(target, arguments, remedy):
    given = [argument.replace("TARGET", str(target)) for argument in arguments.split()]
    result = ropagate(*given, env={"ROPAGATE_API_URL": ""})
    assert (result.exit_code, result.stdout) == (2, "")
    assert remedy in result.stderr


def test_a_decision_file_shows_who_approved_a_flow(target, tmp_path):
    head = shop().model("audience", "select email, md5(email) as email_hash, full_name, plan from {people}")
    folder = head.write(tmp_path / "head")
    assert ropagate("accept", folder, "--base", target, "--reason", "Greeting", "--reviewer", "dpo").exit_code == 0
    held = answer("where", folder, "--table", "mailer")
    assert [(each["reviewer"], each["reason"]) for each in held["decisions"]] == [("dpo", "Greeting")]
    assert {each["id"]: each["review"] for each in held["categories"]} == {
        "email": {"not_reviewed": 2},
        "name": {"approved": 1},
    }


def upload(stack, folder, revision, day="2024-03-01"):  # noqa: F811
    commit = ("--revision", revision, "--commit-time", f"{day}T12:00:00Z")
    result = ropagate("upload", folder, "--project", "shop", "--branch", "main", *commit)
    assert result.exit_code == 0, result.stderr
    stack.drain()


def test_the_service_gives_the_same_answers_as_the_files(stack, target):  # noqa: F811
    upload(stack, target, "a1")
    served, local = answer("record"), answer("record", target)
    assert served.pop("provenance")["revision"] == "a1"
    # Only the service knows when an activity began, which starts its clock.
    for record, status in ((served, "not_due"), (local, "never_reviewed")):
        assert {entry.pop("due")["status"] for entry in record["activities"]} == {status}
    assert served == {key: value for key, value in local.items() if key != "provenance"}
    assert "Activity: newsletter" in ropagate("record", "--project", "shop").stdout
    assert ropagate("record", "--format", "xlsx").stdout_bytes.startswith(b"PK")
    for question in (("--category", "email"), ("--table", "mailer")):
        assert answer("where", *question)["tables"] == answer("where", target, *question)["tables"]
    assert ropagate("record", "--as-of", "2001-01-01").exit_code == 2


def test_the_service_knows_undecided_flows_and_tables_left_behind(stack, target, tmp_path):  # noqa: F811
    upload(stack, shop().model("old_list", "select email from {people}").write(tmp_path / "first"), "a1")
    upload(
        stack, shop().model("names", "select full_name from {people}").write(tmp_path / "second"), "a2", "2024-04-01"
    )
    assert "old_list: its model was renamed or deleted" in ropagate("where", "--category", "email").stdout
    assert "1 flow undecided" in ropagate("record").stdout
    assert "left behind as warehouse.analytics.old_list" in ropagate("where", "--table", "old_list").stdout
    assert "no longer manages warehouse.analytics.old_list" in " ".join(ropagate("record").stdout.split())
    assert '"old_list"' in ropagate("subject", "erase", "--by", "email=one@example.org").stdout
    assert ropagate("confirm-dropped", "warehouse.analytics.old_list", "--reason", "Ticket 12").exit_code == 0
    assert ropagate("where", "--table", "old_list").exit_code == 2
    then = ropagate("where", "--table", "old_list", "--as-of", "2024-03-14").stdout
    assert then.startswith("old_list holds:")
    assert "as things stood on 2024-03-14" in then
