import pytest

from tests.projects import PEOPLE
from tests.service.driver import POLICY, day, shop


def tables(view, status="pending"):
    return sorted({each["change"]["table"] for each in view["changes"] if each["status"] == status})


def test_a_new_flow_is_asked_approved_merged_and_never_asked_again(service):
    pull = service.push(shop("mailing"), author="ann@example.com", pull_request=7)
    (task,) = service.messages()
    assert pull["status"] == "review_required"
    assert (task["type"], task["version"], task["project"]) == ("review.requested", 1, "shop")
    assert (task["review_id"], task["url"]) == (pull["review_id"], pull["review_url"])
    assert task["commit"]["pull_request"] == "7"

    assert service.approve(pull)["status"] == "approved"
    assert service.news() == ["review.decided"]
    assert (service.status(pull), service.baseline()) == ("passed", "first")

    merge = service.main(shop("mailing"), commit_time=day(1))
    assert (merge["status"], merge["is_baseline"], service.news()) == ("passed", True, [])
    assert merge["decisions"][0]["reviewer"] == "officer@example.com"
    assert [entry["type"] for entry in service.audit()] == [
        *("build.accepted", "baseline.moved"),
        *("build.accepted", "review.requested", "review.decided"),
        *("build.accepted", "baseline.moved"),
    ]


def test_reruns_rebases_twins_and_the_merge_share_one_task(service):
    builds = [service.push(shop("mailing")), service.push(shop("mailing"))]
    service.main(shop("plans"), revision="bbbbbbb2", commit_time=day(1))
    builds.append(service.push(shop("plans", "mailing"), merge_base="bbbbbbb2"))
    builds.append(service.push(shop("plans", "mailing"), branch="twin"))
    builds.append(service.main(shop("plans", "mailing"), commit_time=day(2)))
    (task,) = service.messages()
    assert {build["review_id"] for build in builds} == {task["review_id"]}


def test_two_pending_pull_requests_that_merge_together_ask_nothing_new(service):
    one, two = service.push(shop("mailing"), "one"), service.push(shop("greeting"), "two")
    merge = service.main(shop("mailing", "greeting"), commit_time=day(1))
    assert sorted(service.tasks()) == sorted(merge["review_ids"]) == sorted([one["review_id"], two["review_id"]])


def test_a_later_push_asks_only_what_is_undecided_and_supersedes(service):
    old = service.push(shop("mailing", "greeting"))
    mailing = next(each["change"] for each in old["changes"] if each["change"]["table"] == "mailing")
    assert service.approve(old, changes=[mailing["fingerprint"][:8]])["status"] == "pending"
    service.messages()
    new = service.push(shop("mailing", "greeting", "care"))
    assert tables(service.review(new)) == ["care", "greeting"]
    assert sorted(service.news()) == ["review.requested", "review.superseded"]
    assert service.review(old)["superseded_by"] == new["review_id"]
    assert new["review_id"] in service.approve(old, expect=409)["error"]["remedy"]


@pytest.mark.parametrize(("between", "closed"), [((), "withdrawn"), (("greeting",), "superseded")])
def test_a_closed_review_reopens_when_its_changes_return(service, between, closed):
    pull = service.push(shop("mailing"))
    service.push(shop(*between))
    assert service.review(pull)["status"] == closed
    service.messages()
    service.push(shop("mailing"))
    assert service.tasks() == [pull["review_id"]]
    assert [event["type"] for event in service.review(pull)["history"]] == [
        "review.requested",
        f"review.{closed}",
        "review.requested",
    ]


def test_a_review_stays_open_while_a_twin_branch_still_asks(service):
    pull = service.push(shop("mailing"))
    service.push(shop("mailing"), "twin")
    service.push(shop())
    assert service.review(pull)["status"] == "pending"


def test_forks_with_one_branch_name_do_not_close_each_others_reviews(service):
    pull = service.push(shop("mailing"), "patch-1", pull_request=1)
    service.push(shop(), "patch-1", pull_request=2)
    assert service.review(pull)["status"] == "pending"


