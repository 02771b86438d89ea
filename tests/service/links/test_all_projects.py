"""The routes about all projects at once."""

from itertools import pairwise
from unittest.mock import patch

import duckdb
import pytest

from ropagate.service.queries import overview
from tests.service.driver import POLICY, day
from tests.service.links.company import ADVERTISER, Named, finance, impostor, pharmacy

WITH_NAME = "id, email, full_name"


def tables(answer):
    return {(each["project"], each["name"]) for each in answer["tables"]}


def edges(drawn):
    names = {node["id"]: f"{node['project']} {node['name']}" for node in drawn["nodes"]}
    return [(names[edge["source"]], names[edge["target"]]) for edge in drawn["edges"]]


def lines(company, **query):
    return {each["project"]: each for each in company.office.get("/api/overview", **query)["items"]}


def test_where_and_the_record_cover_the_projects_that_there_were_on_the_date(company):
    company.merge(pharmacy(WITH_NAME), commit_time=day(10))
    company.finance.push(finance())

    def names(**query):
        return tables(company.office.get("/api/where", category="name", **query))

    def activities(**query):
        return [each["project"] for each in company.office.get("/api/record", **query)["activities"]]

    assert names() - names(as_of=day(9)) == {("pharmacy", "customers"), ("growth", "audience")}
    assert (activities(), activities(as_of=day(0))) == (["growth", "pharmacy"], ["pharmacy"])
    assert ADVERTISER in str(company.office.get("/api/where", table="pharmacy: customers")["recipients"])


@pytest.mark.parametrize(
    ("path", "query", "status"),
    [
        ("record", {"format": "pack"}, 422),
        ("record", {"as_of": day(-1)}, 404),
        ("map", {"as_of": "2999-01-01"}, 422),
        ("where", {}, 422),
        ("where", {"table": "nothing"}, 422),
        ("exports/nothing", {}, 404),
    ],
)
def test_a_question_without_an_answer_says_why(company, path, query, status):
    reply = company.office.fetch(f"/api/{path}", **query)

    assert (reply.status, bool(reply.json()["error"]["remedy"])) == (status, True)


def test_answers_say_that_a_project_has_still_to_follow(company):
    def told():
        gaps = [each["field"] for each in company.office.get("/api/record")["gaps"]]
        behind = company.office.get("/api/where", category="email")["behind"]
        return "upstream" in gaps, behind, lines(company)["growth"]["is_behind"]

    company.pharmacy.main(pharmacy(WITH_NAME), commit_time=day(10))
    assert told() == (True, ["growth"], True)
    company.office.follow()
    assert told() == (False, [], False)


def test_the_map_draws_a_shared_table_once_and_leads_back_to_the_first_project(company):
    company.merge(finance())

    drawn = company.office.get("/api/map", table="spend")

    route = ["pharmacy raw.people", "pharmacy customers", "growth audience", "finance spend"]
    assert [f"{each['project']} {each['name']}" for each in drawn["nodes"]] == route
    assert sorted(edges(drawn)) == sorted(pairwise(route))
    assert (drawn["matching_tables"], company.office.get("/api/map")["matching_tables"]) == (1, 5)


def test_the_map_draws_a_cycle(company):
    project = pharmacy(None).reads("growth.audience", ["id", "email"])
    company.merge(project.model("customers", "select id, email from {people} union all select * from {audience}"))

    there, back = ("pharmacy customers", "growth audience"), ("growth audience", "pharmacy customers")
    assert {there, back} <= set(edges(company.office.get("/api/map")))


def test_the_overview_follows_questions_gaps_and_due_dates(company):
    company.merge(Named("hr").source("staff", {"email": "email"}))
    company.finance.push(finance())
    pull = company.pharmacy.push(pharmacy(WITH_NAME).model("care", "select diagnosis from {people}"))
    before = lines(company)

    assert before["finance"]["standing"] is None
    assert [before[name]["open_questions"] for name in ("pharmacy", "growth")] == [2, 0]
    assert (before["growth"]["standing"]["reads"], before["growth"]["standing"]["due"]) == (["pharmacy"], [])
    assert [before[name]["standing"]["open_items"] for name in ("hr", "growth")] == [1, 0]
    assert before["hr"]["standing"]["gaps"] > before["growth"]["standing"]["gaps"]

    company.pharmacy.approve(pull, questions=[pull["questions"][0]["id"]])
    company.merge(impostor())
    company.office.travel(days=400)
    after = lines(company)

    assert (after["pharmacy"]["open_questions"], after["growth"]["standing"]["due"]) == (1, ["marketing"])
    assert "impostor" in after["growth"]["standing"]["ambiguous"][0]


def test_a_page_of_the_overview_ends_before_it_takes_too_long_and_is_quick_the_next_time(company):
    with patch.object(overview, "_MOST_TABLES_READ", 1):
        first = company.office.get("/api/overview")
        second = company.office.get("/api/overview", cursor=first["next_cursor"])
        assert [[each["project"] for each in page["items"]] for page in (first, second)] == [["growth"], ["pharmacy"]]
        with patch.object(overview, "inventory_of", side_effect=AssertionError):
            assert list(lines(company).values()) == first["items"] + second["items"]


def test_one_script_follows_a_persons_keys_into_a_project_that_has_no_identifier(empty):
    above = pharmacy("id as ref, md5(email || 'x') as token")
    below = Named("growth").reads("pharmacy.customers", ["ref", "token"]).policy(POLICY)
    for name, column in (("by_key", "ref"), ("by_hash", "token")):
        below.model(name, f"select {column} from {{customers}}", config={"materialized": "incremental"})
    for project in (below, above, Named("hr").source("staff", {"phone": "phone"})):
        empty.merge(project)
    db = duckdb.connect()
    db.execute("attach ':memory:' as warehouse; use warehouse; create schema raw; create schema pharmacy")
    db.execute("create schema growth")
    rows = "(1, 'ann@example.com', 'Ann', 'flu'), (2, 'bob@example.com', 'Bob', 'flu')"
    db.execute(f"create table raw.people as from (values {rows}) as t(id, email, full_name, diagnosis)")
    for node in (each for project in (above, below) for each in project.nodes.values() if "compiled_code" in each):
        db.execute(f"create table {node['relation_name']} as {node['compiled_code']}")

    linked, alone = empty.office.post("/api/subject-scripts", kind="erase", by=["email=ann@example.com"]).json()[
        "scripts"
    ]

    assert (list(linked["builds"]), db.execute(linked["script"]).fetchall()) == (["growth", "pharmacy"], [])
    assert db.execute("from growth.by_key").fetchall() == [(2,)]
    assert db.execute("from growth.by_hash").fetchall() == db.execute("select md5('bob@example.comx')").fetchall()
    assert (alone["script"], "phone" in alone["problem"]["remedy"]) == (None, True)
    assert not any(b"ann@" in empty.ports.bucket.get(key) for key in empty.office.objects())
