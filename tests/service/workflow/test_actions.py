from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

from ropagate.service.actions import decide_review
from ropagate.service.errors import Conflict
from ropagate.service.schemas.common import Person
from ropagate.service.schemas.requests import DecisionRequest
from ropagate.service.store import transaction
from tests.service.driver import OBLIGATIONS, day, shop


def copying(name):
    return shop().model(name, "select email from {people}")


def test_who_may_decide(service):
    pull = service.push(shop("mailing"), author="Ann Lee <Ann@Example.com>")
    service.push(shop("mailing"), "twin", author="bob@example.com")
    for author in ("ann@example.com", "bob@example.com"):
        assert "author" in service.approve(pull, who=author, role="admin", expect=403)["error"]["message"]
    service.act(pull, "overrides", who="ann@example.com", reason="Hurry.", expect=403)
    service.approve(pull, role="viewer", expect=403)
    service.approve(pull, reason="  ", expect=400)
    assert service.status(pull) == "review_required"
    assert service.reject(pull, who="ann@example.com")["status"] == "rejected"


def test_an_author_stays_one_after_a_colleague_pushes_on_top(service):
    service.push(shop("mailing"), author="ann@example.com")
    pull = service.push(shop("mailing", "greeting"), author="bob@example.com")
    service.approve(pull, who="ann@example.com", expect=403)


def test_an_approval_needs_complete_obligations_and_may_supply_them(empty):
    empty.main(shop(policy=None))
    pull = empty.push(shop("mailing", policy=None))
    assert "legal_basis" in empty.approve(pull, expect=422)["error"]["message"]
    empty.approve(pull, obligations=OBLIGATIONS | {"retention_days": "soon"}, expect=422)
    review = empty.approve(pull, obligations=OBLIGATIONS | {"retention_days": "2 years"})
    assert review["decisions"][0]["obligations"]["retention_days"] == 730


def test_a_viewer_can_comment_and_that_decides_nothing(service):
    pull = service.push(shop("mailing"))
    review = service.act(pull, "comments", who="dpo@example.com", role="viewer", text="Check the consent text.")
    assert (review["status"], review["version"]) == ("pending", 1)
    assert (review["history"][-1]["actor"], review["history"][-1]["reason"]) == (
        "dpo@example.com",
        "Check the consent text.",
    )


def test_of_two_decisions_at_once_one_wins(service, monkeypatch):
    review_id = service.push(shop("mailing"))["review_id"]
    both_have_read, commit = Barrier(2), transaction.Transaction.commit

    def commit_together(self, receipt):
        both_have_read.wait(60)
        commit(self, receipt)

    def attempt(outcome):
        request = DecisionRequest(outcome=outcome, reason="Mine.")
        try:
            decide_review(service.ports, review_id, Person(name=outcome, role="reviewer"), request)
        except Conflict:
            return None
        return outcome

    monkeypatch.setattr(transaction.Transaction, "commit", commit_together)
    with ThreadPoolExecutor(2) as pool:
        (winner,) = filter(None, pool.map(attempt, ["approved", "rejected"]))
    assert service.review({"review_id": review_id})["status"] == winner
    assert service.news() == ["review.requested", "review.decided"]


def test_a_request_that_is_sent_again_takes_effect_once(service):
    pull = service.push(shop("mailing"))
    assert service.approve(pull, request_id="r1") == service.approve(pull, request_id="r1")
    service.approve(pull, request_id="r2", expect=409)
    assert len(service.get("decisions")["items"]) == 1


def test_single_changes_can_be_decided_differently(service):
    pull = service.push(shop("mailing", "greeting"))
    one, other = (each["change"]["fingerprint"] for each in pull["changes"])
    service.approve(pull, changes=["zzzz"], expect=422)
    assert service.approve(pull, changes=[one])["pending_count"] == 1
    service.reject(pull, changes=[one], expect=409)
    review = service.reject(pull, changes=[other])
    assert (review["status"], service.status(pull)) == ("rejected", "changes_rejected")
    review = service.revoke(pull, decision_id=review["changes"][1]["decision_id"])
    assert (review["status"], [each["status"] for each in review["changes"]]) == ("pending", ["approved", "pending"])


def test_a_revoked_approval_fails_the_gate_and_asks_again(service):
    pull = service.push(shop("mailing"))
    service.revoke(pull, expect=409)
    service.approve(pull)
    service.messages()
    assert service.revoke(pull)["status"] == "pending"
    assert (service.status(pull), service.news()) == ("review_required", ["review.revoked", "review.requested"])


def test_revoking_what_no_branch_asks_any_more_raises_no_task(service):
    pull = service.push(shop("mailing"))
    service.approve(pull)
    service.push(shop())
    service.messages()
    service.revoke(pull)
    assert [(each["type"], each["status"]) for each in service.messages()] == [("review.revoked", "withdrawn")]


def test_revoking_what_the_baseline_has_reopens_the_review_and_moves_nothing_back(service):
    merge = service.main(shop("mailing"), commit_time=day(1))
    service.approve(merge)
    later = service.main(shop("mailing", "plans"), commit_time=day(2))
    assert (service.revoke(merge)["status"], service.baseline()) == ("pending", later["build"])
    service.reject(merge)
    assert [flow["status"] for flow in service.get("flows", table="mailing")["items"]] == ["rejected"]


def test_a_standing_approval_covers_later_flows_until_it_is_revoked(service):
    pull = service.push(shop("mailing"))
    waiting = service.push(copying("offers"), "waiting")
    service.approve(pull, standing=True)
    later = service.push(copying("surveys"), "later")
    assert (service.review(waiting)["status"], later["status"]) == ("approved", "passed")
    assert service.push(shop("greeting"), "other")["status"] == "review_required"
    assert pull["review_id"] in service.revoke(waiting, expect=409)["error"]["remedy"]
    service.messages()
    service.revoke(pull)
    builds = [service.build(each["build"], "branch") for each in (pull, waiting, later)]
    assert sorted(service.tasks()) == sorted(build["review_id"] for build in builds)


def test_a_decision_that_closes_more_reviews_than_one_transaction_holds_closes_them_all(service, monkeypatch):
    pulls = [service.push(copying(f"copy_{number}"), f"branch-{number}") for number in range(4)]
    monkeypatch.setattr(transaction, "_FULL", 8)
    service.approve(pulls[0], standing=True)
    assert [review["status"] for review in service.get("reviews")["items"]] == ["approved"] * 4
    assert service.news().count("review.decided") == 4


def test_an_override_passes_builds_for_a_while_and_leaves_the_review_open(service):
    merge = service.main(shop("mailing"), commit_time=day(1))
    review = service.act(merge, "overrides", reason="Outage.", hours=2)
    assert (review["status"], review["override"]["actor"]) == ("pending", "officer@example.com")
    assert (service.status(merge), service.baseline()) == ("passed", "first")
    assert service.push(shop("mailing", "greeting"), merge_base="aaaaaaa1")["status"] == "review_required"
    service.travel(hours=3)
    assert service.status(merge) == "review_required"
