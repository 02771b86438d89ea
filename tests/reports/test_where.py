import json

import pytest

from ropagate.errors import UnusableInput
from ropagate.reports.where.data import where_category, where_held
from ropagate.reports.where.text import category_text, held_text
from tests.reports.records import analysis_of, decision, key_of, ledger_of, shop


def by_name(answer):
    return {table["name"]: table for table in answer["tables"]}


@pytest.fixture(scope="module")
def ledger():
    return ledger_of(shop(), decisions=[decision("approved", key_of("audience", "email"))])


def test_a_category_is_listed_with_types_row_counts_and_the_way_to_find_a_person():
    project = shop().listed("audience", {"email": "varchar", "email_hash": "char(32)", "plan": "text"})
    count = {"id": "row_count", "label": "Row Count", "value": 1200, "include": True}
    project.catalog["model.shop.audience"]["stats"] = {"row_count": count}
    answer = where_category(ledger_of(project), "email")
    audience = by_name(answer)["audience"]
    assert list(by_name(answer)) == ["audience", "raw.people"]
    assert audience["columns"] == [
        {"name": "email", "type": "varchar", "form": "raw"},
        {"name": "email_hash", "type": "char(32)", "form": "pseudonymised"},
    ]
    assert [column["name"] for column in audience["find_person_by"]] == ["email", "email_hash"]
    assert (audience["row_count"], audience["retention_days"]) == (1200, [730])
    assert "audience: table, 1,200 rows" in category_text(answer)


def test_the_surest_way_to_find_a_person_comes_first():
    sql = "select left(full_name, 1) as initial, email, 'v' as dbt_scd_id from {people}"
    project = shop().model("history", sql, kind="snapshot", config={"unique_key": "dbt_scd_id"})
    ways = by_name(where_category(ledger_of(project), "email"))["history"]["find_person_by"]
    assert ways[0]["name"] == "email"
    assert "dbt_scd_id" not in [way["name"] for way in ways]


def test_a_table_that_is_only_shaped_by_the_category_is_listed(ledger):
    diabetics = by_name(where_category(ledger, "health"))["diabetics"]
    assert (diabetics["columns"], diabetics["shaped"]) == ([], True)


def test_copies_that_outlive_a_rebuild_say_why():
    sql = "select email from {people}"
    gone = analysis_of(shop().model("old_list", sql).model("old_plans", "select plan from {people}")).tables
    project = (
        shop()
        .model("history", sql, kind="snapshot")
        .model("log", sql, config={"materialized": "incremental"})
        .model("failing", sql, kind="test", config={"store_failures": True})
        .model("window", sql, config={"materialized": "view"})
    )
    answer = where_category(ledger_of(project), "email", [gone["model.shop.old_list"], gone["model.shop.old_plans"]])
    assert {name: table["outlives_rebuild"] for name, table in by_name(answer).items()} == {
        "audience": None,
        "window": None,
        "raw.people": None,
        "history": "snapshot",
        "log": "incremental",
        "failing": "stored_failures",
        "old_list": "left_behind",
    }
    assert "old_list: its model was renamed or deleted" in category_text(answer)


@pytest.mark.parametrize("name", ["email", "E-Mail", "e-mail addresses", " EMAIL_ADDRESS "])
def test_a_category_is_found_however_it_is_spelled(ledger, name):
    assert where_category(ledger, name)["category"]["id"] == "email"


def test_a_known_category_that_nothing_holds_is_an_answer_and_a_typo_is_not(ledger):
    assert category_text(where_category(ledger, "phone")).startswith("No table is known to hold phone numbers.")
    with pytest.raises(UnusableInput, match=r"Did you mean email\?.*holds: email, health, name"):
        where_category(ledger, "emial")


def test_an_exposure_holds_what_its_tables_hold_and_names_who_approved_it(ledger):
    answer = where_held(ledger, "mailer")
    assert [(held["column"], held["review"]) for held in answer["tables"][0]["holds"]] == [
        ("email", "approved"),
        ("email_hash", "not_reviewed"),
    ]
    assert answer["data_subjects"] == ["subscribers"]
    assert "approved by dpo@example.org on 2026-03-31: Covered by the sign-up form" in held_text(answer)


def test_answers_are_plain_json(ledger):
    for answer in (where_held(ledger, "mailer"), where_category(ledger, "health")):
        assert json.loads(json.dumps(answer)) == answer


@pytest.mark.parametrize("name", ["source.shop.raw.people", "raw.people", "people", '"WAREHOUSE"."RAW"."PEOPLE"'])
def test_a_table_is_found_by_any_of_its_names(ledger, name):
    assert where_held(ledger, name)["unique_id"] == "source.shop.raw.people"


def test_a_name_that_two_things_share_is_not_guessed():
    with pytest.raises(UnusableInput, match=r"exposure\.shop\.audience, model\.shop\.audience"):
        where_held(ledger_of(shop().exposure("audience", "plans")), "audience")


def test_an_unknown_table_gets_a_suggestion(ledger):
    with pytest.raises(UnusableInput, match=r"Did you mean audience\?"):
        where_held(ledger, "audiance")


def test_a_table_without_marked_data_says_so(ledger):
    assert held_text(where_held(ledger, "plans")).startswith("plans holds no marked personal data.")


def test_a_claim_of_anonymity_is_part_of_the_answer():
    claim = {"hashed": {"gdpr_anonymised": "The key is destroyed"}}
    ledger = ledger_of(shop().model("stats", "select md5(email) as hashed from {people}", columns=claim))
    assert "stats.hashed: The key is destroyed" in held_text(where_held(ledger, "stats"))
    assert "stats.hashed: The key is destroyed" in category_text(where_category(ledger, "email"))


def test_a_blind_spot_upstream_is_part_of_the_answer():
    ledger = ledger_of(shop().model("opaque", "select ((( from {audience}").model("after", "select * from {opaque}"))
    assert [spot["table"] for spot in where_held(ledger, "after")["blind_spots"]] == ["opaque"]
    assert where_held(ledger, "audience")["blind_spots"] == []
    assert "opaque: Its code could not be read." in category_text(where_category(ledger, "email"))
