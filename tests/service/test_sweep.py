from dataclasses import replace

import pytest

from ropagate.aws.wiring import wiring
from ropagate.service.ingest import analyse
from ropagate.service.ingest.ingest import ingest
from ropagate.service.marker import BranchKind, BuildKey
from ropagate.service.retention import prune_states
from ropagate.service.sweep import sweep
from tests.service.driver import day, shop


def test_a_folder_with_a_manifest_gets_its_marker_once_it_is_quiet(service):
    service.put("branch", "plain", shop("mailing").files())
    service.put("branch", "stray", {"catalog.json": b"{}"})
    service.sweep()
    assert "incoming/shop/branch/plain/build.json" not in service.objects()
    service.travel(minutes=11)
    service.sweep()
    service.stack.drain()
    assert service.tasks() == [service.build("plain", "branch")["review_id"]]
    assert service.fetch("builds/stray").status == 404


def test_a_build_whose_worker_died_ends_as_failed(service, monkeypatch):
    def die(*_, **__):
        raise SystemExit

    monkeypatch.setattr(analyse, "compare", die)
    build = service.send("branch", shop())
    with pytest.raises(SystemExit):
        ingest(wiring().service, BuildKey("shop", BranchKind.BRANCH, build))
    service.sweep()
    assert service.build(build, "branch")["status"] == "processing"
    service.travel(minutes=17)
    service.sweep()
    assert service.build(build, "branch")["status"] == "failed"


def test_reminders_and_the_warning_of_quiet_come_once_and_approve_nothing(service):
    pull = service.push(shop("mailing"))
    service.messages()
    for days, expected in ((2, []), (4, ["review.reminder"]), (5, []), (15, ["review.reminder", "project.quiet"])):
        service.travel(days=days)
        service.sweep()
        service.sweep()
        assert service.news() == expected
    assert service.status(pull) == "review_required"


def test_old_builds_are_deleted_but_never_what_a_baseline_or_an_open_review_needs(service):
    clean, waiting = service.push(shop("plans"), "clean"), service.push(shop("mailing"), "waiting")
    baseline = service.main(shop("plans"), commit_time=day(1))
    service.travel(days=10)
    short_lived, failures = replace(wiring().service, audit_days=5), []
    sweep(short_lived, failures.append)
    prune_states(short_lived, "shop")
    assert failures == []
    assert [key.split("/")[4] for key in service.objects("state/")] == [baseline["build"]]
    assert len(service.objects("archive/shop/books/0")) == 1
    assert [service.fetch(f"builds/{build}").status for build in ("first", clean["build"])] == [410, 410]
    assert len(service.get("builds")["items"]) == 4
    assert service.approve(waiting)["status"] == "approved"
    assert service.push(shop("plans"), "old", merge_base="aaaaaaa1")["base"]["build"] == baseline["build"]
