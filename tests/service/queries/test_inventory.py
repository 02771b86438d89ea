import io
from datetime import UTC, datetime

import openpyxl
import pytest

from tests.service.driver import OBLIGATIONS, day, shop


def statuses(service, **query):
    flows = service.get("flows", **query)["items"]
    return {flow["table"]: flow["status"] for flow in flows if flow["table"] != "raw.people"}


def now():
    return datetime.now(UTC).isoformat()


def test_the_newest_build_is_shown_with_undecided_and_rejected_flows_labelled(empty):
    empty.main(shop("mailing"))
    empty.reject(empty.push(shop("mailing", "care")))
    merge = empty.main(shop("mailing", "care", "greeting"))
    assert statuses(empty) == {"mailing": "not_reviewed", "care": "rejected", "greeting": "pending"}
    assert statuses(empty, status="pending") == {"greeting": "pending"}
    empty.approve(merge)
    empty.main(shop("mailing", "greeting"))
    empty.main(shop("mailing", "greeting", "plans"))
    assert statuses(empty) == {"mailing": "not_reviewed", "greeting": "approved"}


def test_a_decision_on_an_abandoned_branch_leaves_no_trace(empty):
    def initials(length):
        return shop().model("initials", f"select left(full_name, {length}) as short from {{people}}")

    empty.main(initials(1))
    empty.reject(empty.push(initials(40)))
    assert statuses(empty) == {"initials": "not_reviewed"}


def test_a_flow_under_a_standing_approval_stays_labelled_approved(service):
    service.approve(service.push(shop("mailing")), standing=True)
    for number in (1, 2):
        service.main(shop().model("offers", "select email from {people}"), commit_time=day(number))
    assert statuses(service) == {"offers": "approved"}


def test_the_past_is_answered_from_the_build_and_the_decisions_of_then(service):
    before = now()
    merge = service.main(shop("mailing"))
    undecided = now()
    service.approve(merge)
    approved = now()
    service.revoke(merge)
    service.main(shop())
    assert [statuses(service, as_of=moment) for moment in (before, undecided, approved, now())] == [
        {},
        {"mailing": "pending"},
        {"mailing": "approved"},
        {},
    ]
    assert service.get("where", table="mailing", as_of=approved)["decisions"][0]["reviewer"] == "officer@example.com"
    assert b"mailing" in service.fetch("record", as_of=approved).data
    assert b"mailing" not in service.fetch("record", as_of=day(0)[:10]).data
    assert [service.fetch("record", as_of=moment).status for moment in ("2020-01-01", "last week")] == [404, 422]


def test_tables_of_renamed_and_deleted_models_are_left_behind_until_managed_again(empty):
    def left(**query):
        tables = empty.get("where", category="email", **query)["tables"]
        return [table["name"] for table in tables if table["outlives_rebuild"] == "left_behind"]

    empty.main(shop("mailing"), commit_time=day(0))
    empty.main(shop().model("offers", "select email from {people}"), commit_time=day(1))
    empty.main(shop(), commit_time=day(2))
    assert (left(), left(as_of=day(1)), left(as_of=day(0))) == (["mailing", "offers"], ["mailing"], [])
    empty.main(shop("mailing"), commit_time=day(3))
    assert left() == ["offers"]


def test_the_record_downloads_in_every_format(service):
    for name in ("json", "csv", "html"):
        reply = service.fetch("record", format=name)
        assert b"Tell customers about offers" in reply.data
        assert reply.headers["Content-Disposition"] == f'attachment; filename="shop-record.{name}"'
    workbook = openpyxl.load_workbook(io.BytesIO(service.fetch("record", format="xlsx").data))
    assert "Tell customers about offers" in str([list(sheet.values) for sheet in workbook])


def test_the_map_draws_the_way_to_a_match_and_its_exposures(empty):
    project = shop("mailing", "greeting").model("sent", "select email as address from {mailing}")
    empty.main(project.model("sick", "select score from {people} where diagnosis = 'x'").exposure("mailer", "sent"))

    def edges(**search):
        found = empty.get("map", **search)
        names = {node["id"]: node["name"] for node in found["nodes"]}
        return sorted((names[edge["source"]], names[edge["target"]], edge["kind"]) for edge in found["edges"])

    way = [("mailing", "sent", "flow"), ("raw.people", "mailing", "flow"), ("sent", "mailer", "exposure")]
    assert edges(column="ADDRESS") == edges(q="mailer email") == edges(table="mailer") == way
    assert edges(category="health") == [("raw.people", "sick", "rows")]
    assert edges(activity="payroll") == []


def test_one_answer_closes_a_group_of_open_items_and_approves_nothing(empty):
    empty.main(shop("mailing", policy=None))
    before = now()

    def answer(role="reviewer", **body):
        body = {"category": "email", "obligations": OBLIGATIONS, "reason": "Agreed with sales."} | body
        return empty.post("answers", role=role, **body)

    assert [item["category"] for item in empty.get("open-items")["items"]] == ["health", "email", "name"]
    assert [answer("viewer").status, answer(activity="nothing").status, answer(obligations={}).status] == [
        403,
        422,
        422,
    ]
    assert [item["category"] for item in answer().json()["items"]] == ["health", "name"]
    assert {flow["state"] for flow in empty.get("flows", category="email")["items"]} == {"documented"}
    assert {flow["state"] for flow in empty.get("flows", category="email", as_of=before)["items"]} == {"open"}
    assert empty.audit()[-1]["type"] == "open_items.answered"


def chain(name, column="email"):
    project = shop(policy=None).model(name, f"select email as {column} from {{people}}")
    return project.model("sent", f"select {column} as address from {{{name}}}")


@pytest.mark.parametrize("is_held", [False, True])
def test_an_approval_and_its_obligations_follow_renames(empty, is_held):
    empty.main(shop(policy=None), commit_time=day(0))
    empty.approve(empty.main(chain("mailing"), commit_time=day(1)), obligations=OBLIGATIONS)
    for number, names in enumerate([("offers",), ("offers", "contact"), ("mailing",), ("offers", "contact")], 2):
        project = chain(*names)
        if is_held:
            project.model("care", "select id, diagnosis from {people}")
        assert empty.main(project, commit_time=day(number))["is_baseline"] is not is_held
        flows = empty.get("flows", category="email")["items"]
        assert [flow["state"] for flow in flows] == ["open", "reviewed", "reviewed"], names


def test_a_renamed_flows_approval_is_spent_with_it(empty):
    empty.main(shop(policy=None))
    empty.approve(empty.main(chain("mailing")), obligations=OBLIGATIONS)
    for project in (chain("offers"), shop(policy=None)):
        assert empty.main(project)["is_baseline"]
    assert empty.main(chain("offers"))["status"] == "review_required"
    assert {flow["state"] for flow in empty.get("flows", category="email")["items"]} == {"open"}


def test_a_category_that_only_shapes_rows_is_an_open_item_that_can_be_answered(empty):
    policy = "activities: {outreach: {select: [sick]}}"
    empty.main(shop(policy=policy).model("sick", "select score from {people} where diagnosis = 'x'"))

    def problems():
        items = [item for item in empty.get("open-items")["items"] if item["activity"] == "outreach"]
        return [(item["category"], problem["field"]) for item in items for problem in item["problems"]]

    assert ("health", "purpose") in problems()
    body = {"activity": "outreach", "category": "health", "obligations": OBLIGATIONS, "reason": "Agreed."}
    assert empty.post("answers", **body).status == 200
    assert problems() == [("health", "article_9_condition")]
