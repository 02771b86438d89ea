import json

import pytest

from tests.projects import PEOPLE, DbtProject, ropagate


@pytest.fixture
def target(tmp_path):
    project = DbtProject().source("people", PEOPLE)
    project.model("hashed", "select id, md5(email || 'pepper') as key from {people} where diagnosis = 'flu'")
    project.model("export", "select key from {hashed}").exposure("mailer", "export")
    project.model("scored", "dbt.ref({export})", language="python")
    return project.write(tmp_path)


def test_json_lists_every_node_and_column_clean_ones_too(target):
    nodes = json.loads(ropagate("trace", target, "--format", "json").stdout)["nodes"]
    held = {
        (uid.rpartition(".")[2], name): [(each["category"], each["form"]) for each in column["personal_data"]]
        for uid, node in nodes.items()
        for name, column in node["columns"].items()
        if uid.startswith("model.")
    }
    assert held == {
        ("hashed", "id"): [],
        ("hashed", "key"): [("email", "pseudonymised")],
        ("export", "key"): [("email", "pseudonymised")],
        ("scored", "*"): [("email", "assumed")],
    }
    assert nodes["model.shop.export"]["shaped_by"] == ["health"]


def test_text_names_blind_spots_and_open_items(target):
    text = ropagate("trace", target).stdout
    assert "Blind spots\n  scored: " in text
    assert "email in no activity (4 flows)" in text


def test_a_project_without_marks_is_not_called_clean(tmp_path):
    result = ropagate("trace", DbtProject().source("people", {"email": None}).write(tmp_path))
    assert result.exit_code == 0
    assert "does not mean that none holds any" in result.stdout


@pytest.mark.parametrize("output_format", ["text", "json", "mermaid"])
def test_explain_shows_origin_expression_and_exposure_but_no_string(target, output_format):
    text = ropagate("explain", "hashed.key", target, "--format", output_format).stdout
    assert all(word in text.lower() for word in ("people", "md5", "export", "mailer"))
    assert "pepper" not in text


def test_explain_takes_its_arguments_in_either_order(target):
    assert ropagate("explain", target, "HASHED.key").stdout == ropagate("explain", "hashed.key", target).stdout != ""


@pytest.mark.parametrize(("name", "hint"), [("hashd.key", "Did you mean hashed?"), ("hashed.kye", "Did you mean key?")])
def test_explain_helps_with_a_mistyped_name(target, name, hint):
    result = ropagate("explain", name, target)
    assert result.exit_code == 2
    assert hint in result.stderr


def test_a_damaged_cache_is_ignored(target, tmp_path):
    env = {"ROPAGATE_CACHE_DIR": str(tmp_path / "cache")}
    cold = ropagate("trace", target, "--format", "json", env=env).stdout
    blobs = list((tmp_path / "cache").iterdir())
    assert blobs
    for blob in blobs:
        blob.write_bytes(blob.read_bytes()[:-9])
    assert ropagate("trace", target, "--format", "json", env=env).stdout == cold


def test_blind_spots_that_read_no_marked_data_share_a_line(tmp_path):
    project = DbtProject().source("people", PEOPLE).source("plans", {"id": None})
    for name in ("one", "two"):
        project.model(name, "dbt.ref({plans})", language="python")
    project.model("three", "dbt.ref({people})", language="python")
    lines = ropagate("trace", project.write(tmp_path)).stdout.split("Blind spots\n")[1].split("\n\n")[0].splitlines()
    assert [line.partition(":")[0].strip() for line in lines] == ["three", "one and two"]


def test_the_total_counts_tables_that_are_only_shaped(tmp_path):
    project = DbtProject().source("people", PEOPLE).model("ill", "select id from {people} where diagnosis = 'flu'")
    assert "1 table out of 2, and shapes the rows of 1 more;" in ropagate("trace", project.write(tmp_path)).stdout


def test_explain_says_when_a_column_goes_no_further(target):
    assert "It reaches no other column" in ropagate("explain", "people.full_name", target).stdout


def test_an_export_matches_however_its_accents_are_saved(tmp_path):
    project = DbtProject().source("abonnés", {"prénom": None}).policy("imports: [found.csv]")
    (project.write(tmp_path) / "found.csv").write_bytes(
        "table,column,category\nabonne\u0301s,pre\u0301nom,name".encode()
    )
    assert "prénom  name  raw" in ropagate("trace", tmp_path).stdout
