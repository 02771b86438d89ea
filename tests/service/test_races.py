"""Many workers at once. The local stack runs one event at a time, so these threads call the use cases themselves."""

import random
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest

from ropagate.aws.wiring import wiring
from ropagate.service.actions import decide_review
from ropagate.service.errors import Conflict
from ropagate.service.ingest.ingest import ingest
from ropagate.service.marker import BranchKind, BuildKey
from ropagate.service.queries.builds import show_build
from ropagate.service.schemas.common import Person, Role
from ropagate.service.schemas.requests import DecisionRequest
from tests.service.driver import Driver, day, shop

PULLS = ["mailing", "greeting", "care"] * 2
MERGES = [("plans",), ("mailing",), ("mailing", "greeting"), ("mailing", "greeting", "care")]


def send_ten(service):
    service.main(shop(), revision="first", commit_time=day(0))
    for number, model in enumerate(PULLS):
        build = service.send("branch", shop(model), branch=f"branch-{number}", merge_base="first")
        yield BuildKey(service.project, BranchKind.BRANCH, build)
    for number, models in enumerate(MERGES, 1):
        build = service.send("default", shop(*models), f"merge-{number}", commit_time=day(number))
        yield BuildKey(service.project, BranchKind.DEFAULT, build)


def ingest_and_approve(key):
    """Returns how many of its approvals won."""
    service, won = wiring().service, 0
    ingest(service, key)
    for review_id in show_build(service, key.project, key.build, key.scope).review_ids:
        with suppress(Conflict):
            request = DecisionRequest(outcome="approved", reason="Needed.")
            decide_review(service, review_id, Person(name="officer@example.com", role=Role.REVIEWER), request)
            won += 1
    return won


@pytest.mark.parametrize("project_count", [1, pytest.param(5, marks=pytest.mark.deployed)])
def test_ten_uploads_a_project_and_their_decisions_race_to_one_end(empty, project_count):
    projects = [Driver(empty.stack, f"shop{number}") for number in range(project_count)]
    events = []
    for service in projects:
        # Every event comes twice. A project's come together, so that they do collide.
        events += random.Random(service.project).sample(list(send_ten(service)) * 2, 20)
    with ThreadPoolExecutor(8) as workers:
        won = sum(workers.map(ingest_and_approve, events))

    asked = Counter(empty.tasks())
    assert set(asked.values()) == {1}
    for service in projects:
        entries = service.audit()
        decisions = [each["decision"] for each in service.get("decisions")["items"]]
        decided = [change["fingerprint"] for each in decisions for change in each["changes"]]
        moves = [each["details"]["build"]["commit"]["commit_time"] for each in entries if "moved" in each["type"]]
        assert (len(decided), len(set(decided))) == (3, 3)
        assert (service.baseline(), moves) == ("merge-4", sorted(set(moves)))
        assert [each["status"] for each in service.get("builds")["items"]] == ["passed"] * 11
        assert sum(each["type"] == "build.accepted" for each in entries) == 11
        for review in service.get("reviews")["items"]:
            assert asked.pop(review["id"]) and review["status"] != "pending"
        won -= len(decisions)
    assert (won, asked) == (0, {})
