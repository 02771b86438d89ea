import json
from importlib.metadata import EntryPoint, EntryPoints

import pytest
import yaml

from ropagate.artifacts.load import validate_artifacts
from ropagate.reports.exports import by_name
from ropagate.reports.exports.model import Exported
from tests.example.story import SHIPPED
from tests.projects import ropagate
from tests.reports.records import shop


def exported(project, folder, kind, *flags):
    result = ropagate("export", project.write(folder), "--to", kind, *flags)
    assert result.exit_code == 0, result.stderr
    return result.stdout


def test_openlineage_looks_through_ephemeral_models_and_tags_columns(tmp_path):
    project = shop().model("step", "select md5(email) as h, plan from {people}", config={"materialized": "ephemeral"})
    project.model("after", "select h, plan from {step} where plan > 'a'")
    lines = exported(project, tmp_path, "openlineage", "--namespace", "postgres://db:5432").splitlines()
    source, *jobs = map(json.loads, lines)
    after = next(job for job in jobs if job["job"]["name"] == "model.shop.after")
    people = {"namespace": "postgres://db:5432", "name": "warehouse.raw.people"}
    facets = after["outputs"][0]["facets"]
    masked = {"type": "DIRECT", "subtype": "TRANSFORMATION", "masking": True}
    assert (source["dataset"]["name"], after["inputs"], len(jobs)) == (people["name"], [people], 4)
    assert facets["columnLineage"]["fields"]["h"]["inputFields"] == [
        people | {"field": "email", "transformations": [masked]}
    ]
    assert [(each["field"], each["transformations"][0]["subtype"]) for each in facets["columnLineage"]["dataset"]] == [
        ("plan", "FILTER")
    ]
    assert {"key": "gdpr_category", "value": "email", "field": "h", "source": "ropagate"} in facets["tags"]["tags"]


def test_fideslang_has_a_dataset_for_each_schema_and_a_system_for_each_activity(tmp_path):
    document = yaml.safe_load(exported(shop(), tmp_path, "fideslang"))
    audience, diabetics = document["dataset"][0]["collections"]
    assert [each.get("data_categories") for each in audience["fields"]] == [["user.contact.email"]] * 2 + [None]
    assert diabetics["data_categories"] == ["user.health_and_medical"]
    [declaration] = document["system"][0]["privacy_declarations"]
    assert (declaration["legal_basis_for_processing"], declaration["third_parties"]) == ("Consent", "Mail provider")
    assert document["system"][0]["legal_basis_for_transfers"] == ["SCCs"]


def test_dbt_docs_adds_inherited_marks_and_keeps_what_the_author_wrote(tmp_path):
    project = shop().model("both", "select email || full_name as X from {people}", columns={"x": {"owner": "crm"}})
    nodes = json.loads(exported(project, tmp_path, "dbt-docs"))["nodes"]
    assert nodes["model.shop.audience"]["columns"]["email_hash"]["meta"] == {
        "gdpr_category": "email",
        "gdpr_form": "pseudonymised",
        "gdpr_origin": "raw.people.email",
    }
    [both] = nodes["model.shop.both"]["columns"].values()
    assert (both["meta"]["owner"], both["tags"]) == ("crm", ["gdpr_email", "gdpr_name"])
    assert nodes["model.shop.plans"] == project.nodes["plans"]


def test_the_copy_of_a_real_manifest_is_as_valid_as_the_original():
    copy = ropagate("export", SHIPPED / "after", "--to", "dbt-docs").stdout_bytes
    original = (SHIPPED / "after/manifest.json.gz").read_bytes()
    [mine], [theirs] = validate_artifacts({"manifest.json": copy}), validate_artifacts({"manifest.json.gz": original})
    assert (mine.outcome, mine.drift) == (theirs.outcome, theirs.drift)


def test_snowflakes_tags_name_views_as_views_and_leave_statistics_alone(tmp_path):
    project = shop().model("window", "select email from {people}", config={"materialized": "view"})
    project.model("totals", "select count(email) as n from {people}").adapter = "snowflake"
    script = exported(project, tmp_path, "warehouse-tags", "--namespace", "gov.tags")
    assert (
        'alter view "WAREHOUSE"."ANALYTICS"."WINDOW" modify column "EMAIL" set tag "GOV"."TAGS"."ROPAGATE_EMAIL"'
        in script
    )
    assert "TOTALS" not in script


@pytest.mark.parametrize("dialect", ["snowflake", "databricks", "bigquery", "postgres"])
def test_tags_only_add(dialect, tmp_path):
    script = exported(shop(), tmp_path, "warehouse-tags", "--dialect", dialect).lower()
    assert "email_hash" in script
    assert [word for word in ("unset", "drop ", "replace tag", "mask", "policy", "planted") if word in script] == []


@pytest.mark.parametrize("kind", ["openlineage", "fideslang"])
def test_no_literal_reaches_an_export(kind, tmp_path):
    assert "planted" not in exported(shop(), tmp_path, kind)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--to", "openlinage"], "Did you mean"),
        (["--to", "warehouse-tags"], "no warehouse-tags export for duckdb"),
        (["--to", "retention-tests"], "Give --output a folder"),
        (["--to", "dbt-docs", "--output", "manifest.json"], "is the manifest that was read"),
    ],
)
def test_an_export_that_cannot_be_written_says_why(flags, message, tmp_path, monkeypatch):
    monkeypatch.chdir(shop().write(tmp_path))
    result = ropagate("export", ".", *flags)
    assert (result.exit_code, message in result.stderr) == (2, True)


def table_count(given):
    return Exported(str(len(given.analysis.tables)))


def test_another_package_can_add_an_export(tmp_path, monkeypatch):
    point = EntryPoint("count", f"{__name__}:table_count", by_name.ENTRY_POINTS)
    monkeypatch.setattr(by_name, "entry_points", lambda group: EntryPoints([point]).select(group=group))
    assert exported(shop(), tmp_path, "count") == "4"