def test_an_older_commit_of_a_branch_can_ask_but_closes_nothing(service):
    newer = service.push(shop("mailing"), commit_time=day(2))
    older = service.push(shop("greeting"), commit_time=day(1))
    assert [service.review(build)["status"] for build in (newer, older)] == ["pending", "pending"]
    service.push(shop("mailing"), commit_time=day(3))
    assert [service.review(build)["status"] for build in (newer, older)] == ["pending", "superseded"]


def test_a_pull_requests_marker_cannot_speak_for_the_default_branch(service):
    merge = service.main(shop("mailing"), build="same", branch="main", commit_time=day(1))
    claims = {"branch": "main", "revision": "aaaaaaa1", "commit_time": day(9), "author": "officer@example.com"}
    service.upload("branch", shop("mailing"), **claims)
    forged = service.upload("branch", shop(), build="same", **claims, default=True, project_name="x")
    assert (forged["status"], service.status(merge)) == ("passed", "review_required")
    assert service.get("builds/same")["scope"] == "default"
    assert service.approve(merge)["status"] == "approved"
    assert service.baseline() == "same"


def test_a_pull_request_answers_only_for_its_own_changes(service):
    service.reject(service.main(shop("care"), revision="bbbbbbb2", commit_time=day(1)))
    service.main(shop("care", "greeting"), revision="ccccccc3" * 5, commit_time=day(2))
    assert service.push(shop("care", "plans"), "a", merge_base="bbbbbbb2")["status"] == "passed"
    assert service.push(shop("care", "greeting"), "b")["status"] == "passed"
    old = service.push(shop("greeting"), "c", merge_base="AAAAAAA")
    assert (old["base"]["build"], tables(old)) == ("first", ["greeting"])


@pytest.mark.parametrize("verdict", ["review_required", "changes_rejected"])
def test_a_branch_that_is_behind_does_not_pass_as_a_rename_of_what_was_merged_meanwhile(service, verdict):
    lookalike = shop().model("offers", "select email from {people}")
    pull = service.push(lookalike)
    if verdict == "changes_rejected":
        service.reject(pull)
    service.approve(service.main(shop("mailing"), commit_time=day(1)))
    for _ in range(2):
        again = service.push(lookalike)
        assert (again["status"], again["review_id"]) == (verdict, pull["review_id"])
    assert service.push(lookalike, "a-real-rename")["status"] == "passed"


def test_a_decision_on_a_version_that_has_since_changed_is_refused(service):
    pull = service.push(shop("mailing", "greeting"))
    service.approve(pull, version=1, changes=[pull["changes"][0]["change"]["fingerprint"]])
    service.approve(pull, version=1, expect=409)
    assert service.approve(pull, version=2)["status"] == "approved"


def test_a_new_mark_gives_one_task_on_the_default_branch_and_blocks_nothing(service):
    marked = PEOPLE | {"plan": "free_text"}
    assert (service.push(shop(people=marked))["status"], service.news()) == ("passed", [])
    merge = service.main(shop(people=marked), commit_time=day(1))
    service.main(shop(people=marked), commit_time=day(2))
    (task,) = service.messages()
    assert (merge["status"], task["blocking"], merge["review_ids"]) == ("passed", False, [task["review_id"]])
    assert service.review(task)["status"] == "pending"
    assert service.approve(task)["status"] == "approved"


def test_a_new_mark_is_told_once_while_the_baseline_is_held(service):
    for number in (1, 2):
        service.main(shop("mailing", people=PEOPLE | {"plan": "free_text"}), commit_time=day(number))
    assert sorted(message["blocking"] for message in service.messages()) == [False, True]


def test_warn_mode_passes_but_still_asks_and_holds_the_baseline(empty):
    warn = POLICY + "gate: {mode: warn}"
    first = empty.main(shop(policy=warn))
    merge = empty.main(shop("mailing", policy=warn))
    assert (merge["status"], merge["warn_only"], tables(merge)) == ("passed", True, ["mailing"])
    assert (empty.tasks(), empty.baseline()) == ([merge["review_id"]], first["build"])


def test_a_build_cannot_choose_warn_mode_for_itself(empty):
    warn = POLICY + "gate: {mode: warn}"
    empty.main(shop(policy=warn), revision="lenient")
    empty.main(shop())
    assert empty.push(shop("mailing", policy=warn), merge_base="lenient")["status"] == "review_required"
