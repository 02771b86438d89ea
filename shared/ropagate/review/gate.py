"""Compares a build with its base."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

from ropagate.lineage.cache.store import ModelCache
from ropagate.lineage.model import Cache, Search
from ropagate.privacy.analyse import Analyser
from ropagate.privacy.flows.source_columns import SourceColumns
from ropagate.privacy.flows.tracing import Names, Progress, Tracing, trace_marks
from ropagate.privacy.model import Analysis, Finding
from ropagate.privacy.policy.model import Gate, Policy
from ropagate.review.align.affected import affected_tables, within
from ropagate.review.align.moved_marks import find_moves, with_moved_conditions, written_marks
from ropagate.review.align.new_marks import RemarkedBase, with_new_marks
from ropagate.review.align.pair import Pair
from ropagate.review.align.renames import find_renames, rename_changes, renamed
from ropagate.review.align.twins import with_origins_of_head
from ropagate.review.build import Build, align, complete
from ropagate.review.causes import with_causes
from ropagate.review.changes import Action, Change, ChangeKind
from ropagate.review.diff.claims import claim_changes
from ropagate.review.diff.flows import flow_changes, meaning_of
from ropagate.review.diff.linked import linked_changes
from ropagate.review.diff.macros import macro_changes
from ropagate.review.diff.marks import mark_changes
from ropagate.review.diff.obligations import obligation_changes
from ropagate.review.diff.rules import (
    other_projects_rules,
    rule_changes,
    rule_loosenings,
    rules_in_force,
    with_barred_transfers,
)
from ropagate.review.diff.settings import setting_changes
from ropagate.review.diff.shaping import shaping_changes
from ropagate.review.diff.tables import table_changes
from ropagate.review.diff.targets import target_changes
from ropagate.review.diff.unmarked_columns import unmarked_columns
from ropagate.review.diff.written import written_changes
from ropagate.review.edits import Edits
from ropagate.review.latent import Latent, latent_nodes


@dataclass(frozen=True)
class Comparison:
    # The head with its gaps filled: what a later build is compared with.
    state: Build
    _analyser: Callable[[], Analyser] = field(compare=False, repr=False)
    changes: tuple[Change, ...]
    # The base's settings, so that a build cannot loosen the rules that judge it.
    gate: Gate
    # Those of the analysis that the base did not have.
    findings: tuple[Finding, ...] = ()
    # With no mark at all, a build passes whatever it does.
    is_unmarked: bool = False
    # Of the whole head.
    tracing: Tracing = field(compare=False, repr=False, kw_only=True)
    # The tables that can differ from the base's. None if those are all, or if a table is gone.
    part: Analysis | None = field(default=None, compare=False, repr=False, kw_only=True)

    @cached_property
    def analyser(self) -> Analyser:
        """Of the whole head. The changes need only a part of it, so it is made when it is asked for."""
        return self._analyser()

    @property
    def analysis(self) -> Analysis:
        return self.analyser.analysis


def first_baseline(head: Build, cache: Cache | None = None) -> Comparison:
    state = complete(head, None)
    tracing = trace_marks(state.project, state.rules, cache)
    analyser = Analyser(tracing)
    return Comparison(state, lambda: analyser, (), state.rules.policy.gate, analyser.analysis.findings, tracing=tracing)


def compare(
    base: Build,
    head: Build,
    cache: Cache | None = None,
    progress: Progress | None = None,
    also_judged_by: Policy | None = None,
) -> Comparison:
    """`also_judged_by` is the newest default-branch build's policy, whose rules and gate count where stricter."""
    complete(base, None)
    state = complete(head, base)
    # Both sides see the other projects as they are now, so that what those merged is not laid at this build's door.
    base = replace(base, rules=replace(base.rules, others=head.rules.others))
    uncompiled = frozenset(
        uid for uid, node in head.project.nodes.items() if node.compiled_code is None and node.has_query
    )
    sides = _Sides(base, align(base, state), state, uncompiled, ModelCache(cache, state.project.name))
    policies = [base.rules.policy, *filter(None, [also_judged_by])]
    comparison = _compared(sides, policies, Latent(frozenset(), frozenset()), progress)
    latent = latent_nodes(sides.aligned.project, state.project, uncompiled)
    if comparison.is_unmarked or not (latent.edited or latent.uncompiled):
        return comparison
    return replace(comparison, changes=_with_latent(comparison, _compared(sides, policies, latent, None)))


class _Sides(NamedTuple):
    base: Build
    # The base as seen with all that the head knows.
    aligned: Build
    head: Build
    uncompiled: frozenset[str]
    models: ModelCache


