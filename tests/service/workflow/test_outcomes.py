"""What a decision covers, for how long, and what follows when it is taken back."""

from dataclasses import replace

import pytest

from ropagate.review.changes import Action
from ropagate.service.ingest import analyse
from tests.service.driver import POLICY, day, shop

WARN = POLICY + "gate: {mode: warn}"


def with_offers(*models):
    return shop(*models).model("offers", "select lower(email) as contact from {people}")


def statuses(view):
    return {each["change"]["table"]: each["status"] for each in view["changes"]}


def flow_status(service, table):
    (flow,) = service.get("flows", table=table)["items"]
    return flow["status"]


def fingerprint_of(view, table):
    return next(each["change"]["fingerprint"] for each in view["changes"] if each["change"]["table"] == table)


def test_switching_to_block_counts_at_once_although_the_baseline_is_held(empty):
    empty.main(shop(policy=WARN))
    earlier = empty.push(shop("care", policy=WARN))
    empty.reject(earlier)
    assert empty.status(earlier) == "passed"
    assert empty.main(shop("mailing"))["status"] == "review_required"
    assert (empty.status(earlier), empty.push(shop("mailing", "care"))["status"]) == ("changes_rejected",) * 2


@pytest.mark.parametrize("later_builds", [0, 2])
def test_a_live_flow_whose_standing_approval_is_revoked_is_asked_about_until_it_goes(service, later_builds):
    pull = service.push(shop("mailing"))
    service.approve(pull, standing=True)
    for number in range(1 + later_builds):
        service.main(with_offers(), commit_time=day(1 + number))
    service.revoke(pull)
    service.main(with_offers(), commit_time=day(5))
    (live,) = service.get("reviews", live=True)["items"]
    review = service.review({"review_id": live["id"]})
    assert (review["status"], statuses(review), review["stops_builds"]) == ("pending", {"offers": "pending"}, False)
    assert (review["questions"][0]["is_live"], flow_status(service, "offers")) == (True, "pending")
    service.main(shop(), commit_time=day(6))
    assert service.review({"review_id": live["id"]})["status"] == "withdrawn"


def test_a_live_flow_that_is_rejected_alarms_and_stays_in_sight_until_it_goes(service):
    merge = service.main(shop("mailing"), commit_time=day(1))
    service.approve(merge)
    service.revoke(merge)
    service.messages()
    review = service.reject(merge)
    assert (review["is_live"], review["stops_builds"]) == (True, False)
    assert service.news() == ["review.decided", "baseline.held"]
    service.main(shop("mailing", "plans"), commit_time=day(2))
    assert (service.get("")["live_rejected_reviews"], service.news()) == ([merge["review_id"]], [])
    service.main(shop(), commit_time=day(3))
    assert service.get("")["live_rejected_reviews"] == []
    assert service.push(shop("mailing"))["status"] == "changes_rejected"


def test_a_new_approval_of_a_live_flow_follows_its_earlier_renaming(service):
    merge = service.main(shop("mailing"), commit_time=day(1))
    service.approve(merge)
    service.main(shop().model("renamed", "select email from {people}"), commit_time=day(2))
    service.revoke(merge)
    assert flow_status(service, "renamed") == "pending"
    service.approve(merge)
    assert flow_status(service, "renamed") == "approved"


def test_a_standing_approval_covers_neither_unticked_changes_nor_a_revoked_rejection(service):
    pull = service.push(with_offers("mailing"))
    other = service.push(shop().model("surveys", "select email from {people}"), "other")
    service.reject(other)
    review = service.approve(pull, changes=[fingerprint_of(pull, "mailing")], standing=True)
    assert statuses(review) == {"mailing": "approved", "offers": "pending"}
    assert (service.revoke(other)["status"], service.status(other)) == ("pending", "review_required")


def test_a_pass_under_a_standing_approval_names_it(service):
    pull = service.push(shop("mailing"))
    service.approve(pull, standing=True)
    later = service.push(with_offers(), "later")
    (decision,) = later["decisions"]
    assert (decision["is_standing"], decision["review_url"]) == (True, pull["review_url"])
    assert (later["changes"][0]["is_standing"], service.review(pull)["decisions"][0]["is_standing"]) == (True, False)


def test_a_standing_approval_with_many_scopes_fits_in_the_audit_log(empty):
    terms = "purpose: " + "Long words. " * 300 + ", legal_basis: consent, retention_days: 1, transfer: none"
    policy = "activities:\n" + "".join(f"  a{number}: {{select: [mailing], {terms}}}\n" for number in range(130))
    empty.main(shop("greeting", policy=policy))
    empty.approve(empty.push(shop("greeting", "mailing", policy=policy)), standing=True)
    assert empty.audit()[-1]["details"]["standing_count"] == 130


def test_an_approval_lapses_unless_its_change_was_merged_in_time(empty):
    policy = POLICY + "gate: {decision_days: 30}"
    empty.main(shop(policy=policy), commit_time=day(0))
    idle, merged = (empty.push(shop(name, policy=policy), name) for name in ("mailing", "greeting"))
    assert empty.approve(idle, standing=True)["decisions"][0]["lapses_at"]
    empty.approve(merged)
    held = empty.main(shop("greeting", "care", policy=policy), commit_time=day(1))
    empty.travel(days=31)
    empty.messages()
    assert (empty.status(idle), statuses(empty.review(idle))) == ("review_required", {"mailing": "approved"})
    again = empty.push(shop("greeting", "care", "mailing", policy=policy), "mailing")
    assert empty.tasks() == [again["review_id"]] != [idle["review_id"]]
    empty.approve(held)
    assert (empty.baseline(), empty.approve(again)["status"], empty.status(again)) == (
        held["build"],
        "approved",
        "passed",
    )


@pytest.fixture
def care_is_forbidden(monkeypatch):
    compare = analyse.compare

    def with_breach(*arguments, **options):
        comparison = compare(*arguments, **options)
        breaches = [
            replace(each, action=Action.FORBID, fingerprint="f" * 64, parts=None)
            for each in comparison.changes
            if each.table == "care" and each.action is Action.REVIEW
        ]
        return replace(comparison, changes=(*breaches, *comparison.changes))

    monkeypatch.setattr(analyse, "compare", with_breach)


@pytest.mark.usefixtures("care_is_forbidden")
def test_nothing_lifts_a_forbidden_change_and_on_main_it_blocks_nobody_else(service):
    pull = service.push(shop("care"))
    service.act(pull, "overrides", reason="Hurry.")
    assert (pull["status"], service.status(pull)) == ("forbidden", "forbidden")
    service.approve(pull)
    assert service.get("builds")["items"][0]["status"] == "forbidden"
    service.messages()
    for number in (1, 2):
        assert service.main(shop("care"), commit_time=day(number))["status"] == "forbidden"
    assert [(each["type"], each["status"]) for each in service.messages()] == [("baseline.held", "forbidden")]
    assert (service.baseline(), service.push(shop("care", "plans"), "other")["status"]) == ("first", "passed")
    assert service.main(shop("plans"), commit_time=day(3))["is_baseline"]
