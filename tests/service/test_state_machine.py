"""Seeded histories of uploads, duplicates, reorderings, merges, decisions and revocations, on the in-memory ports."""

import os
import random
from dataclasses import replace
from datetime import UTC, datetime
from functools import cache

import pytest

from ropagate.service import actions
from ropagate.service.errors import Forbidden
from ropagate.service.ingest import ingest
from ropagate.service.ingest.analyse import Examiner
from ropagate.service.marker import BranchKind
from ropagate.service.queries.builds import show_build
from ropagate.service.queries.inventory import inventory_of
from ropagate.service.queries.projects import export_audit, find_project
from ropagate.service.queries.reviews import show_review
from ropagate.service.schemas.common import Person
from ropagate.service.schemas.requests import DecisionRequest, RevocationRequest
from ropagate.service.store.audit import verify_export
from ropagate.service.store.decisions import DecisionStore
from tests.service.driver import day, shop
from tests.service.fakes import memory_service
from tests.service.in_memory import MemoryDriver

HISTORIES, STEPS, AT_ONCE = int(os.environ.get("HISTORIES", "200")), int(os.environ.get("STEPS", "12")), 50
CLOSING = ("review.decided", "review.superseded", "review.withdrawn")
PEOPLE = ["ann@example.com", "bob@example.com", "cat@example.com"]
# Each is one change. A standing approval of mailing covers offers, and only greeting lacks a retention.
MODELS = {"mailing": "email", "offers": "lower(email) as contact", "greeting": "full_name"}
POLICY = """
activities:
  marketing: {select: [mailing, offers], purpose: Offers, legal_basis: consent, transfer: none, retention_days: 2190}
  support: {select: [greeting], purpose: Support, legal_basis: contract, transfer: none}
"""


@cache
def files_of(names, mode):
    project = shop(policy=POLICY + f"gate: {{mode: {mode}}}")
    for name in sorted(names):
        project.model(name, f"select {MODELS[name]} from {{people}}")
    return project.files()


class RememberingExaminer:
    """The real one, asked once for each pair of builds. The histories share a few dozen."""

    examiners, results = {}, {}

    def __init__(self, service, upload, files):
        self._make = lambda: Examiner(service, upload, files)
        self._bucket, self._key = service.bucket, (upload.key.scope, *files.values())
        if self._key not in self.examiners:
            self.examiners[self._key] = self._make()

    def __getattr__(self, name):
        return getattr(self.examiners[self._key], name)

    def against(self, bases):
        key = (self._key, bases.base and tuple(bases.base.inputs.files.values()))
        if key not in self.results:
            found = self._make().against(bases)
            self.results[key] = (found, {name: self._bucket.get(name) for name in found.objects.values()})
        found, objects = self.results[key]
        for name, data in objects.items():
            self._bucket.put(name, data)
        return replace(found, bases=bases, base=bases.base)


def tables(view, *statuses):
    return {each.change.table for each in view.changes if each.status in statuses}


