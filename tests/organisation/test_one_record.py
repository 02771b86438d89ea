"""With files: one record, and one answer to a request or a breach, for several projects."""

import csv
import io
import zipfile

import pytest
import yaml

from ropagate.reports.where.text import held_text
from tests.organisation.commands import answer, edit_manifest, names, run
from tests.organisation.recordings import SECRET, policy_of, write

pytestmark = pytest.mark.usefixtures("targets")

ALL = "pharmacy care growth"


def csv_rows(line):
    return list(csv.DictReader(io.StringIO(run(f"{line} --format csv").stdout_bytes.decode("utf-8-sig"))))


def mark_country(manifest):
    column = {"name": "country", "meta": {"gdpr_category": "address"}}
    manifest["sources"]["source.growth.pharmacy.conditions"]["columns"]["country"] = column


def test_each_activity_has_its_project_and_each_table_is_there_once():
    record = answer(f"record {ALL}")
    assert record == answer("record growth care pharmacy")
    assert [(each["project"], each["name"]) for each in record["activities"]] == [
        ("care", "reminders"),
        ("growth", "advertising"),
        ("pharmacy", "dispensing"),
    ]
    assert (record["controller"]["name"], record["gaps"]) == ("Example Pharmacy Ltd", [])
    relations = [each["relation"] for each in record["tables"]]
    assert len(relations) == len(set(relations)) == 11
    assert record["outside_activities"]["tables"] == ["growth: mailing_list"]
    assert record["progress"]["flows"] == sum(record["review"].values()) == len(record["flows"])
    [flow] = (each for each in record["flows"] if each["table"] == "growth: lookalikes")
    assert flow["came_from"] == ["pharmacy: raw.patients.email"]


@pytest.mark.parametrize("kind", ["text", "json", "csv", "html", "xlsx"])
def test_every_format_names_projects_and_origins(kind):
    content = run(f"record {ALL} --format {kind}").stdout_bytes
    text = (zipfile.ZipFile(io.BytesIO(content)).read("xl/sharedStrings.xml") if kind == "xlsx" else content).decode()
    for said in ("growth: advertising", "pharmacy: dispensing", "pharmacy: raw.prescriptions", "Example Pharmacy Ltd"):
        assert said in text
    assert SECRET not in text


def test_two_activities_of_one_name_stay_apart(targets):
    write("care", targets, policy=policy_of("care").replace("  reminders:", "  dispensing:"))
    rows = csv_rows(f"record {ALL}")
    linked = {
        (row["Project"], row["Activity"], row["Linked tables"]) for row in rows if "dispensing" in row["Activity"]
    }
    assert linked == {
        ("care", "care: dispensing", ""),
        ("pharmacy", "pharmacy: dispensing", "pharmacy: asthma_patients"),
    }


def test_a_second_controller_is_neither_lost_nor_given_the_others_activities(targets):
    write("growth", targets, more_policy="controller: {name: Example Growth Ltd, email: growth@example.org}")
    write("care", targets, more_policy="upstream: {policy_from: pharmacy}")
    [gap] = answer(f"record {ALL}")["gaps"]
    assert "differ in growth" in gap["message"]
    controllers = {row["Activity"]: row["Controller"].partition(",")[0] for row in csv_rows(f"record {ALL}")}
    assert controllers["growth: advertising"] == "Example Growth Ltd"
    assert controllers["care: reminders"] == "Example Pharmacy Ltd"


def test_a_request_finds_each_copy_once_and_what_another_project_refills():
    found = answer(f"where {ALL} --category email")
    assert [(each["project"], each["name"]) for each in found["tables"]] == [
        ("care", "contacts"),
        ("care", "inhaler_reminders"),
        ("growth", "lookalikes"),
        ("growth", "mailing_list"),
        ("pharmacy", "contact_log"),
        ("pharmacy", "patients"),
        ("pharmacy", "raw.patients"),
    ]
    assert {each["name"]: each["refilled_from"] for each in found["tables"] if each["refilled_from"]} == {
        "mailing_list": ["pharmacy: contact_log"]
    }
    assert "lookalikes (in growth)" in run(f"where {ALL} --category email").stdout


