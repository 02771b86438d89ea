"""The first review, the regular ones, standing approvals that end, answers, and the auditor's pack."""

import pytest

from ropagate.reports.pack import check_pack
from ropagate.service.queries.projects import find_project
from ropagate.service.store.audit import verify_export
from tests.page.reviewer import NO_HEALTH, office
from tests.projects import PEOPLE
from tests.service.driver import POLICY, shop

ALL = ("mailing", "greeting", "care")


def existing(service, activities=()):
    reply = service.post("existing-reviews", activities=activities)
    assert reply.status == 200, reply.data
    review = reply.json()["review"]
    return review and review | {"review_id": review["id"]}


def inbox(service):
    return [each | {"review_id": each["id"]} for each in service.get("reviews", status="pending")["items"]]


def due(service, activity="marketing"):
    return next(each for each in service.get("due")["activities"] if each["activity"] == activity)


def sweep_on(service, days):
    service.travel(days=days)
    service.sweep()
    return [each for each in service.messages() if each["type"] == "review.requested"]


def copies(*names):
    project = shop()
    for name in names:
        project.model(name, f"select email as {name} from {{people}}")
    return project


def test_existing_flows_are_asked_once_riskiest_first_and_block_nothing(empty):
    empty.main(office(*ALL))
    review = existing(empty)
    assert [each["is_special"] for each in review["questions"]] == [True, True, False, False, False]
    assert (review["kind"], review["blocking"], review["is_live"]) == ("existing", False, False)
    assert (existing(empty)["id"], empty.tasks()) == (review["id"], [review["id"]])
    assert empty.push(office(*ALL))["status"] == "passed"
    assert empty.main(office(*ALL))["is_baseline"]
    empty.approve(review, questions=[review["questions"][0]["id"]])
    assert (empty.get("due")["progress"]["reviewed"], existing(empty)["id"]) == (1, review["id"])
    empty.approve(review)
    progress = empty.get("record")["progress"]
    assert (progress["reviewed"], progress["flows"], existing(empty)) == (6, 6, None)
    assert due(empty, "mailing")["reviewer"] == "officer@example.com"
    empty.revoke(review)
    assert (empty.get("due")["progress"]["reviewed"], len(inbox(empty))) == (0, 1)


def test_one_activity_is_asked_alone_until_the_whole_project_is(empty):
    empty.main(office(*ALL))
    part = existing(empty, activities=["care"])
    assert [each["activities"] for each in part["questions"]] == [["care"]]
    assert "Did you mean 'care'" in empty.post("existing-reviews", activities=["cares"]).json()["error"]["remedy"]
    assert empty.post("existing-reviews", role="viewer", activities=[]).status == 403
    whole = existing(empty)
    assert ([each["id"] for each in inbox(empty)], empty.review(part)["superseded_by"]) == ([whole["id"]], whole["id"])


@pytest.mark.parametrize("is_swept", [False, True])
def test_a_review_of_existing_flows_cannot_approve_what_was_rejected_since(empty, is_swept):
    empty.main(shop().model("mailing", "select md5(email) as e from {people}"))
    review = existing(empty)
    empty.reject(empty.main(shop().model("mailing", "select email as e from {people}")))
    if is_swept:
        empty.sweep()
    remedy = empty.approve(review, expect=409)["error"]["remedy"]
    (fresh,) = inbox(empty)
    assert fresh["id"] in remedy
    empty.approve(fresh)
    assert [each["status"] for each in empty.get("flows", table="mailing")["items"]] == ["rejected"]


def test_the_first_review_takes_the_answers_and_an_approval_keeps_them(empty):
    empty.main(shop(policy=POLICY.replace("    retention_days: 365\n", "")))
    empty.post("answers", activity="marketing", category="email", obligations={"retention": 30}, reason="Schedule.")
    review = existing(empty)
    assert [each["missing"] for each in review["changes"] if each["change"]["categories"] == ["email"]] == [[]]
    empty.approve(review, obligations={"retention": 90})
    days = {
        each["category"]: each["bindings"][0]["obligations"]["retention_days"] for each in empty.get("flows")["items"]
    }
    assert days == {"email": 30, "name": 90, "health": 90}


def test_an_approval_that_a_lower_ceiling_undoes_can_be_given_again(empty):
    empty.main(shop())
    empty.approve(existing(empty))
    empty.main(shop(policy=POLICY + "categories: {email: {max_retention_days: 30}}"))
    again = existing(empty)
    assert [each["status"] for each in again["changes"]] == ["pending"]
    empty.travel(days=100)
    reviewed_at = due(empty)["reviewed_at"]
    empty.approve(again, obligations={"retention": 30})
    assert (existing(empty), due(empty)["reviewed_at"]) == (None, reviewed_at)


