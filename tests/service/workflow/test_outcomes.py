"""What a decision covers, for how long, and what follows when it is taken back."""

import pytest

from tests.service.driver import POLICY, day, shop

WARN = POLICY + "gate: {mode: warn}"
RULED = POLICY + "rules: {no-health: {categories: [health], select: [care]}}"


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


def test_nothing_lifts_a_forbidden_change_and_on_main_it_blocks_nobody_else(empty):
    first = empty.main(shop(policy=RULED))
    pull = empty.push(shop("care", "mailing", policy=RULED))
    empty.act(pull, "overrides", reason="Hurry.")
    assert (pull["status"], empty.status(pull)) == ("forbidden", "forbidden")
    empty.approve(pull)
    assert empty.get("builds")["items"][0]["status"] == "forbidden"
    empty.messages()
    for _ in range(2):
        assert empty.main(shop("care", policy=RULED))["status"] == "forbidden"
    assert [(each["type"], each["status"]) for each in empty.messages()] == [("baseline.held", "forbidden")]
    assert empty.baseline() == first["build"]
    assert empty.push(shop("care", "plans", policy=RULED), "other")["status"] == "passed"
    assert empty.main(shop("plans", policy=RULED))["is_baseline"]


def test_a_rule_judges_old_branches_at_once_and_until_its_removal_is_reviewed(service):
    service.main(shop(policy=RULED), commit_time=day(1))
    assert service.push(shop("care"), merge_base="aaaaaaa1")["status"] == "forbidden"
    removal = service.main(shop(policy=POLICY + "review_every: 30"), commit_time=day(2))
    for merge_base in ("aaaaaaa1", None):
        assert service.push(shop("care"), merge_base=merge_base)["status"] == "forbidden"
    service.approve(removal)
    assert service.push(shop("care"))["status"] == "review_required"


def test_an_approval_covers_a_narrower_use_and_not_a_wider_one(service):
    def mailing(materialized):
        return shop().model("mailing", "select email from {people}", config={"materialized": materialized})

    table = service.push(mailing("table"))
    service.approve(table)
    assert service.push(mailing("view"), "narrower")["status"] == "passed"
    wider = service.push(mailing("table").exposure("ads", "mailing"), "wider")
    assert fingerprint_of(wider, "mailing") in [
        each["change"]["fingerprint"] for each in service.review(wider)["changes"]
    ]
    assert service.main(mailing("view"), commit_time=day(1))["is_baseline"]
    service.main(shop(), commit_time=day(2))
    assert service.push(mailing("table"))["status"] == "review_required"


def test_a_rejected_live_exposure_stays_in_sight_until_that_exposure_goes(empty):
    empty.main(shop("mailing").exposure("mailer", "mailing"))
    merge = empty.main(shop("mailing").exposure("mailer", "mailing").exposure("ads", "mailing"))
    empty.approve(merge)
    empty.revoke(merge)
    empty.reject(merge)
    empty.main(shop("mailing").exposure("ads", "mailing"))
    assert empty.get("")["live_rejected_reviews"] == [merge["review_id"]]
    empty.main(shop("mailing"))
    assert empty.get("")["live_rejected_reviews"] == []


def test_a_revoked_live_flow_does_not_fall_back_on_a_standing_approval_that_was_spent_on_it(service):
    first = service.main(with_offers(), commit_time=day(1))
    service.approve(first, standing=True)
    service.main(shop(), commit_time=day(2))
    pull = service.push(shop("mailing"))
    service.approve(pull, standing=True)
    service.main(with_offers(), commit_time=day(3))
    service.revoke(pull)
    assert (flow_status(service, "offers"), len(service.get("reviews", live=True)["items"])) == ("pending", 1)


def test_revoking_a_spent_approval_names_the_standing_one_under_which_the_flow_came_back(service):
    first = service.main(with_offers(), commit_time=day(1))
    service.approve(first)
    second = service.main(shop("mailing"), commit_time=day(2))
    service.approve(second, standing=True)
    service.main(with_offers(), commit_time=day(3))
    (decision,) = service.revoke(first)["decisions"]
    assert (decision["review_id"], flow_status(service, "offers")) == (second["review_id"], "approved")
    service.revoke(second)
    assert flow_status(service, "offers") == "pending"
