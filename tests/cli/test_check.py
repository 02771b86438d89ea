import json
import re

import pytest

from tests.projects import PEOPLE, DbtProject, ropagate

OBLIGATIONS = ["--purpose", "Send news", "--legal-basis", "consent", "--retention-days", "30", "--transfer", "none"]
ACCEPT = ["--reason", "Agreed", "--reviewer", "dpo@example.org"]


def shop():
    return DbtProject().source("people", PEOPLE).model("staged", "select * from {people}")


def mailing(name="mailing"):
    return shop().model(name, "select email from {staged}")


@pytest.fixture
def run(tmp_path):
    def run(command, head, *flags, base=None):
        folders = head.write(tmp_path / "project" / "target"), (base or shop()).write(tmp_path / "base")
        return ropagate(command, folders[0], "--base", folders[1], *flags)

    return run


def test_a_change_is_told_with_its_path_file_and_what_is_missing(run):
    result = run("check", mailing())
    assert result.exit_code == 1
    assert "mailing.email now holds e-mail addresses from raw.people.email, in the clear." in result.stdout
    assert "raw.people.email → staged.email → mailing.email" in result.stdout
    assert "models/mailing.sql" in result.stdout
    assert "legal basis, purpose, retention and transfer" in result.stdout


def test_only_the_base_can_set_the_gate_to_warn(run):
    warn = "gate: {mode: warn}"
    assert run("check", mailing().policy(warn)).exit_code == 1
    result = run("check", mailing().policy(warn), base=shop().policy(warn))
    assert result.exit_code == 0
    assert "1 question needs review. The gate is set to warn only." in result.stdout


def test_the_base_does_not_take_the_policy_from_the_folder_above(tmp_path):
    (tmp_path / "ropagate.yml").write_text("gate: {mode: warn}")
    arguments = ["check", mailing().write(tmp_path / "target"), "--base", shop().write(tmp_path / "base")]
    assert ropagate(*arguments).exit_code == 1
    assert ropagate(*arguments, "--base-policy", tmp_path / "ropagate.yml").exit_code == 0


def test_a_decision_file_covers_its_change_and_no_other(run, tmp_path):
    assert run("accept", mailing(), *ACCEPT).exit_code == 2
    assert run("accept", mailing(), *ACCEPT, *OBLIGATIONS).exit_code == 0
    assert "approved by dpo@example.org: Agreed" in run("check", mailing()).stdout
    assert run("check", mailing()).exit_code == 0
    assert run("check", mailing("other")).exit_code == 1
    run("accept", mailing("other"), *ACCEPT, *OBLIGATIONS)
    assert len(list((tmp_path / "project/.ropagate/decisions").iterdir())) == 2


def test_one_change_of_several_can_be_accepted(run):
    head = mailing().model("other", "select full_name from {staged}")
    one, other = json.loads(run("check", head, "--format", "json").stdout)["changes"]
    run("accept", head, *ACCEPT, *OBLIGATIONS, "--change", one["fingerprint"][:10])
    report = json.loads(run("check", head, "--format", "json").stdout)
    assert [each["fingerprint"] for each in report["changes"] if not each["decision"]] == [other["fingerprint"]]


@pytest.mark.parametrize(
    ("edit", "exit_code", "message"),
    [
        (lambda text: re.sub(r'"expires_at": "\d+', '"expires_at": "2001', text), 1, "expired on 2001"),
        (lambda text: re.sub(r'"expires_at": .*', "", text), 2, "has no expires_at"),
        (lambda text: text[:50], 2, "is no decision"),
        (lambda text: text.replace('"format_version": 2', '"format_version": 9'), 2, "later release"),
        (lambda text: text.replace('"format_version": 2', '"format_version": "2"'), 2, "is no decision"),
        (lambda text: "\ufeff" + text.replace("\n", "\r\n"), 0, ""),
    ],
)
def test_an_expired_or_damaged_decision_never_passes_the_gate(run, tmp_path, edit, exit_code, message):
    run("accept", mailing(), *ACCEPT, *OBLIGATIONS)
    (path,) = (tmp_path / "project/.ropagate/decisions").iterdir()
    path.write_text(edit(path.read_text()))
    result = run("check", mailing())
    assert result.exit_code == exit_code
    assert message in result.stderr


def test_markdown_fits_a_comment_and_says_what_it_left_out(run):
    columns = ", ".join(f"email as copy_{number}" for number in range(900))
    text = run("check", shop().model("wide", f"select {columns} from {{staged}}"), "--format", "markdown").stdout
    assert text.startswith("<!-- ropagate -->\n")
    assert len(text.encode()) < 65_536
    assert "```mermaid" in text
    assert re.search(r"and \d+ more lines", text)


def test_names_stay_text_in_markdown_mermaid_and_the_terminal(run):
    head = shop().model("m", 'select email as "<img src=x> [a](b) @team \x1b[2J ``` ""]" from {staged}')
    markdown = run("check", head, "--format", "markdown").stdout
    assert not re.search(r"(?<!\\)<img|(?<!\\)\[a\]|@team", markdown)
    assert markdown.count("```") == 2
    assert "\x1b" not in run("check", head).stdout


def test_sarif_points_at_the_file(run):
    (sarif,) = json.loads(run("check", mailing(), "--format", "sarif").stdout)["runs"]
    (result,) = sarif["results"]
    assert (result["ruleId"], result["level"]) == ("flow_added", "error")
    assert result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"] == "models/mailing.sql"
    assert [rule["id"] for rule in sarif["tool"]["driver"]["rules"]] == ["flow_added"]


def test_a_fault_in_the_base_is_said_to_be_there(tmp_path):
    result = ropagate("check", shop().write(tmp_path / "head"), "--base", tmp_path / "absent")
    assert result.exit_code == 2
    assert "In the base:" in result.stderr


def test_a_name_makes_no_link_or_placeholder_in_sarif(run):
    result = run("check", shop().model("mailing", 'select email as "[a](1) {0 }" from {staged}'), "--format", "sarif")
    assert r"mailing.\[a\](1) {{0 }}" in json.loads(result.stdout)["runs"][0]["results"][0]["message"]["text"]
