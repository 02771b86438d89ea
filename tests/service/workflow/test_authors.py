"""Authorship belongs to the change."""

from tests.service.driver import POLICY, day, shop

ANN, BOB = "ann@example.com", "bob@example.com"


def question_on(review, table):
    return next(each["question_id"] for each in review["changes"] if each["change"]["table"] == table)


def test_an_author_cannot_approve_their_change_inside_a_pull_request_stacked_on_it(service):
    below = service.push(shop("mailing"), "one", author=ANN)
    stacked = service.push(shop("mailing", "care"), "two", author=BOB)
    review = service.fetch(f"/api/reviews/{stacked['review_id']}", who=ANN).json()
    assert review["own_questions"] == [question_on(review, "mailing")]
    assert review["own_questions"][0] in service.approve(stacked, who=ANN, expect=403)["error"]["message"]
    assert service.approve(stacked, who=ANN, questions=[question_on(review, "care")])["approved_count"] == 1
    assert service.status(below) == "review_required"


def test_an_approval_stops_counting_when_its_giver_turns_out_to_be_the_author(service):
    stacked = service.push(shop("mailing", "care"), "two", author=BOB)
    service.approve(stacked, who=ANN)
    below = service.push(shop("mailing"), "one", author=ANN)
    stacked = service.build(stacked["build"], "branch")
    assert (below["status"], stacked["status"], stacked["review_id"]) == (*["review_required"] * 2, below["review_id"])
    service.approve(below)
    assert service.status(stacked) == "passed"


def test_a_standing_approval_does_not_cover_its_givers_own_work_on_a_branch_or_on_main(service):
    def copying(name):
        return shop().model(name, "select email from {people}")

    service.approve(service.push(shop("mailing"), author=BOB), who=ANN, standing=True)
    assert service.push(copying("offers"), "own", author=ANN)["status"] == "review_required"
    assert service.push(copying("surveys"), "other", author=BOB)["status"] == "passed"
    assert service.main(copying("offers"), author=BOB, commit_time=day(1))["status"] == "review_required"
    assert service.main(copying("direct"), author=ANN, commit_time=day(2))["status"] == "review_required"


def test_whoever_merges_a_change_that_they_approved_is_not_its_author(service):
    service.approve(service.push(shop("mailing")), who=ANN)
    assert service.main(shop("mailing"), author=ANN, commit_time=day(1))["is_baseline"]


def test_an_author_cannot_revoke_the_rejection_of_their_change(service):
    pull = service.push(shop("mailing"), author=ANN)
    service.reject(pull)
    service.revoke(pull, who=ANN, role="admin", expect=403)
    assert service.revoke(pull, who=BOB)["status"] == "pending"


def test_a_change_stays_its_authors_under_other_obligations(service):
    service.push(shop("mailing"), "one", author=ANN)
    stacked = service.push(shop("mailing", policy=POLICY.replace("365", "30")), "two", author=BOB)
    service.approve(stacked, who=ANN, expect=403)
