"""Random histories of uploads, duplicates, reorderings, decisions and merges, through the real handlers."""

import os
from contextlib import ExitStack

from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule

from ropagate.local.stack import LocalStack
from tests.service.driver import Driver, day, shop

CLOSING = ("review.decided", "review.superseded", "review.withdrawn")
models = st.frozensets(st.sampled_from(["mailing", "greeting", "care"]))
branches = st.sampled_from(["one", "two"])


class History(RuleBasedStateMachine):
    """Each of the three models is one change. What the machine expects is kept in terms of them alone."""

    def __init__(self):
        super().__init__()
        self.opened = ExitStack()
        self.service = Driver(self.opened.enter_context(LocalStack(pump=False)))
        self.days, self.heads, self.in_flight, self.delivered = 0, {}, [], []
        # By build: its day and its models.
        self.merges = {"first": (0, frozenset())}
        self.baseline = self.newest = "first"
        self.decided, self.landed = {}, set()
        self.asking, self.message_ids, self.entries_seen = {}, set(), 0

    def teardown(self):
        self.opened.close()

    @initialize()
    def first_baseline(self):
        self.service.main(shop(), build="first", commit_time=day(0))

    def send(self, scope, names, at_once, **marker):
        self.days += 1
        build = self.service.send(scope, shop(*sorted(names)), commit_time=day(self.days), **marker)
        if scope == "default":
            self.merges[build] = (self.days, names)
        self.in_flight.append((scope, build))
        if at_once:
            self.ingest(self.in_flight.pop())

    def ingest(self, event):
        assert self.service.ingest(*event)
        self.delivered.append(event)
        if event[0] == "default" and self.merges[event[1]][0] > self.merges[self.newest][0]:
            self.newest = event[1]

    @rule(branch=branches, names=models, at_once=st.booleans())
    def push(self, branch, names, at_once):
        self.heads[branch] = names
        self.send("branch", names, at_once, branch=branch)

    @precondition(lambda self: self.heads)
    @rule(data=st.data(), at_once=st.booleans())
    def merge(self, data, at_once):
        self.send("default", self.heads.pop(data.draw(st.sampled_from(sorted(self.heads)))), at_once)

    @rule(names=models)
    def commit_to_main(self, names):
        self.send("default", names, at_once=True)

    @precondition(lambda self: self.in_flight)
    @rule(data=st.data())
    def deliver_in_any_order(self, data):
        self.ingest(self.in_flight.pop(data.draw(st.integers(0, len(self.in_flight) - 1))))

    @precondition(lambda self: self.delivered)
    @rule(data=st.data())
    def deliver_twice(self, data):
        assert self.service.ingest(*data.draw(st.sampled_from(self.delivered)))
        assert len(self.service.audit()) == self.entries_seen

    def pick(self, data, choices):
        # Ids of reviews can depend on the clock, so the order of their first asking stands in.
        return list(choices)[data.draw(st.integers(0, len(choices) - 1))]

    @precondition(lambda self: self.asking)
    @rule(data=st.data(), outcome=st.sampled_from(["approved", "approved", "rejected"]), only_one=st.booleans())
    def decide(self, data, outcome, only_one):
        review = {"review_id": self.pick(data, self.asking)}
        pending = [each["change"] for each in self.service.review(review)["changes"] if each["status"] == "pending"]
        chosen = pending[:1] if only_one else pending
        fingerprints = [change["fingerprint"] for change in chosen]
        after = self.service.act(review, "decisions", outcome=outcome, reason="Why.", changes=fingerprints)
        decision = after["history"][-1]["decision_id"] or after["history"][-2]["decision_id"]
        self.decided |= {change["table"]: (outcome, review["review_id"], decision) for change in chosen}

    @precondition(lambda self: self.decided)
    @rule(data=st.data())
    def revoke(self, data):
        _, review_id, decision = self.pick(data, self.decided.values())
        self.service.revoke({"review_id": review_id}, decision_id=decision)
        self.decided = {name: each for name, each in self.decided.items() if each[2] != decision}
        self.landed &= self.decided.keys()

    def is_approved(self, name):
        return self.decided.get(name, [None])[0] == "approved"

    @invariant()
    def promises_hold(self):
        entries = self.service.audit()
        for entry in entries[max(self.entries_seen, 2) :]:
            if entry["type"] == "baseline.moved":
                self.check_move(entry["details"]["build"]["build"])
        self.entries_seen = len(entries)
        self.check_questions()
        undecided = self.merges[self.newest][1] - self.merges[self.baseline][1] - self.decided.keys()
        assert undecided <= set().union(*self.asking.values()), "a change on the default branch is not being asked"

    def check_move(self, build):
        (day_before, before), (day_after, after) = self.merges[self.baseline], self.merges[build]
        assert day_after > day_before, "the baseline went back"
        assert all(map(self.is_approved, after - before)), "a change entered the baseline undecided"
        for spent in (before - after) & self.landed:
            del self.decided[spent]
        self.baseline, self.landed = (
            build,
            {name for name in after if self.is_approved(name)} & (self.landed | after - before),
        )

    def check_questions(self):
        for message in self.service.messages():
            assert message["id"] not in self.message_ids
            self.message_ids.add(message["id"])
            if message["type"] == "review.requested":
                assert message["review_id"] not in self.asking, "an open question was asked again"
                asked = self.undecided_in(message["review_id"])
                assert asked not in self.asking.values(), "two reviews were raised for one question"
                self.asking[message["review_id"]] = asked
            elif message["type"] in CLOSING and message["status"] != "pending":
                del self.asking[message["review_id"]]
        pending = self.service.get("reviews", status="pending")["items"]
        assert {review["id"] for review in pending} == self.asking.keys(), "a task was lost"
        self.asking = {review_id: self.undecided_in(review_id) for review_id in self.asking}
        assert all(self.asking.values()), "a review is pending with nothing to decide"

    def undecided_in(self, review_id):
        changes = self.service.review({"review_id": review_id})["changes"]
        return {each["change"]["table"] for each in changes if each["status"] == "pending"}


TestHistory = History.TestCase
TestHistory.settings = settings(
    max_examples=int(os.environ.get("HISTORIES", 3)),
    stateful_step_count=20,
    # Shrinking would start hundreds of stacks, and a history is short as it is.
    phases=[Phase.generate],
    suppress_health_check=list(HealthCheck),
)