class History:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.service = MemoryDriver(memory_service(datetime(2026, 1, 1, tzinfo=UTC)))
        self.ports, self.mode = self.service.ports, self.random.choice(["block", "block", "block", "warn"])
        self.days, self.tips, self.in_flight, self.delivered = 0, {}, [], []
        # By build: its day, its models, its gate mode and its author.
        self.builds = {}
        self.authors = {name: set() for name in MODELS}
        self.decisions, self.asking, self.message_ids = [], {}, set()
        self.baseline = self.newest = self.send("default", frozenset(), None)
        self.deliver()

    def run(self):
        steps = [self.push] * 3 + [self.merge, self.decide] * 3 + [self.revoke, self.deliver] * 2
        for _ in range(STEPS):
            while self.random.choice([*steps, self.commit_to_main, self.deliver_twice])() is False:
                pass
            self.check()
        verify_export(export_audit(self.ports, "shop").decode())

    def some_models(self):
        return frozenset(name for name in MODELS if self.random.random() < 0.55)

    def send(self, scope, names, author, **marker):
        self.days += 1
        mode = self.mode if scope == "default" else "block"
        build = self.service.send(scope, files_of(names, mode), commit_time=day(self.days), author=author, **marker)
        self.builds[build] = (self.days, names, mode, author)
        self.in_flight.append((scope, build))
        if self.days > 1 and self.random.random() < 0.8:
            self.deliver(-1)
        return build

    def push(self):
        branch, author = self.random.choice(["one", "two"]), self.random.choice([*PEOPLE[:2], None])
        self.tips[branch] = self.some_models()
        self.send("branch", self.tips[branch], author, branch=branch)

    def merge(self):
        if not self.tips:
            return False
        return self.send("default", self.tips.pop(self.random.choice(sorted(self.tips))), None)

    def commit_to_main(self):
        self.mode = "block"
        self.send("default", self.some_models(), None)

    def deliver(self, place=None):
        if not self.in_flight:
            return False
        scope, build = self.in_flight.pop(place or self.random.randrange(len(self.in_flight)))
        self.service.ingest(scope, build)
        self.delivered.append((scope, build))
        when, _, _, author = self.builds[build]
        if scope == "default" and when > self.builds[self.newest][0]:
            self.newest = build
        if author:
            changes = self.view(scope, build).changes
            for each in changes:
                if each.change.action == "review" and not each.is_live and each.change.table not in self.on_main():
                    self.authors[each.change.table].add(author)
        return True

    def deliver_twice(self):
        before = find_project(self.ports, "shop").audit_length
        self.service.ingest(*self.random.choice(self.delivered))
        assert find_project(self.ports, "shop").audit_length == before

    def decide(self):
        if not self.asking:
            return False
        review_id, who = self.random.choice(list(self.asking)), self.random.choice(PEOPLE)
        pending = [each for each in show_review(self.ports, review_id).changes if each.status == "pending"]
        chosen = self.random.choice([pending, pending[:1], pending[-1:]])
        names, outcome = {each.change.table for each in chosen}, self.random.choice(["approved"] * 3 + ["rejected"])
        request = DecisionRequest(
            outcome=outcome,
            reason="Why.",
            changes=[each.change.fingerprint for each in chosen],
            standing=self.random.random() < 0.5,
            obligations={"retention_days": 365} if "greeting" in names else {},
        )
        try:
            actions.decide_review(self.ports, review_id, Person(name=who, role="reviewer"), request)
        except Forbidden:
            assert outcome == "approved" and who in {each[3] for each in self.builds.values()}
            return True
        assert outcome == "rejected" or not any(who in self.authors[name] for name in names), "an author approved"
        after = show_review(self.ports, review_id)
        assert tables(after, "pending") == {each.change.table for each in pending} - names, (
            "an unticked one was decided"
        )
        self.decisions.append((review_id, max(after.decisions, key=lambda each: each.decided_at).id, outcome, names))
        return True

    def revoke(self):
        if not self.decisions:
            return False
        review_id, decision_id, outcome, names = decision = self.random.choice(self.decisions)
        who, request = self.random.choice(PEOPLE), RevocationRequest(reason="No.", decision_id=decision_id)
        earlier = {each.id for each in show_review(self.ports, review_id).decisions}
        # A flow that was dropped and came back under another approval is live by that one.
        standing = DecisionStore(self.ports.bucket, find_project(self.ports, "shop")).with_standing()
        live = {(record.decision.id, identity) for record in standing for identity in record.in_baseline()}
        try:
            actions.revoke_decisions(self.ports, review_id, Person(name=who, role="reviewer"), request)
        except Forbidden:
            assert outcome == "rejected"
            return True
        assert outcome == "approved" or not any(who in self.authors[name] for name in names), "an author revoked"
        self.decisions.remove(decision)
        changes = [each for each in show_review(self.ports, review_id).changes if each.change.table in names]
        covered = {(each.decision_id, each.change.identity) for each in changes if each.is_standing}
        assert {decision_id for decision_id, _ in covered - live} <= earlier, "it was approved"
        return True

    def view(self, scope, build):
        return show_build(self.ports, "shop", build, BranchKind(scope))

    def on_main(self):
        return self.builds[self.newest][1]

    def check(self):
        item = find_project(self.ports, "shop")
        if item.baseline.ref.build != self.baseline:
            self.check_move(item.baseline.ref.build)
        self.check_tasks(item)
        self.check_a_verdict(*self.random.choice(self.delivered[-4:]))
        self.check_flows(item)

    def check_move(self, build):
        assert self.builds[build][0] > self.builds[self.baseline][0], "the baseline went back"
        view = self.view("default", build)
        added = self.builds[build][1] - self.builds[self.baseline][1]
        assert added <= tables(view, "approved"), "a change entered the baseline undecided"
        reviewers = {each.id: each.reviewer for each in view.decisions}
        for each in view.changes:
            is_own = each.change.table in added and reviewers[each.decision_id] in self.authors[each.change.table]
            assert not is_own, "a change entered the baseline on its author's approval"
        self.baseline = build

    def check_tasks(self, item):
        for message in self.service.messages():
            assert message["id"] not in self.message_ids
            self.message_ids.add(message["id"])
            if message["type"] == "review.requested":
                assert message["review_id"] not in self.asking, "an open question was asked again"
                self.asking[message["review_id"]] = None
            elif message["type"] in (*CLOSING, "review.revoked") and message["status"] != "pending":
                self.asking.pop(message["review_id"], None)
        reviews = {review_id: show_review(self.ports, review_id) for review_id in self.asking}
        assert [each.status for each in reviews.values()] == ["pending"] * item.pending_reviews, "a task was lost"
        self.asking = {review_id: tables(each, "pending") for review_id, each in reviews.items()}
        assert all(self.asking.values()), "a review is pending with nothing to decide"

    def check_a_verdict(self, scope, build):
        view = self.view(scope, build)
        warns_only = all(self.builds[each][2] == "warn" for each in (self.baseline, self.newest))
        assert warns_only or (view.status == "passed") == (not tables(view, "pending", "rejected")), "a wrong verdict"

    def check_flows(self, item):
        entries = {
            each.flow.node.rpartition(".")[2]: each for each in inventory_of(self.ports, "shop").statuses.entries()
        }
        for name in self.on_main():
            status, (binding,) = entries[name].status, entries[name].bindings
            assert status != "not_reviewed", "a flow that came after the first baseline reads as not reviewed"
            assert status != "pending" or name in set().union(*self.asking.values()), "a live flow is not asked about"
            assert status != "rejected" or item.live_rejected, "a rejected flow is live, and the inbox shows nothing"
            assert name == "greeting" or binding.obligations.retention_days == 2190, "a stated value was replaced"
            assert status != "approved" or binding.obligations.retention_days, "a gap was not filled"


@pytest.mark.parametrize("first", range(0, HISTORIES, AT_ONCE))
def test_the_promises_hold_in_any_history(first, monkeypatch):
    monkeypatch.setattr(ingest, "Examiner", RememberingExaminer)
    for seed in range(first, first + AT_ONCE):
        try:
            History(seed).run()
        except Exception as error:
            error.add_note(f"The seed is {seed}.")
            raise
