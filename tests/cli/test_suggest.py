import json

import pytest
import yaml

from tests.projects import DbtProject, ropagate

COLUMNS = dict.fromkeys(["id", "phone", "ssn", "company_name", "is_email_sent"]) | {"email": "email"}


def shop(source=None, staged=None, catalog=True):
    return (
        DbtProject()
        .source("people", COLUMNS | (source or {}), catalog=catalog)
        .model("stg", "select id, email, phone, null as last_name from {people}", columns=staged)
        .model("calls", "select trim(phone) as phone_number, lower(email) as user_email from {stg}")
        .exposure("dialler", "calls")
    )


def suggest(project, folder):
    result = ropagate("suggest", project.write(folder), "--format", "json")
    assert result.exit_code == 0, result.stderr
    return json.loads(result.stdout)


def names(report):
    return [f"{each['table']}.{each['column']}" for each in report["suggestions"]]


def test_a_column_is_suggested_once_at_its_origin_and_ranked_by_reach(tmp_path):
    report = suggest(shop(), tmp_path)
    assert names(report) == ["raw.people.phone", "raw.people.ssn"]
    first = report["suggestions"][0]
    assert (first["category"], first["tables"], first["exposures"]) == ("phone", 2, ["dialler"])


@pytest.mark.parametrize(
    "project",
    [
        shop(source={"phone": {"pii": False}}),
        shop(staged={"phone": {"contains_pii": "false"}}),
        shop().policy("marks: {not_personal: [people.phone]}"),
        shop(staged={"phone": "phone"}),
    ],
    ids=["dismissed at the source", "dismissed on a copy", "dismissed in the policy", "marked on a copy"],
)
def test_an_answer_sticks_for_every_copy(project, tmp_path):
    assert names(suggest(project, tmp_path)) == ["raw.people.ssn"]


def test_a_name_given_downstream_points_back_to_a_source_without_a_catalog(tmp_path):
    project = DbtProject().source("people", {}, catalog=False).model("stg", "select f7 as date_of_birth from {people}")
    assert names(suggest(project, tmp_path)) == ["raw.people.f7"]


def test_a_structs_unmarked_fields_are_suggested(tmp_path):
    project = DbtProject().source("people", {"card.email": "email"})
    project.listed("people", {"card": "struct(email text, phone text, colour text)"})
    assert names(suggest(project, tmp_path)) == ["raw.people.card.phone"]


def test_the_yaml_has_dbts_shape(tmp_path):
    project = shop().model("joined", "select id || id as iban from {people}", folder="finance")
    pasted = {file: yaml.safe_load(text) for file, text in suggest(project, tmp_path)["yaml"].items()}
    columns = [
        {"name": name, "config": {"meta": {"gdpr_category": id}}}
        for name, id in (("phone", "phone"), ("ssn", "national_id"))
    ]
    assert pasted == {
        "models/sources.yml": {"sources": [{"name": "raw", "tables": [{"name": "people", "columns": columns}]}]},
        "models/finance/schema.yml": {
            "models": [
                {"name": "joined", "columns": [{"name": "iban", "config": {"meta": {"gdpr_category": "bank_account"}}}]}
            ]
        },
    }


def test_a_packages_columns_are_settled_by_pasting_the_policy(tmp_path):
    project = DbtProject().source("people", {"phone": None, 'E-Mail: [1]"': None}, package_name="vendor")
    report = suggest(project, tmp_path)
    assert len(names(report)) == 2
    assert names(suggest(project.policy(report["yaml"]["ropagate.yml"]), tmp_path)) == []


def test_the_text_lists_catalog_columns_that_the_yaml_lacks(tmp_path):
    result = ropagate("suggest", shop().listed("people", [*map(str.upper, COLUMNS), "TIER"]).write(tmp_path))
    assert "raw.people: TIER\n" in result.stdout
    assert "2 columns in 2 tables; read by dialler" in result.stdout


def test_before_dbt_1_10_meta_stands_directly_under_the_column(tmp_path):
    manifest = shop().write(tmp_path) / "manifest.json"
    manifest.write_text(manifest.read_text().replace('"1.10.0"', '"1.9.4"'))
    assert "  meta: {gdpr_category: phone}\n" in ropagate("suggest", tmp_path).stdout


def test_a_description_on_a_copy_points_back_to_the_source(tmp_path):
    project = DbtProject().source("people", {"f7": None}).model("stg", "select f7 from {people}", columns={"f7": None})
    project.nodes["stg"]["columns"]["f7"]["description"] = "The member's religion."
    assert [(each["table"], each["category"]) for each in suggest(project, tmp_path)["suggestions"]] == [
        ("raw.people", "religion")
    ]


def test_a_list_of_cities_is_not_marked_because_customers_copy_from_it(tmp_path):
    project = DbtProject().source("people", {"id": None, "town_id": None}).source("cities", {"id": None, "city": None})
    project.model("customers", "select p.id, c.city from {people} p join {cities} c on c.id = p.town_id")
    assert names(suggest(project, tmp_path)) == []


def test_a_count_is_not_taken_for_the_data_that_it_is_named_after(tmp_path):
    project = DbtProject().source("events", {"user_id": None, "kind": None})
    project.model("users", "select user_id, count(kind) as notes from {events} group by 1")
    assert names(suggest(project, tmp_path)) == []
