"""Questions in tasks and replies, reviewers at work side by side, and finding a review again."""

from tests.service.driver import shop
from tests.service.in_memory import MemoryDriver

ANN, BOB = "ann@example.com", "bob@example.com"


def test_the_task_the_verdict_and_the_inbox_lead_with_the_same_questions(service):
    pull = service.push(shop("mailing", "care"))
    (task,), (listed,) = service.messages(), service.get("reviews")["items"]
    views = [[(each["id"], each["summary"]) for each in view["questions"]] for view in (pull, task, listed)]
    assert views == [views[0]] * 3
    assert (task["question_count"], views[0][0][1] in task["title"]) == (2, True)
    evidence = sorted(fingerprint for each in pull["questions"] for fingerprint in each["fingerprints"])
    assert evidence == sorted(each["change"]["fingerprint"] for each in pull["changes"])


def test_two_reviewers_who_decide_different_questions_do_not_conflict(service):
    pull = service.push(shop("mailing", "care"))
    one, other = (each["id"] for each in pull["questions"])
    service.approve(pull, who=ANN, version=1, questions=[one])
    assert ANN in service.reject(pull, who=BOB, version=1, questions=[one], expect=409)["error"]["message"]
    review = service.reject(pull, who=BOB, version=1, questions=[other])
    assert (review["approved_count"], review["rejected_count"], review["decided_by"]) == (1, 1, [ANN, BOB])
    assert [[question["id"] for question in each["questions"]] for each in review["decisions"]] == [[one], [other]]
    assert [[question["id"] for question in each["questions"]] for each in service.messages()[1:]] == [[one], [other]]


def test_a_question_that_another_has_partly_answered_must_be_seen_again(service):
    pull = service.push(shop().model("both", "select email, full_name from {people}"))
    (question,) = pull["questions"]
    service.reject(pull, who=ANN, changes=question["fingerprints"][:1])
    service.approve(pull, who=BOB, version=1, questions=[question["id"]], expect=409)
    assert service.approve(pull, who=BOB, version=2, questions=[question["id"]])["approved_count"] == 1


def test_a_repeated_act_whose_reply_was_lost_is_recognised_as_her_own(service):
    pull = service.push(shop("mailing"))
    service.approve(pull, who=ANN, version=1, reason="First words.")
    again = service.approve(pull, who=ANN, version=1, reason="Other words.", expect=409)["error"]
    assert (again["code"], "First words." in again["message"]) == ("already_yours", True)
    refusals = [service.approve(pull, who=BOB, expect=409), service.reject(pull, who=ANN, expect=409)]
    service.revoke(pull, who=ANN)
    refusals += [service.revoke(pull, who=each, expect=409) for each in (BOB, ANN)]
    assert [each["error"]["code"] for each in refusals] == [*["conflict"] * 3, "already_yours"]


def test_closed_reviews_are_found_by_date_outcome_decider_pull_request_and_words(service):
    other = MemoryDriver(service.ports, "zoo")
    other.main(shop())
    mixed, twin = service.push(shop("mailing", "care"), "a", pull_request=7), service.push(shop("mailing"), "b")
    foreign, waiting = other.push(shop("greeting")), service.push(shop("greeting"), "c")
    service.act(waiting, "overrides", reason="Outage.")
    service.approve(twin, who=ANN)
    other.approve(foreign, who=BOB)
    service.reject(mixed, who=BOB)

    def found(**query):
        ids, cursor = [], {}
        while cursor is not None:
            page = service.get("/api/reviews", order="date", limit=1, **query, **cursor)
            ids += [each["id"] for each in page["items"]]
            cursor = page["next_cursor"] and {"cursor": page["next_cursor"]}
        return ids

    mixed, twin, foreign = (each["review_id"] for each in (mixed, twin, foreign))
    assert (found(closed=True), found(closed=True, project="shop")) == ([mixed, foreign, twin], [mixed, twin])
    assert (found(outcome="rejected"), found(outcome="approved", decided_by=ANN)) == ([mixed], [mixed, twin])
    assert found(pull_request=7) == found(q="CARE bob") == [mixed]
    assert service.get("reviews", pull_request=7)["items"][0]["decided_on"] == [twin]
    assert service.get("reviews", closed=False)["items"][0]["last_override"]["reason"] == "Outage."
