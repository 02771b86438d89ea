import re

import jsonschema
import pytest
import yaml

from ropagate.cli.files.policy import find_policy, read_policy_files
from ropagate.errors import UnusableInput
from ropagate.privacy.obligations import declared_values
from ropagate.privacy.policy.bundle import read_bundle
from ropagate.privacy.policy.file import read_policy
from ropagate.privacy.policy.schema import policy_schema
from ropagate.privacy.policy.selectors import select_activities
from tests.projects import PEOPLE, DbtProject, ropagate


def shop():
    return (
        DbtProject()
        .source("people", PEOPLE | {"plan": "shoe size"})
        .model("stg", "select * from {people}", folder="staging")
        .model("audience", "select email from {stg}", folder="marts/Mail, [post]: #1")
        .model("loose", "select email from {stg}")
        .model("scores", "select score from {stg}", folder="marts/finance")
        .exposure("mailer", "audience")
    )


def test_the_starter_covers_the_personal_data_and_invents_no_answer(tmp_path):
    assert ropagate("init", shop().write(tmp_path / "target")).exit_code == 0
    policy = read_bundle(read_policy_files(tmp_path / "ropagate.yml")).policy
    assert select_activities(shop().project(), policy) == (
        {
            "source.shop.raw.people": ("source_raw",),
            "model.shop.stg": ("staging",),
            "model.shop.audience": ("mail_post_1", "mailer"),
            "model.shop.loose": ("models",),
            "exposure.shop.mailer": ("mailer",),
        },
        [],
    )
    assert not any(map(declared_values, (*policy.activities.values(), *policy.categories.values())))
    assert (policy.controller, policy.gate.mode) == (None, "block")
    jsonschema.validate(yaml.safe_load((tmp_path / "ropagate.yml").read_text()), policy_schema())


def test_the_starters_questions_are_keys_that_the_reader_knows(tmp_path):
    ropagate("init", shop().write(tmp_path))
    text = re.sub(r"(?m)^( +)# (?=(?!name|address|email|dpo)[a-z_9]+:)", r"\1", (tmp_path / "ropagate.yml").read_text())
    assert "\n    article_9_condition:\n" in text
    assert read_bundle({"ropagate.yml": text.encode()}).policy.marks.columns == {"*_email": ("email",)}


def test_the_starter_offers_rules_that_work_once_uncommented(tmp_path):
    ropagate("init", shop().write(tmp_path / "target"))
    (file,) = tmp_path.rglob("ropagate.yml")
    assert read_policy(file.read_bytes()).rules == {}
    uncommented = re.sub(r"# (\S+: \{categories)", r"\1", file.read_text())
    assert read_policy(uncommented.encode()).rules["special-data-stays-inside"].recipients == ("outside",)


def test_the_starter_changes_nothing_for_the_gate(tmp_path):
    base, head = shop().write(tmp_path / "base"), shop().write(tmp_path / "head")
    ropagate("init", head)
    assert (head / "ropagate.yml").is_file()
    assert ropagate("check", head, "--base", base).exit_code == 0


def test_a_project_without_marks_gets_an_activity_for_each_place(tmp_path):
    ropagate("init", DbtProject().source("t", {"a": None}).model("m", "select a from {t}", folder="x").write(tmp_path))
    assert set(read_bundle(read_policy_files(tmp_path)).policy.activities) == {"source_raw", "x"}


@pytest.mark.parametrize("name", ["ropagate.yml", "ropagate.yaml", "target/ropagate.yml"])
def test_a_policy_is_never_overwritten_or_shadowed(tmp_path, name):
    target = shop().write(tmp_path / "target")
    (tmp_path / name).write_text("# mine")
    assert [ropagate("init", target, *more).exit_code for more in ((), ("-o", tmp_path / name))] == [2, 2]
    assert [path.read_text() for path in tmp_path.rglob("ropagate.*")] == ["# mine"]


def test_the_policy_is_found_beside_the_artifacts_then_one_folder_up(tmp_path):
    target = shop().write(tmp_path / "target")
    (tmp_path / "ropagate.yml").touch()
    assert (find_policy(target), find_policy(target, look_up=False)) == (tmp_path / "ropagate.yml", None)
    (target / "ropagate.yaml").touch()
    assert find_policy(target) == target / "ropagate.yaml"


@pytest.mark.parametrize("place", ["exports/tags.csv", "tags.csv"])
def test_an_import_is_found_at_its_path_or_beside_the_policy(tmp_path, place):
    (tmp_path / "exports").mkdir()
    (tmp_path / "mine.yml").write_text("imports: exports/tags.csv")
    with pytest.raises(UnusableInput, match="not there"):
        read_policy_files(tmp_path / "mine.yml")
    (tmp_path / place).write_text("table,column,category\npeople,email,email")
    assert len(read_bundle(read_policy_files(tmp_path / "mine.yml")).classifications) == 1