def _compared(sides: _Sides, policies: Sequence[Policy], latent: Latent, progress: Progress | None) -> Comparison:
    head, base, models = sides.head, sides.aligned, sides.models
    in_base = Search(latent=latent.edited, incremental_code=base.incremental_code)
    in_head = Search(None, latent.edited | latent.uncompiled, sides.uncompiled, head.incremental_code)
    whole = trace_marks(head.project, head.rules, models, progress, None, in_head)
    earlier = trace_marks(base.project, base.rules, models, progress, None, in_base)
    keys = whole.keys.joined(earlier.keys)
    whole, earlier = replace(whole, keys=keys), replace(earlier, keys=keys)
    scope = affected_tables(earlier, whole)
    now = Analyser(within(whole, scope))
    after = now.analysis

    def again(names: Names) -> Tracing:
        return within(replace(trace_marks(base.project, base.rules, models, None, names, in_base), keys=keys), scope)

    then = with_new_marks(within(earlier, scope), now, after, again)
    known = set(then.analysis.findings)
    has_marks = bool(whole.placement.marks) or any(each.categories for each in whole.placement.of_nodes.values())
    is_whole = scope >= whole.lineage.relations.keys()
    return Comparison(
        head,
        lambda: now if is_whole else Analyser(whole),
        _changes(then, now, after, sides, policies, has_marks=has_marks),
        _strictest([policy.gate for policy in policies]),
        tuple(finding for finding in after.findings if finding not in known),
        is_unmarked=not has_marks,
        tracing=whole,
        part=None if is_whole or scope - whole.lineage.relations.keys() else after,
    )


def _with_latent(plain: Comparison, wider: Comparison) -> tuple[Change, ...]:
    """A change that latent code widens is asked about in its wider form."""

    def is_judged(change: Change) -> bool:
        """Latent code adds nothing to this flow in the head. It seems new because such code hid it in the base."""
        compiled = _flow_in(plain, change) if change.kind is ChangeKind.FLOW_ADDED else None
        return compiled is not None and compiled == _flow_in(wider, change)

    changes, stopping = plain.changes, (Action.FORBID, Action.REVIEW)
    known = {change.fingerprint for change in changes}
    asked = {
        each.subjects[0]: each
        for each in wider.changes
        if each.action in stopping and (each.fingerprint in known or not is_judged(each))
    }
    fingerprints = {change.fingerprint for change in asked.values()}
    others = [each for each in changes if each.subjects[0] not in asked and each.fingerprint not in fingerprints]
    return tuple(sorted((*asked.values(), *others), key=_urgency))


def _flow_in(comparison: Comparison, change: Change) -> object:
    table = comparison.analysis.tables.get(change.node)
    if table is None or change.column not in table.columns:
        return None
    meanings = [meaning_of(flow) for flow in table.columns[change.column].flows if flow.key in change.flows]
    return (meanings, table.on_targets) if meanings else None


def _changes(
    then: RemarkedBase, now: Analyser, after: Analysis, sides: _Sides, policies: Sequence[Policy], *, has_marks: bool
) -> tuple[Change, ...]:
    renames = find_renames(then.analysis, after, SourceColumns(then.tracing), SourceColumns(now.tracing))
    before = with_origins_of_head(renamed(then.analysis, renames), after, then.tracing.lineage, now.tracing.lineage)
    moves = find_moves(before, after, then.tracing, now.tracing, renames)
    pair = Pair(with_moved_conditions(before, moves), after, moves, has_marks)
    twins = {uid for group in {*then.tracing.lineage.twins} - {*now.tracing.lineage.twins} for uid in group}
    edits = Edits(then.tracing.project, now.tracing.project, renames, pair)
    policies = [then.tracing.rules.policy, *policies[1:], now.tracing.rules.policy]
    rules = rules_in_force(policies, then.tracing.project, now.tracing.project, renames)
    rules += other_projects_rules(then.tracing, now.tracing, renames)
    changes = (
        *rule_changes(pair, rules),
        *rule_loosenings(pair),
        *mark_changes(
            pair,
            [each for each in then.added if each.node not in twins],
            now.flags,
            written_marks(then.tracing, renames),
        ),
        *claim_changes(pair, then.unclaimed),
        *flow_changes(pair, edits),
        *target_changes(pair),
        *written_changes(pair, edits),
        *shaping_changes(pair),
        *table_changes(pair),
        *linked_changes(pair),
        *obligation_changes(pair),
        *unmarked_columns(pair, edits, sides.base.project, then.tracing.lineage, now.tracing.lineage),
        *setting_changes(pair, edits),
        *macro_changes(pair, edits),
        *rename_changes(pair, then.analysis, renames),
    )
    # What nobody can approve is not also asked about.
    forbidden = {key for change in changes if change.action is Action.FORBID for key in change.flows}
    allowed = (
        each for each in changes if each.action is not Action.REVIEW or not each.flows or not forbidden >= {*each.flows}
    )
    distinct = {change.fingerprint: with_barred_transfers(change, pair, rules) for change in allowed}
    return tuple(sorted(with_causes(list(distinct.values()), pair, edits), key=_urgency))


def _strictest(gates: Sequence[Gate]) -> Gate:
    mode = "warn" if all(gate.mode == "warn" for gate in gates) else "block"
    return gates[0].model_copy(update={"mode": mode, "decision_days": min(gate.decision_days for gate in gates)})


def _urgency(change: Change) -> tuple[int, bool, bool]:
    return list(Action).index(change.action), not change.is_special, not change.leaves_company
