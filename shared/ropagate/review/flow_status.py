"""What has been said about each flow of one analysis: its obligations, and who reviewed it."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from enum import StrEnum

from pydantic import AwareDatetime

from ropagate.privacy.model import Analysis, Flow
from ropagate.privacy.obligations import Binding, bind, declared_values
from ropagate.privacy.policy.model import Obligations, Strict
from ropagate.review.decisions import DecidedChange, Decision, Outcome


class FlowStatus(StrEnum):
    NOT_REVIEWED = "not_reviewed"
    PENDING = "pending"
    APPROVED = "approved"
    REJECTED = "rejected"


class Answer(Strict):
    """Fills the gaps of every flow of one category in one activity, and approves none of them."""

    activity: str | None
    category: str
    obligations: Obligations
    reviewer: str
    reason: str
    answered_at: AwareDatetime


@dataclass(frozen=True, slots=True)
class Entry:
    flow: Flow
    bindings: tuple[Binding, ...]
    status: FlowStatus
    decision: Decision | None = None

    @property
    def state(self) -> str:
        if any(binding.missing for binding in self.bindings):
            return "open"
        return "reviewed" if self.status is FlowStatus.APPROVED else "documented"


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
        self._pending = set(pending)
        self._decided: dict[str, list[tuple[Decision, DecidedChange]]] = {}
        for decision in sorted(decisions, key=lambda each: (each.decided_at, each.id)):
            for change in decision.changes:
                for key in change.flows:
                    self._decided.setdefault(key, []).append((decision, change))
        self._answers: dict[tuple[str | None, str], dict[str, object]] = {}
        for answer in sorted(answers, key=lambda each: each.answered_at):
            self._answers.setdefault((answer.activity, answer.category), {}).update(declared_values(answer.obligations))

    def entries(self) -> Iterator[Entry]:
        return (self.entry(flow) for flow in self.analysis.uses())

    def entry(self, flow: Flow) -> Entry:
        history = self._decided.get(flow.key, [])
        bindings = tuple(self._complete(binding, flow, history) for binding in bind(self.analysis, flow))
        if flow.key in self._pending:
            return Entry(flow, bindings, FlowStatus.PENDING)
        if not history:
            return Entry(flow, bindings, FlowStatus.NOT_REVIEWED)
        latest = history[-1][0]
        return Entry(flow, bindings, FlowStatus(latest.outcome.value), latest)

    def _complete(self, binding: Binding, flow: Flow, history: list[tuple[Decision, DecidedChange]]) -> Binding:
        declared = binding.obligations
        answered = self._answers.get((binding.activity, flow.category), {})
        values = {name: value for name, value in answered.items() if getattr(declared, name) is None}
        for decision, change in history:
            if decision.outcome is Outcome.APPROVED:
                values |= {
                    name: value
                    for name, value in decision.values_for(declared).items()
                    if any(getattr(then, name) == getattr(declared, name) for then in change.declared)
                }
        return binding.decided(Obligations().model_copy(update=values)) if values else binding
