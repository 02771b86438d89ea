"""Changes in what is declared about flows that stay. One edit is one change, however many flows it touches."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from ropagate.privacy.groups import Grouper
from ropagate.privacy.model import Flow, Table
from ropagate.privacy.obligations import RETENTION, Binding, StatedBy, bind_table, merged, parts_of, plain
from ropagate.privacy.policy.model import Obligations, Transfer
from ropagate.review.align.pair import Pair
from ropagate.review.changes import Action, Change, ChangeKind
from ropagate.review.diff.activities import activity_changes
from ropagate.review.diff.policy import loosenings
from ropagate.review.wording import OBLIGATIONS, data_named, obligation_value
from ropagate.text import counted, listing

_COMPARED = tuple(name for name in Obligations.model_fields if name not in RETENTION[1:])


class _ByCriterion(NamedTuple):
    criterion: str
    most_days: int | None


class _Edit(NamedTuple):
    kind: ChangeKind
    action: Action
    # The node whose YAML or activity was edited. Empty where the policy was edited for all alike.
    node: str
    activity: str | None
    # What happened, such as "the retention goes from 30 days to 90 days".
    clause: str
    meaning: tuple[object, ...]


@dataclass(slots=True)
class _Reach:
    flows: list[Flow] = field(default_factory=list)
    tables: set[str] = field(default_factory=set)
    categories: set[str] = field(default_factory=set)
    bindings: list[Binding] = field(default_factory=list)


def obligation_changes(pair: Pair) -> Iterator[Change]:
    edits: dict[_Edit, _Reach] = {}
    moves: set[tuple[str, str]] = set()
    for table, category, flow, before, after in _uses_that_stay(pair):
        for binding in after if before != after else ():
            was = _predecessor(before, after, binding)
            if was and was.activity and binding.activity:
                moves.add((was.activity, binding.activity))
            for edit in _edits(pair, table, flow, was, binding):
                reach = edits.setdefault(edit, _Reach())
                reach.flows += [flow] if flow else []
                reach.tables.add(table.unique_id)
                reach.categories.add(category)
                reach.bindings.append(binding)
    yield from (_change(pair, edit, reach) for edit, reach in edits.items())
    yield from activity_changes(pair, moves)
    for loosening in loosenings(pair.before.policy, pair.after.policy):
        yield pair.change(ChangeKind.POLICY_LOOSENED, Action.REVIEW, loosening.key, loosening.summary)


_Bindings = tuple[Binding, ...]


def _uses_that_stay(pair: Pair) -> Iterator[tuple[Table, str, Flow | None, _Bindings, _Bindings]]:
    then, now = Grouper(pair.before), Grouper(pair.after)
    is_said_alike = pair.before.policy == pair.after.policy and not pair.moves and _origins_say_the_same(pair)
    for earlier, table in pair.tables():
        if not earlier or (is_said_alike and _said_of(earlier) == _said_of(table)):
            continue
        before = {flow.key: flow for flow in earlier.flows}
        for flow in table.flows:
            if (was := before.get(pair.former_key(flow))) and pair.matters(flow):
                yield table, flow.category, flow, then.bind(earlier, was), now.bind(table, flow)
        for name in table.shaped_by:
            if pair.is_special(name) and name in earlier.shaped_by:
                yield table, name, None, bind_table(pair.before, earlier, name), bind_table(pair.after, table, name)


def _origins_say_the_same(pair: Pair) -> bool:
    staying = (
        (pair.before.tables[uid], pair.after.tables[uid])
        for uid in {each.node for each in set.intersection(*pair.origins)}
    )
    return all(_said_of(earlier) == _said_of(table) for earlier, table in staying)


def _said_of(table: Table) -> object:
    """All of a table that the obligations and the parties of its flows, and of flows from it, are made from."""
    own = {
        name: (each.obligations, each.collected_for)
        for name, each in table.columns.items()
        if each.obligations or each.collected_for
    }
    return table.activities, table.onward, own


def _edits(pair: Pair, table: Table, flow: Flow | None, was: Binding | None, binding: Binding) -> Iterator[_Edit]:
    if was is None:
        clause = "the data is now also used for this activity"
        yield _Edit(ChangeKind.OBLIGATION_CHANGED, Action.REVIEW, table.unique_id, binding.activity, clause, ("joins",))
        return
    # A table that moves between activities was edited itself; otherwise the activities were.
    has_moved = was.activity != binding.activity and all(
        name in analysis.policy.activities
        for name, analysis in ((was.activity, pair.after), (binding.activity, pair.before))
        if name
    )
    for name in _COMPARED:
        old, new = _value(was.obligations, name), _value(binding.obligations, name)
        if _plain(old) != _plain(new):
            sources = {each.sources.get(part) for each in (was, binding) for part in parts_of(name)}
            yield _Edit(
                *_judged(name, old, new),
                table.unique_id if has_moved else _edited_node(table, flow, sources),
                binding.activity,
                _clause(name, old, new),
                (name, _plain(old), _plain(new)),
            )
    for party in binding.recipients:
        is_known = any(
            each.name.casefold() == party.name.casefold() and each.outside >= party.outside for each in was.recipients
        )
        if party.kind == "party" and not is_known:
            # A project's first activities describe what it does already.
            is_new_use = was.activity or (party.outside and pair.before.policy.activities)
            yield _Edit(
                ChangeKind.RECIPIENT_ADDED if is_new_use else ChangeKind.OBLIGATION_FILLED,
                Action.REVIEW if is_new_use else Action.NOTIFY,
                table.unique_id if has_moved else "",
                binding.activity,
                f"the data now goes to {party.name}, {'outside' if party.outside else 'inside'} the organisation",
                ("party", party.name.casefold(), party.outside),
            )


def _edited_node(table: Table, flow: Flow | None, sources: set[StatedBy | None]) -> str:
    if StatedBy.COLUMN in sources:
        return table.unique_id
    return flow.origin.node if flow and StatedBy.ORIGIN in sources and StatedBy.ACTIVITY not in sources else ""


def _predecessor(before: _Bindings, after: _Bindings, binding: Binding) -> Binding | None:
    """The same activity, else one that the flow has left, by preference one that only changed its name."""
    staying = {each.activity for each in after} - {binding.activity}
    candidates = (each for each in before if each.activity not in staying)
    return max(
        candidates,
        key=lambda each: (each.activity == binding.activity, each.obligations == binding.obligations),
        default=None,
    )


def _value(obligations: Obligations, name: str) -> object:
    if name in RETENTION and obligations.retention_criterion:
        return _ByCriterion(obligations.retention_criterion, obligations.retention_days)
    return getattr(obligations, name)


def _plain(value: object) -> object:
    if isinstance(value, Transfer):
        return tuple(part for place in value.destinations for part in (place.country, place.mechanism))
    if isinstance(value, _ByCriterion):
        return plain(value.criterion), value.most_days
    return plain(value) if isinstance(value, str) else value


def _judged(name: str, old: object, new: object) -> tuple[ChangeKind, Action]:
    if old is None or _gains_mechanism(old, new):
        return ChangeKind.OBLIGATION_FILLED, Action.NOTIFY
    is_only_wording = name == "longer_retention_reason" or (name == "balancing_test" and new is not None)
    return ChangeKind.OBLIGATION_CHANGED, Action.RECORD if _is_shorter(old, new) or is_only_wording else Action.REVIEW


def _gains_mechanism(old: object, new: object) -> bool:
    if not isinstance(old, Transfer) or not isinstance(new, Transfer) or len(old.destinations) != len(new.destinations):
        return False
    places = zip(old.destinations, new.destinations, strict=True)
    return all(was.country == now.country and was.mechanism in (None, now.mechanism) for was, now in places)


def _is_shorter(old: object, new: object) -> bool:
    """When an event falls is not known, so only a limit in days can show that."""
    limit = new.most_days if isinstance(new, _ByCriterion) else new
    if not isinstance(limit, int):
        return False
    if isinstance(old, _ByCriterion):
        is_same = isinstance(new, _ByCriterion) and plain(new.criterion) == plain(old.criterion)
        return is_same and limit <= (old.most_days or limit)
    return isinstance(old, int) and limit <= old


def _clause(name: str, old: object, new: object) -> str:
    if old is None:
        return f"the {OBLIGATIONS[name]} is now declared as {_in_words(name, new)}"
    if new is None:
        return f"the {OBLIGATIONS[name]}, which was {_in_words(name, old)}, is no longer declared"
    return f"the {OBLIGATIONS[name]} changes from {_in_words(name, old)} to {_in_words(name, new)}"


def _in_words(name: str, value: object) -> str:
    if not isinstance(value, _ByCriterion):
        return obligation_value(name, value)
    limit = f" (at most {obligation_value(name, value.most_days)})" if value.most_days else ""
    return obligation_value("retention_criterion", value.criterion) + limit


def _change(pair: Pair, edit: _Edit, reach: _Reach) -> Change:
    table = pair.after.tables.get(edit.node)
    names = [each.name for uid, each in pair.after.tables.items() if uid in reach.tables]
    where = listing(names, 3) if table else counted(len(names), "table")
    activity = f" (activity {edit.activity})" if edit.activity else ""
    # An approval of a longer retention also covers a less long one.
    is_lengthened = edit.meaning[0] in RETENTION and all(isinstance(each, int) for each in edit.meaning[1:])
    return pair.change(
        edit.kind,
        edit.action,
        [edit.activity, edit.meaning, sorted(reach.categories)],
        f"For {data_named(pair.after, reach.categories)} in {where}{activity}, {edit.clause}.",
        table,
        flows=reach.flows,
        categories=reach.categories,
        bindings=merged(reach.bindings) if edit.action is Action.REVIEW else (),
        subject=[edit.activity, edit.meaning[:2], sorted(reach.categories)] if is_lengthened else None,
    )