@pytest.mark.parametrize(
    "name", ["conditions", "pharmacy.conditions", "pharmacy:conditions", "source.growth.pharmacy.conditions"]
)
def test_the_answer_to_a_breach_names_the_advertiser(name):
    found = answer(f"where {ALL} --table {name}")
    assert (found["project"], found["unique_id"]) == ("pharmacy", "model.pharmacy.conditions")
    assert ("Advertiser", True) in [(each["name"], each["outside"]) for each in found["recipients"]]


def test_an_exposure_of_another_project_is_not_said_to_be_inside_the_organisation():
    for line in (f"where {ALL} --table conditions", f"record {ALL}"):
        said = " ".join(run(line).stdout.split())
        assert "ad_platform (through the project growth)" in said
        assert "inside the organisation" not in said


def test_the_record_does_not_say_none_of_a_transfer_that_another_project_makes(targets):
    policy = yaml.safe_load(policy_of("growth"))
    policy["activities"]["advertising"]["transfer"] = {"country": "US", "mechanism": "scc"}
    write("growth", targets, policy=yaml.safe_dump(policy))
    rows = (row for row in csv_rows(f"record {ALL}") if row["Project"] == "pharmacy")
    said = next(row["Transfers outside the EEA"] for row in rows if "health" in row["Category"])
    assert said.startswith("none by this activity")
    assert "the project growth sends it on to United States" in said


@pytest.mark.parametrize(
    ("projects", "table"), [("growth --upstream pharmacy", "ad_audience"), (ALL, "growth: ad_audience")]
)
def test_a_breach_at_a_recipient_leads_to_the_tables_that_it_gets(projects, table):
    said = " ".join(run(f"where {projects} --table advertiser", 2).stderr.split())
    assert '"advertiser" is a recipient' in said
    assert table in said


def test_an_answer_says_which_projects_have_still_to_follow():
    found = answer(f"where {ALL} --table conditions")
    assert "still being followed in growth" in held_text(found | {"behind": ["growth"]})
    assert "still being followed" not in held_text(found | {"behind": []})


def test_a_table_has_only_its_own_recipients():
    assert names(answer(f"where {ALL} --table contact_log")["recipients"]) == {"the project growth"}
    assert "the project care" in names(answer(f"where {ALL} --table asthma_patients")["recipients"])


def test_a_name_that_two_projects_have_is_not_guessed():
    several = "pharmacy-claims-contacts care"
    assert "care:model.care.contacts" in run(f"where {several} --table contacts", 2).stderr
    assert answer(f"where {several} --table care:model.care.contacts")["categories"]
    assert "Did you mean lookalikes?" in run(f"where {ALL} --table lookalike", 2).stderr


def test_a_mark_that_only_the_reading_project_makes_is_kept(targets):
    edit_manifest(targets / "growth", mark_country)
    found = answer(f"where {ALL} --category address")
    assert [(each["project"], each["name"]) for each in found["tables"]] == [("pharmacy", "conditions")]
    [table] = answer(f"where {ALL} --table conditions")["tables"]
    assert sorted(each["category"] for each in table["holds"]) == ["address", "health", "name"]
    [line] = (each for each in answer(f"record {ALL}")["tables"] if each["name"] == "pharmacy: conditions")
    assert line["categories"] == ["address", "health", "name"]


def test_a_category_of_one_project_can_be_asked_of_all(targets):
    write(
        "pharmacy",
        targets,
        more_policy="categories: {homeland: {label: homelands}}\nmarks: {columns: {patients.country: homeland}}",
    )
    assert ("care", "contacts") in {
        (each["project"], each["name"]) for each in answer(f"where {ALL} --category homeland")["tables"]
    }


def test_a_blind_spot_upstream_clouds_the_answer_downstream(targets):
    def unparsable(manifest):
        manifest["nodes"]["model.pharmacy.conditions"]["compiled_code"] += " ) ("

    edit_manifest(targets / "pharmacy", unparsable)
    spots = answer(f"where {ALL} --table ad_platform")["blind_spots"]
    assert ("pharmacy", "conditions") in {(each["project"], each["table"]) for each in spots}


def test_earlier_builds_go_to_their_own_project(targets):
    edit_manifest(targets / "growth-adds-report", lambda manifest: manifest["nodes"].pop("model.growth.mailing_list"))
    found = answer("where pharmacy care growth-adds-report --earlier growth --earlier pharmacy --category email")
    assert [(each["project"], each["name"]) for each in found["tables"] if each["left_behind"]] == [
        ("growth", "mailing_list")
    ]
