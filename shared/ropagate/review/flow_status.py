"""What has been said about each flow of one analysis: its obligations, and who reviewed it."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cached_property
from typing import NamedTuple

from ropagate.privacy.groups import Bindings, Group, Grouper
from ropagate.privacy.model import LINKED, Analysis, Flow, Table
from ropagate.privacy.obligations import REQUIRED, Binding, bind, parts_of, plain
from ropagate.privacy.open_items import OpenItem, open_items
from ropagate.privacy.policy.model import Obligations, Transfer
from ropagate.privacy.problems import unmet
from ropagate.privacy.uses import party_key
from ropagate.review.activity_names import current_name
from ropagate.review.answers import Answer as Answer
from ropagate.review.answers import says_the_same
from ropagate.review.decisions import Decision, Outcome


class FlowStatus(StrEnum):
    NOT_REVIEWED = "not_reviewed"
    PENDING = "pending"
    APPROVED = "approved"
    REJECTED = "rejected"


@dataclass(frozen=True, slots=True)
class Entry:
    flow: Flow
    bindings: tuple[Binding, ...]
    status: FlowStatus
    decision: Decision | None = None

    @property
    def state(self) -> str:
        if not is_complete(self.bindings):
            return "open"
        return "reviewed" if self.status is FlowStatus.APPROVED else "documented"


class Alike(NamedTuple):
    """A group of flows of which the same has been said."""

    group: Group
    status: FlowStatus
    decision: Decision | None = None

    @property
    def is_reviewed(self) -> bool:
        return self.status is FlowStatus.APPROVED and is_complete(self.group.bindings)


class _Ruling(NamedTuple):
    decision: Decision
    declared: tuple[Obligations, ...]
    # None where the decision does not say.
    recipients: tuple[str, ...] | None

    def saw(self, binding: Binding) -> bool:
        """Whether the terms and the outside parties are still those that were approved, or narrower."""
        outside = {party_key(each) for each in binding.recipients if each.outside}
        terms = (*self.declared, self.decision.obligations)
        return (self.recipients is None or outside <= {*self.recipients}) and all(
            _is_within([each for each in terms if getattr(each, name) is not None], binding.obligations, name)
            for name in REQUIRED
        )


def _is_within(said: list[Obligations], now: Obligations, name: str) -> bool:
    value = getattr(now, name)
    is_shorter = isinstance(value, int) and any(value <= getattr(each, name) for each in said)
    return not said or value is None or is_shorter or any(_alike(getattr(each, name), value) for each in said)


def _alike(one: object, other: object) -> bool:
    if isinstance(one, Transfer) and isinstance(other, Transfer):
        return {each.country for each in other.destinations} <= {each.country for each in one.destinations}
    return plain(one) == plain(other) if isinstance(one, str) and isinstance(other, str) else one == other


def is_complete(bindings: Bindings) -> bool:
    return not any(binding.missing or unmet(binding) for binding in bindings)


class FlowStatuses:
    """`decisions` are those in force; `pending` holds the keys of flows with an undecided change."""

    def __init__(
        self,
        analysis: Analysis,
        decisions: Iterable[Decision] = (),
        pending: Iterable[str] = (),
        answers: Iterable[Answer] = (),
    ) -> None:
        self.analysis = analysis
        self.decisions = sorted(decisions, key=lambda each: (each.decided_at, each.id))
        self.answers = sorted(answers, key=lambda each: each.answered_at)
        self.pending = frozenset(pending)
        # Each decision with what was declared when it was made. A flow's history is its places in this list.
        self._rulings: list[_Ruling] = []
        self._histories: dict[str, tuple[int, ...]] = {}
        for decision in self.decisions:
            places: dict[object, int] = {}
            for change in decision.changes:
                seen = change.declared, change.parts.use.recipients if change.parts else None
                place = places.setdefault(seen, len(self._rulings))
                if place == len(self._rulings):
                    self._rulings.append(_Ruling(decision, *seen))
                for key in change.flows:
                    self._histories[key] = (*self._histories.get(key, ()), place)
        self._spoken_of = {key.partition("|")[0] for key in (*self._histories, *self.pending)}
        self._answers: dict[tuple[str | None, str], list[Answer]] = defaultdict(list)
        for answer in self.answers:
            name = answer.activity and (current_name(analysis, answer.activity, answer.trace) or answer.activity)
            self._answers[name, answer.category].append(answer)
        self._grouper = Grouper(analysis, lambda flow: self.entry(flow).bindings)
        self._groups: dict[str, list[Alike]] = {}
        self._settled: dict[tuple[int, tuple[int, ...], bool], Bindings] = {}

    def entries(self) -> Iterator[Entry]:
        for group, status, decision in self.groups:
            yield from (Entry(flow, group.bindings, status, decision) for flow in group.flows)

    def entry(self, flow: Flow) -> Entry:
        history = self._histories.get(flow.key, ())
        declared = bind(self.analysis, flow)
        status, decision = self._status(history, flow.key in self.pending, declared, flow.category)
        bindings = tuple(self._settle(each, flow.category, history, status) for each in declared)
        return Entry(flow, bindings, status, decision)

    @cached_property
    def groups(self) -> list[Alike]:
        tables = (table for table in self.analysis.tables.values() if table.needs_obligations)
        return [alike for table in tables for alike in self.groups_in(table)]

    def groups_in(self, table: Table) -> list[Alike]:
        if table.unique_id not in self._groups:
            self._groups[table.unique_id] = list(self._grouped(table))
        return self._groups[table.unique_id]

    def _grouped(self, table: Table) -> Iterator[Alike]:
        for group in self._grouper.of(table):
            parts: dict[tuple[tuple[int, ...], bool], list[Flow]] = defaultdict(list)
            if table.unique_id in self._spoken_of:
                for flow in group.flows:
                    parts[self._histories.get(key := flow.key, ()), key in self.pending].append(flow)
            for (history, is_pending), flows in (parts or {((), False): group.flows}).items():
                status, decision = self._status(history, is_pending, group.bindings, group.category)
                # The grouper keeps each tuple of bindings alive, so its id stands for it.
                known = id(group.bindings), history, is_pending
                if known not in self._settled:
                    settled = (self._settle(each, group.category, history, status) for each in group.bindings)
                    self._settled[known] = tuple(settled)
                yield Alike(group._replace(flows=flows, bindings=self._settled[known]), status, decision)

    @cached_property
    def by_activity(self) -> dict[str | None, list[tuple[Alike, Binding]]]:
        """Each group with its binding to the activity. Every activity of the policy is a key, and so is None."""
        return self._by_activity(self.groups)

    @cached_property
    def linked(self) -> list[Alike]:
        """One for each table that is personal data by its keys alone."""
        found = []
        for table in self.analysis.tables.values():
            flow = table.linked_flow if table.needs_obligations else None
            if flow and all(each.key != flow.key for each in table.implied):
                entry = self.entry(flow)
                found.append(Alike(Group(table, LINKED, [flow], entry.bindings, None), entry.status, entry.decision))
        return found

    @cached_property
    def linked_by_activity(self) -> dict[str | None, list[tuple[Alike, Binding]]]:
        return self._by_activity(self.linked)

    def _by_activity(self, groups: Iterable[Alike]) -> dict[str | None, list[tuple[Alike, Binding]]]:
        found: dict[str | None, list[tuple[Alike, Binding]]] = {name: [] for name in self.analysis.policy.activities}
        found[None] = []
        for alike in groups:
            for binding in alike.group.bindings:
                found[binding.activity].append((alike, binding))
        return found

    def after(self, *said: Decision | Answer) -> "FlowStatuses":
        """As things would stand with these too."""
        decisions = (*self.decisions, *(each for each in said if isinstance(each, Decision)))
        answers = (*self.answers, *(each for each in said if isinstance(each, Answer)))
        return FlowStatuses(self.analysis, decisions, self.pending, answers)

    def open_items(self) -> list[OpenItem]:
        return open_items(self.analysis, (alike.group for alike in (*self.groups, *self.linked)))

    def answers_to(self, activity: str | None, category: str) -> list[Answer]:
        """Oldest first, with those given under the activity's earlier names."""
        return self._answers.get((activity, category), [])

    def answered(self) -> list[tuple[str | None, str]]:
        """The activities and categories that have had an answer."""
        return list(self._answers)

    def _status(
        self, history: tuple[int, ...], is_pending: bool, declared: Bindings, category: str
    ) -> tuple[FlowStatus, Decision | None]:
        if is_pending or not history:
            return FlowStatus.PENDING if is_pending else FlowStatus.NOT_REVIEWED, None
        latest = self._rulings[history[-1]].decision
        approvals = [each for place in history if (each := self._rulings[place]).decision.outcome is Outcome.APPROVED]

        def is_seen(binding: Binding) -> bool:
            """As it is declared, or with what reviewers have said of it, which a review of existing flows shows."""
            if any(one.saw(binding) for one in approvals):
                return True
            settled = self._settle(binding, category, history, FlowStatus.NOT_REVIEWED)
            return any(one.saw(settled) for one in approvals)

        if latest.outcome is Outcome.APPROVED and not all(map(is_seen, declared)):
            return FlowStatus.NOT_REVIEWED, None
        return FlowStatus(latest.outcome.value), latest

    def _settle(self, binding: Binding, category: str, history: tuple[int, ...], status: FlowStatus) -> Binding:
        """Applies approvals and answers in the order in which they were given."""
        declared = binding
        said: list[_Ruling | Answer] = [self._rulings[place] for place in history]
        said += self.answers_to(binding.activity, category)
        answered: set[str] = set()
        for each in sorted(
            said, key=lambda one: one.answered_at if isinstance(one, Answer) else one.decision.decided_at
        ):
            if isinstance(each, Answer):
                values = each.values_for(binding, answered)
                answered |= values.keys()
            else:
                # A review of existing flows shows the obligations with what reviewers have said of them.
                values = _approved_values(
                    each.decision, each.declared, binding if binding.obligations in each.declared else declared
                )
                answered -= {part for name in values for part in parts_of(name)}
            if values:
                binding = binding.decided(Obligations().model_copy(update=values))
        return replace(binding, is_approved=True) if status is FlowStatus.APPROVED else binding


def _approved_values(decision: Decision, then: tuple[Obligations, ...], now: Binding) -> dict[str, object]:
    """A supplied value holds until the declared one changes."""
    values = decision.values_for(now) if decision.outcome is Outcome.APPROVED else {}
    return {
        name: value
        for name, value in values.items()
        if any(says_the_same(each, now.obligations, name) for each in then)
    }