def test_linked_tables_count_in_the_progress_and_have_open_items(empty):
    project = shop(policy=POLICY.replace("    retention_days: 365\n", ""))
    empty.main(
        project.source("people", {"customer_id": "person_id", "email": "email"})
        .source("orders", {"customer_id": None, "total": None})
        .model("scores", "select 1 as one")
    )
    assert ["source.shop.raw.orders" in each["tables"] for each in empty.get("open-items")["items"]].count(True) == 1
    assert any("linked tables" in gap["message"] for gap in empty.get("record")["activities"][0]["gaps"])
    review = existing(empty)
    flows = [each["change"]["fingerprint"] for each in review["changes"] if "orders" not in each["change"]["table"]]
    empty.approve(review, changes=flows, obligations={"retention": 30})
    assert "2 of 2 flows reviewed, and 0 of 1 linked table" in empty.fetch("record", format="text").data.decode()
    empty.approve(review, obligations={"retention": 30})
    assert "all reviewed" in empty.fetch("record", format="text").data.decode()
    assert empty.get("open-items")["items"] == []


def test_an_activity_that_falls_due_gives_one_task_with_what_changed_and_blocks_nothing(service):
    service.approve(existing(service))
    service.approve(service.main(shop("mailing")))
    service.messages()
    assert sweep_on(service, 363) == []
    (task,) = sweep_on(service, 366)
    assert (task["kind"], task["blocking"], "Tables: added mailing." in task["title"]) == ("due", False, True)
    service.approve(service.main(shop("mailing", "care")))
    service.messages()
    assert sweep_on(service, 400) == []
    (listed,) = inbox(service)
    assert (listed["id"], "added care and mailing" in listed["title"]) == (task["review_id"], True)
    assert service.get("record")["activities"][0]["due"]["status"] == "due"
    service.reject(task, expect=422)
    service.approve(task)
    assert (due(service)["status"], due(service)["changes"], inbox(service)) == ("not_due", [], [])
    assert (sweep_on(service, 760), len(sweep_on(service, 766))) == ([], 1)


def test_the_clock_runs_from_an_activitys_first_day_and_approving_a_flow_does_not_stop_it(empty):
    empty.main(shop())
    (task,) = sweep_on(empty, 366)
    later = shop("mailing", policy=POLICY + "  other: {select: [scores], purpose: Other}")
    empty.approve(empty.main(later))
    assert [due(empty, name)["status"] for name in ("marketing", "other")] == ["due", "not_due"]
    empty.approve(existing(empty))
    assert (empty.review(task)["status"], due(empty)["status"]) == ("withdrawn", "not_due")


def test_a_review_that_is_done_early_and_revoked_leaves_the_old_date(service):
    before = due(service)["due_at"]
    service.travel(days=100)
    assert service.post("activity-reviews", activity="marketing", reason="Checked.", renews=["x"]).status == 422
    assert service.post("activity-reviews", activity="marketing", reason="Checked.").status == 200
    (message,) = service.messages()
    assert (message["type"], due(service)["due_at"] > before) == ("review.decided", True)
    service.revoke(message)
    service.sweep()
    assert (due(service)["due_at"], inbox(service)) == (before, [])


def test_a_regular_review_is_refused_if_the_activity_is_no_longer_as_she_saw_it(service):
    def complete(version, **more):
        return service.post("activity-reviews", activity="marketing", reason="Checked.", version=version, **more)

    seen = service.get("due")["versions"]["marketing"]
    service.main(shop("mailing"))
    refused = complete(seen)
    assert (refused.status, due(service)["reviewed_at"]) == (409, None)
    assert "it changed" in refused.json()["error"]["message"]
    assert complete("").status == 409

    seen = service.get("due")["versions"]["marketing"]
    assert [complete(seen, request_id="sent-twice").status for _ in range(2)] == [200, 200]
    assert complete(seen).json()["error"]["code"] == "already_yours"
    assert len(service.get("record")["decisions"]) == 1


def test_the_record_tells_a_regular_review_from_an_approval(service):
    service.approve(existing(service))
    service.travel(days=1)
    service.post("activity-reviews", activity="marketing", reason="Checked.")
    assert [each["is_regular_review"] for each in service.get("record")["decisions"]] == [False, True]


def test_data_that_only_picks_the_rows_is_asked_about_as_implied(empty):
    policy = "activities: {care: {select: [asthma, listed], purpose: Care}}"
    empty.main(
        shop(policy=policy)
        .model("asthma", "select id from {people} where diagnosis = 'a'")
        .model("listed", "select id from {asthma}")
    )
    assert "health data implied by its rows" in existing(empty, ["care"])["questions"][0]["summary"]


def test_a_sweep_with_nothing_new_writes_nothing(service):
    service.sweep()
    version = find_project(service.ports, "shop").version
    sweep_on(service, 10)
    assert find_project(service.ports, "shop").version == version


