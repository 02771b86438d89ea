from tests.service.driver import day, shop


def test_a_decision_after_the_merge_moves_the_baseline(service):
    merge = service.main(shop("mailing"), commit_time=day(1))
    unrelated = service.main(shop("mailing", "plans"), commit_time=day(2))
    assert (service.baseline(), service.tasks()) == ("first", [merge["review_id"]])
    service.approve(merge)
    assert (service.baseline(), service.status(unrelated)) == (unrelated["build"], "passed")


def test_the_baseline_moves_as_far_as_decisions_cover(service):
    covered = service.main(shop("mailing"), commit_time=day(1))
    newest = service.main(shop("mailing", "greeting"), commit_time=day(2))
    service.approve(newest, changes=[each["change"]["fingerprint"] for each in covered["changes"]])
    assert (service.baseline(), service.status(newest)) == (covered["build"], "review_required")
    service.approve(newest)
    assert service.baseline() == newest["build"]


def test_a_rejected_change_on_the_default_branch_alarms_once_and_holds_the_baseline(service):
    service.reject(service.push(shop("care")))
    service.messages()
    merges = [service.main(shop("care", *more), commit_time=day(1 + len(more))) for more in ((), ("plans",))]
    assert [merge["status"] for merge in merges] == ["changes_rejected"] * 2
    assert (service.news(), service.baseline()) == (["baseline.held"], "first")
    assert service.main(shop("plans"), commit_time=day(3))["is_baseline"]


def test_a_revert_on_the_default_branch_withdraws_the_merged_pull_requests_review(service):
    pull = service.push(shop("mailing"))
    service.main(shop("mailing"), commit_time=day(1))
    service.main(shop(), commit_time=day(2))
    assert service.review(pull)["status"] == "withdrawn"


def test_an_older_build_that_arrives_late_moves_nothing_and_asks_nothing(service):
    newer = service.main(shop("plans"), commit_time=day(5))
    clean = service.main(shop(), commit_time=day(2))
    unreviewed = service.main(shop("mailing"), commit_time=day(3))
    assert (clean["status"], unreviewed["status"]) == ("passed", "review_required")
    assert (service.baseline(), service.get("")["newest"]["build"]) == (newer["build"], newer["build"])
    assert service.news() == []


def test_a_commit_time_in_the_future_does_not_silence_later_builds(service):
    service.main(shop(), commit_time=service.get("")["last_upload_at"][:4] + "-12-31T23:59:59Z")
    later = service.main(shop("mailing"), commit_time=day(1))
    assert service.tasks() == [later["review_id"]]


def test_an_approval_is_spent_once_a_later_baseline_dropped_its_flow(service):
    pull = service.push(shop("mailing"))
    service.approve(pull)
    service.main(shop("mailing"), commit_time=day(1))
    service.main(shop(), commit_time=day(2))
    service.messages()
    again = service.push(shop("mailing"), merge_base="aaaaaaa1")
    assert (again["status"], service.tasks()) == ("review_required", [again["review_id"]])
    assert (service.review(pull)["status"], service.status(pull)) == ("approved", "passed")
    assert service.get("decisions")["items"][0]["spent"] == [each["change"]["fingerprint"] for each in pull["changes"]]
    service.approve(again)
    assert service.main(shop("mailing"), commit_time=day(3))["is_baseline"]


def test_an_exposure_that_went_and_comes_back_is_asked_anew(empty):
    exposed = shop("mailing").exposure("mailer", "mailing")
    empty.main(shop("mailing"))
    empty.approve(empty.main(exposed))
    assert empty.main(shop("mailing"))["is_baseline"]
    assert empty.push(exposed)["status"] == "review_required"


def test_an_approval_outlives_baselines_that_never_had_its_flow(service):
    service.approve(service.push(shop("mailing")))
    service.main(shop("plans"), commit_time=day(1))
    assert service.main(shop("plans", "mailing"), commit_time=day(2))["is_baseline"]


def test_a_slim_build_takes_sql_from_the_newest_build_while_the_baseline_is_held(service):
    held = service.main(shop("mailing"), commit_time=day(1))
    slim = shop("mailing", "plans")
    del slim.nodes["mailing"]["compiled_code"], slim.nodes["mailing"]["compiled"]
    assert service.main(slim, commit_time=day(2))["review_id"] == held["review_id"]
