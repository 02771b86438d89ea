"""Edits that only the project's own files show. In each case dbt's artifacts are the same before and after."""

import json
import os

import pytest

from ropagate.artifacts.load import load_artifacts
from ropagate.cli.client.upload.bundle import pack
from ropagate.cli.files.target import read_artifact_files
from tests.projects import PEOPLE, DbtProject, ropagate

BY_TARGET = "\"{{ 'vendor' if target.name == 'prod' else 'analyst' }}\""
PEOPLE_REF = "{{ source('raw', 'people') }}"


def project(folder, variables="{}", properties=""):
    shop = DbtProject().source("people", PEOPLE).source("plans", {"price": None})
    hook = {"post-hook": [{"sql": "grant select on {{ this }} to {{ var('reader') }}"}]}
    shop.model("granted", "select email from {people}", config=hook).model(
        "clean", "select price from {plans}", config=hook
    )
    branch = "{% if target.name == 'prod' and var('wide') %}, email{% endif %}"
    shop.model("wide", "select plan from {people}", raw_code=f"select plan {branch} from {PEOPLE_REF}")
    shop.model("picked", "select plan from {people}", raw_code=f"select {{{{ var('column') }}}} from {PEOPLE_REF}")
    shop.exposure("report", "granted").exposure("prices", "clean").write(folder / "target")
    (folder / "dbt_project.yml").write_text(f"name: shop\nvars: {variables}\n")
    (folder / "models").mkdir()
    (folder / "models/properties.yml").write_text(properties)
    return folder


def asked(base, head):
    result = ropagate("check", head, "--base", base, "--format", "json")
    return [change["summary"] for change in json.loads(result.stdout)["changes"]]


@pytest.mark.parametrize(
    ("before", "after", "says"),
    [
        ("{reader: analyst}", "{reader: vendor}", "granted uses the edited variable reader in a hook"),
        ("{shop: {wide: false}}", "{shop: {wide: true}}", "wide uses the edited variable wide in SQL"),
        ("{column: plan}", f"{{column: {BY_TARGET}}}", "picked uses the edited variable column in SQL"),
        ("{unused: a, rows: 5}", "{unused: b, rows: 50}", None),
    ],
)
def test_an_edited_variable_is_asked_about_where_the_sql_cannot_show_it(tmp_path, before, after, says):
    found = asked(project(tmp_path / "base", before), project(tmp_path / "head", after))
    assert [summary.startswith(says) for summary in found] == [True] * bool(says)


@pytest.mark.parametrize(
    ("properties", "count"),
    [
        (f"models: [{{name: picked, config: {{grants: {{select: {BY_TARGET}}}}}}}]", 1),
        (f"models: [{{name: granted, data_tests: [{{unique: {{config: {{store_failures: {BY_TARGET}}}}}}}]}}]", 1),
        (f"sources: [{{name: raw, tables: [{{name: plans, identifier: {BY_TARGET}}}]}}]", 1),
        (f"exposures: [{{name: adverts, depends_on: [{BY_TARGET}]}}]", 1),
        (f"exposures: [{{name: report, url: {BY_TARGET}}}]", 1),
        (f"exposures: [{{name: prices, url: {BY_TARGET}}}]", 0),
        (f"models: [{{name: clean, config: {{grants: {{select: {BY_TARGET}}}}}}}]", 0),
        (f"models: [{{name: granted, description: {BY_TARGET}, config: {{schema: {BY_TARGET}}}}}]", 0),
        (f"sources: [{{name: raw, database: {BY_TARGET}, tables: [{{name: people}}]}}]", 0),
        ("{{ target.name }}: [not YAML", 0),
    ],
)
def test_a_property_that_depends_on_the_target_is_asked_about_unless_it_is_harmless(tmp_path, properties, count):
    assert len(asked(project(tmp_path / "base"), project(tmp_path / "head", properties=properties))) == count


def test_a_base_without_the_projects_files_is_warned_of(tmp_path):
    base, head = (project(tmp_path / name, "{reader: analyst}") for name in ("base", "head"))
    result = ropagate("check", head, "--base", (base / "target").rename(tmp_path / "artifacts"))
    assert (result.exit_code, "The base has no ropagate_written.json" in result.stderr) == (0, True)


def test_an_upload_takes_the_digests_along_and_no_value(tmp_path):
    files = read_artifact_files(project(tmp_path, "{salt: hunter2}") / "target")
    assert b"hunter2" not in files["ropagate_written.json"]
    assert list(load_artifacts(pack(files, {})).project.written.variables) == ["salt"]


def test_a_script_that_is_saved_beside_the_project_is_no_edit(tmp_path):
    for path in (project(tmp_path) / "target").iterdir():
        os.utime(path, (3e9, 3e9))
    (tmp_path / "erase.sql").touch()
    os.utime(tmp_path / "erase.sql", (4e9, 4e9))
    assert "was edited" not in ropagate("trace", tmp_path).stderr


def test_artifacts_that_are_older_than_the_projects_files_are_warned_of(tmp_path):
    manifest = project(tmp_path) / "target/manifest.json"
    for moment, is_warned in ((4e9, False), (1e9, True)):
        for path in manifest.parent.iterdir():
            os.utime(path, (moment, moment))
        assert ("was edited after dbt wrote" in ropagate("trace", tmp_path).stderr) == is_warned


@pytest.mark.parametrize(
    ("test", "says"),
    [
        ("diagnosis = 'CODE'", "a changes a condition on health data"),
        ("contains(diagnosis, 'CODE')", "a uses the edited variable code in SQL that picks rows"),
    ],
)
def test_a_variable_that_names_the_diagnosis_which_picks_rows_is_asked_about(tmp_path, test, says):
    def clinic(code):
        raw_code = f"select email from {PEOPLE_REF} where " + test.replace("CODE", "{{ var('code') }}")
        sql = "select email from {people} where " + test.replace("CODE", code)
        DbtProject().source("people", PEOPLE).model("a", sql, raw_code=raw_code).write(tmp_path / code / "target")
        (tmp_path / code / "dbt_project.yml").write_text(f"name: shop\nvars: {{code: {code}}}\n")
        return tmp_path / code

    (summary,) = asked(clinic("asthma"), clinic("hiv"))
    assert summary.startswith(says)
