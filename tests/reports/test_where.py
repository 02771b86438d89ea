import json

import pytest

from ropagate.errors import UnusableInput
from ropagate.reports.left_behind import with_history
from ropagate.reports.where.data import where_category, where_held
from ropagate.reports.where.text import category_text, held_text
from tests.projects import ropagate
from tests.reports.records import decision, key_of, ledger_of, shop
from tests.reports.subject.warehouse import located, statuses_of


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
    earlier = located(shop().model("old_list", sql).model("old_plans", "select plan from {people}"))
    project = (
        shop()
        .model("history", sql, kind="snapshot")
        .model("log", sql, config={"materialized": "incremental"})
        .model("failing", sql, kind="test", config={"store_failures": True})
        .model("window", sql, config={"materialized": "view"})
    )
    answer = where_category(statuses_of(project, earlier), "email")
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


def test_a_column_that_was_dropped_from_a_lasting_table_is_listed_while_the_catalog_has_it():
    project = shop().model("log", "select id from {people}", config={"materialized": "incremental"})
    project.model("fresh", "select id from {people}").listed("fresh", ["id", "email"])
    statuses = statuses_of(project.listed("log", ["id", "email", "plan", "contact", "dbt_is_deleted"]))
    answer = where_category(statuses, "email")
    assert "fresh" not in by_name(answer)
    assert [(each["name"], each["form"], each["dropped"]) for each in by_name(answer)["log"]["columns"]] == [
        ("email", "assumed", True),
        ("contact", "assumed", True),
    ]
    assert "dropped from the model, and still in the table" in category_text(answer)
    assert "email" in [each["id"] for each in where_held(statuses, "log")["categories"]]


@pytest.mark.parametrize(("catalog", "held"), [(None, ["note"]), (["id", "note"], ["note"]), (["id"], [])])
def test_an_earlier_build_knows_what_a_dropped_column_held(catalog, held):
    earlier = located(shop().model("history", "select id, diagnosis as note from {people}", kind="snapshot"))
    project = shop().model("history", "select id from {people}", kind="snapshot")
    statuses = statuses_of(project.listed("history", catalog) if catalog else project, earlier)
    holds = where_held(statuses, "history")["tables"][0]["holds"]
    assert [(each["column"], each["category"]) for each in holds] == [(name, "health") for name in held]


@pytest.mark.parametrize(
    ("kind", "note", "held"),
    [("snapshot", {}, True), ("model", {}, False), ("snapshot", {"gdpr_anonymised": "Wiped"}, False)],
)
def test_a_blanked_column_of_a_lasting_table_is_listed_until_it_is_claimed_clean(kind, note, held):
    earlier = located(shop().model("history", "select id, diagnosis as note from {people}", kind=kind))
    project = shop().model("history", "select id, null as note from {people}", kind=kind, columns={"note": note})
    for before in (earlier, with_history(earlier, located(project))):
        assert ("history" in by_name(where_category(statuses_of(project, before), "health"))) is held


def test_a_mark_that_is_taken_back_leaves_nothing_in_old_rows():
    def project(mark):
        return shop().source("notes", {"body": mark}).model("history", "select body from {notes}", kind="snapshot")

    assert "history" not in by_name(where_category(statuses_of(project(None), located(project("health"))), "health"))


def test_a_model_that_moves_leaves_its_old_table_and_another_target_leaves_none():
    def left(project):
        tables = where_category(statuses_of(project, located(shop())), "email")["tables"]
        return [table["relation"] for table in tables if table["outlives_rebuild"] == "left_behind"]

    moved, elsewhere = shop(), shop()
    moved.nodes["audience"] |= {"schema": "crm", "relation_name": "warehouse.crm.audience"}
    for name in ("audience", "diabetics", "plans"):
        elsewhere.nodes[name] |= {"schema": "dev", "relation_name": f"warehouse.dev.{name}"}
    assert (left(moved), left(elsewhere)) == (["warehouse.analytics.audience"], [])
    elsewhere.nodes["audience"]["config"]["schema"] = "dev"
    assert left(elsewhere) == ["warehouse.analytics.audience"]


def test_a_table_left_behind_has_a_breach_view_and_can_be_the_last_to_hold_a_category():
    earlier = shop().source("cards", {"number": "loyalty_card"}).model("old", "select number from {cards}")
    statuses = statuses_of(shop(), located(earlier))
    assert list(by_name(where_category(statuses, "loyalty card"))) == ["old"]
    assert "old: table left behind as warehouse.analytics.old" in held_text(where_held(statuses, "old"))


def test_a_table_says_which_lasting_tables_refill_it():
    project = (
        shop()
        .model("list", "select 1", kind="seed", columns={"email": "email"})
        .model("history", "select id, email from {people}", kind="snapshot")
        .model("step", "select email from {history}", config={"materialized": "ephemeral"})
        .model("latest", "select email from {step}")
        .model("invited", "select email from {list}")
        .model("flagged", "select p.email from {people} as p join {history} as h on p.id = h.id")
    )
    tables = by_name(where_category(statuses_of(project), "email"))
    assert {name: (each["outlives_rebuild"], each["refilled_from"]) for name, each in tables.items()} == {
        "audience": (None, []),
        "flagged": (None, []),
        "history": ("snapshot", []),
        "invited": ("refilled", ["list"]),
        "latest": ("refilled", ["history"]),
        "list": ("seed", []),
        "raw.people": (None, []),
    }


def test_a_table_with_only_a_persons_key_is_listed_with_that_key():
    project = shop().source("visits", {"person_id": None, "page": None})
    project.model("visit_log", "select * from {visits}", config={"materialized": "incremental"})
    statuses = statuses_of(project)
    answer = where_category(statuses, "email")
    log = next(table for table in answer["linked_tables"] if table["name"] == "visit_log")
    assert ([way["name"] for way in log["find_person_by"]], log["outlives_rebuild"]) == (["person_id"], "incremental")
    assert "visit_log: an incremental table keeps old rows" in category_text(answer)
    assert "linked to a person by person_id" in held_text(where_held(statuses, "visit_log"))


def test_every_repeated_category_is_answered(tmp_path):
    target = shop().write(tmp_path)
    answer = json.loads(
        ropagate("where", target, "--category", "email", "--category", "health", "--format", "json").stdout
    )
    assert [each["id"] for each in answer["categories"]] == ["email", "health"]
    assert list(by_name(answer)) == ["audience", "diabetics", "raw.people"]
    assert ropagate("where", target, "--table", "audience", "--table", "plans").exit_code == 2
