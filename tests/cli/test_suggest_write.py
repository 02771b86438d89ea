import json

import pytest
import yaml
from click.testing import CliRunner

from ropagate.cli.main import main
from tests.projects import DbtProject, ropagate

POLICY = "# Ours\nmarks:\n  columns:\n    '*.plan': behaviour  # bought\n"


@pytest.fixture
def target(tmp_path):
    (tmp_path / "dbt_project.yml").touch()
    project = DbtProject().source("people", dict.fromkeys(["email", "iban", "phone", "plan", "ssn"]))
    return project.write(tmp_path / "target")


def answer(target, typed):
    return CliRunner().invoke(main, ["suggest", str(target), "--write"], input=typed, catch_exceptions=False)


def left(target):
    return [
        each["column"] for each in json.loads(ropagate("suggest", target, "--format", "json").stdout)["suggestions"]
    ]


def test_yes_starts_a_policy_beside_the_dbt_project_and_settles_every_suggestion(target):
    assert "4 columns marked" in ropagate("suggest", target, "--write", "--yes").stdout
    written = (target.parent / "ropagate.yml").read_text()
    assert yaml.safe_load(written)["marks"]["columns"]["raw.people.iban"] == "bank_account"
    assert left(target) == []
    assert ropagate("suggest", target, "--write", "--yes").exit_code == 0
    assert (target.parent / "ropagate.yml").read_text() == written


def test_each_answer_is_written_and_a_skipped_column_is_asked_again(target):
    (policy := target.parent / "ropagate.yml").write_text(POLICY)
    result = answer(target, "\nfinancal\nFinancial\nno\ns\n")
    assert "Did you mean 'financial'?" in result.stderr
    added = "    raw.people.email: email\n    raw.people.iban: financial\n  not_personal:\n    - raw.people.phone\n"
    assert policy.read_text() == POLICY + added
    assert left(target) == ["ssn"]


def test_names_that_yaml_or_a_pattern_would_misread_are_settled_too(tmp_path):
    DbtProject().source("people", dict.fromkeys(["Phone ", "e-mail:  [1]", "*ssn #"])).write(tmp_path)
    assert "3 columns marked" in ropagate("suggest", tmp_path, "--write", "--yes").stdout
    assert left(tmp_path) == []


def test_quitting_keeps_the_answers_so_far(target):
    assert answer(target, "y\nq\n").exit_code == 0
    assert left(target) == ["iban", "phone", "ssn"]


def test_input_that_ends_early_writes_nothing(target):
    result = answer(target, "y\n")
    assert (result.exit_code, "--yes" in result.stderr) == (2, True)
    assert not (target.parent / "ropagate.yml").exists()


def test_a_policy_that_cannot_be_edited_is_refused_before_the_first_question(target):
    (target / "ropagate.yml").write_text("marks:\n  flag_keys: &shared [x]\n  not_personal: *shared\n")
    result = answer(target, "n\n" * 4)
    assert (result.exit_code, "Mark it as" in result.stderr) == (2, False)


def test_a_list_of_opt_outs_is_offered_as_consent_beside_its_other_marks(tmp_path):
    project = DbtProject().source("email_opt_outs", {"customer_id": None, "email": "email", "created_at": None})
    report = json.loads(ropagate("suggest", project.write(tmp_path), "--format", "json").stdout)
    assert {each["column"]: each["category"] for each in report["suggestions"]} == {
        "customer_id": "consent",
        "email": "consent",
    }
    assert "gdpr_category: [email, consent]" in report["yaml"]["models/sources.yml"]
    ropagate("suggest", tmp_path, "--write", "--yes")
    assert left(tmp_path) == []