@pytest.mark.parametrize("is_renewed", [False, True])
def test_a_standing_approval_ends_when_its_activity_falls_due_unless_it_is_renewed(service, is_renewed):
    service.travel(days=100)
    service.approve(service.main(copies("a")), standing=True)
    assert service.main(copies("a", "b"))["is_baseline"]
    (listed,) = service.get("due")["standing_approvals"]
    assert (listed["ends_at"], len(listed["passed"])) == (due(service)["due_at"], 1)
    service.travel(days=364)
    assert service.push(copies("a", "b", "c"))["status"] == "passed"
    service.travel(days=366)
    pull = service.push(copies("a", "b", "c"))
    assert (pull["status"], service.get("due")["standing_approvals"][0]["has_ended"]) == ("review_required", True)
    assert [each["status"] for each in service.get("flows", table="b")["items"]] == ["approved"]
    service.post("activity-reviews", activity="marketing", reason="Checked.", renews=[listed["decision"]] * is_renewed)
    assert (service.status(pull) == "passed", inbox(service) == []) == (is_renewed, is_renewed)
    service.travel(days=732)
    assert service.push(copies("a", "b", "d"), "later")["status"] == "review_required"


def test_a_shorter_period_ends_a_standing_approval_sooner_and_an_unmerged_one_is_listed(service):
    service.approve(service.push(copies("a")), standing=True)
    assert [each["passed"] for each in service.get("record")["standing_approvals"]] == [[]]
    policy = POLICY + "review_every: 10"
    service.main(shop(policy=policy))
    service.travel(days=11)
    assert service.push(copies("b").policy(policy), "other")["status"] == "review_required"
    assert service.push(copies("a").policy(policy))["status"] == "passed"


def test_a_pull_request_that_only_breaks_a_rule_has_a_review_that_can_only_be_rejected(empty):
    empty.main(office("care"))
    ruled = {"out": {"categories": ["article_9"], "recipients": "outside"}}
    empty.main(office("care", rules=ruled))
    breaking = office("care", rules=ruled, care={"recipients": [{"name": "Mailer", "outside": True}]})
    first = empty.push(breaking)
    if empty.review(first)["kind"] == "changes":
        empty.approve(first)
    empty.messages()
    pull = empty.push(breaking)
    review = empty.review(pull)
    assert (pull["status"], review["kind"], review["questions"][0]["status"]) == ("forbidden",) * 3
    assert (empty.push(breaking, "twin")["review_id"], len(inbox(empty))) == (review["id"], 1)
    empty.approve(pull, expect=409)
    empty.act(pull, "overrides", reason="Hurry.", expect=409)
    for branch in ("feature", "twin"):
        empty.push(office("care", rules=ruled), branch)
    assert empty.review(pull)["status"] == "withdrawn"
    empty.reject(empty.push(breaking))
    again = empty.push(breaking)
    assert (again["status"], again["review_id"], inbox(empty)) == ("forbidden", review["id"], [])


def test_an_answer_tells_its_effect_and_is_listed_as_corrected(empty):
    empty.main(shop(policy="activities: {marketing: {select: ['*'], purpose: Offers}}"))

    def answer(**obligations):
        about = {"activity": "marketing", "category": "email", "reason": "Checked."}
        return empty.post("answers", **about, obligations=obligations).json()["effect"]

    effect = answer(legal_basis="legitimate_interests", retention=900)
    assert ([each["field"] for each in effect["opened"]], effect["not_applied"]) == (["balancing_test"], [])
    assert answer(retention=90, purpose="Other")["not_applied"] == ["purpose"]
    (listed,) = empty.get("answers")["items"]
    assert (listed["obligations"]["legal_basis"], listed["obligations"]["retention_days"]) == (
        "legitimate_interests",
        90,
    )


def test_the_pack_verifies_offline_and_the_log_keeps_its_digest(empty):
    empty.main(office(*ALL, rules=NO_HEALTH, mailing={"retention_days": None}))
    empty.post("answers", activity="mailing", category="email", obligations={"retention": 30}, reason="Schedule.")
    empty.approve(existing(empty))
    empty.post("activity-reviews", activity="mailing", reason="Checked.")
    pack = empty.fetch("record", format="pack").data
    logged = empty.audit()[-1]
    checked = check_pack(pack, verify_export, logged["details"]["digest"])
    assert (logged["type"], logged["actor"]) == ("pack.exported", "officer@example.com")
    assert (checked.decisions, checked.head) == (2, logged["previous"])


def test_a_flow_whose_inherited_retention_was_answered_can_be_reviewed(empty):
    people = PEOPLE | {"email": {"gdpr_category": "email", "retention_days": 365}}
    empty.main(shop("mailing", policy=POLICY.replace("    retention_days: 365\n", ""), people=people))
    answer = {"activity": "marketing", "category": "email", "obligations": {"retention_days": 90}, "reason": "Less."}
    assert empty.post("answers", **answer).status == 200
    empty.approve(existing(empty), obligations={"retention_days": 50})
    progress = empty.get("record")["progress"]
    assert (progress["reviewed"], existing(empty)) == (progress["flows"], None)
