import os

import pytest

from ropagate.privacy.flows.tracing import trace_marks
from ropagate.privacy.policy.bundle import read_bundle
from ropagate.review import gate
from ropagate.review.align.affected import affected_tables
from ropagate.review.build import Build
from tests.projects import PEOPLE, DbtProject
from tests.review.pull_requests import PullRequests

SEEDS = range(int(os.environ.get("ROPAGATE_PULL_REQUESTS", "25")))


def state(project):
    return Build(project.project(), read_bundle(project.files()))


def scope(base, head):
    tracings = [trace_marks(each.project, each.rules) for each in (state(base), state(head))]
    return {uid.rpartition(".")[2] for uid in affected_tables(*tracings)}


def shop(middle="select email from {people}", schema="analytics"):
    project = DbtProject(schema=schema).source("people", PEOPLE).source("plans", {"plan": None})
    project.model("middle", middle).model("below", "select * from {middle}, {plans}")
    return project.model("aside", "select full_name from {people}")


def test_the_scope_is_what_differs_all_below_it_and_all_that_those_are_made_from():
    assert scope(shop(), shop("select lower(email) email from {people}")) == {"middle", "below", "people", "plans"}


def test_another_target_leaves_nothing_to_compare():
    assert scope(shop(), shop(schema="pull_request_7")) == set()


def test_a_changed_policy_puts_every_table_in_scope():
    assert "aside" in scope(shop(), shop().policy("categories: {name: {retention_days: 30}}"))


def test_a_new_flag_on_a_table_records_no_loss_in_its_twin():
    def project(**fields):
        twin = {"identifier": "orders", "relation_name": "warehouse.raw.orders"}
        return DbtProject().source("orders", {"a": None}, **fields).source("twin", {"a": None}, **twin)

    # A new policy puts the twin in scope.
    head = project(meta={"contains_pii": True}).policy("categories: {name: {retention_days: 30}}")
    assert [change.kind for change in gate.compare(state(project()), state(head)).changes] == ["mark_added"]


@pytest.mark.parametrize("seed", SEEDS)
def test_comparing_the_scope_gives_what_comparing_everything_does(seed, monkeypatch):
    pulls = PullRequests(seed)
    for _ in range(5):
        base = state(pulls.project)
        pulls.edit()
        head = state(pulls.project)
        narrow = gate.compare(base, head)
        with monkeypatch.context() as patch:
            patch.setattr(
                gate, "affected_tables", lambda *sides: {uid for each in sides for uid in each.lineage.relations}
            )
            whole = gate.compare(base, head)
        assert (narrow.changes, narrow.findings, narrow.analysis) == (whole.changes, whole.findings, whole.analysis)
