"""Compares a build with its base."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from ropagate.lineage.cache.store import ModelCache
from ropagate.lineage.model import Cache
from ropagate.privacy.analyse import Analyser
from ropagate.privacy.flows.tracing import Names, Progress, Tracing, trace_marks
from ropagate.privacy.model import Analysis, Finding
from ropagate.privacy.policy.model import Gate, Policy
from ropagate.review.align.affected import affected_tables, within
from ropagate.review.align.moved_marks import find_moves, with_moved_conditions, written_marks
from ropagate.review.align.new_marks import RemarkedBase, with_new_marks
from ropagate.review.align.pair import Pair
from ropagate.review.align.renames import find_renames, rename_changes, renamed
from ropagate.review.align.source_columns import SourceColumns
from ropagate.review.align.twins import with_origins_of_head
from ropagate.review.build import Build, align, complete
from ropagate.review.causes import with_causes
from ropagate.review.changes import Action, Change
from ropagate.review.diff.claims import claim_changes
from ropagate.review.diff.flows import flow_changes
from ropagate.review.diff.linked import linked_changes
from ropagate.review.diff.marks import mark_changes
from ropagate.review.diff.obligations import obligation_changes
from ropagate.review.diff.rules import rule_changes, rule_loosenings, rules_in_force, with_barred_transfers
from ropagate.review.diff.shaping import shaping_changes
from ropagate.review.diff.tables import table_changes
from ropagate.review.diff.uncompiled_branches import uncompiled_branches
from ropagate.review.diff.unmarked_columns import unmarked_columns
from ropagate.review.edits import Edits


@dataclass(frozen=True)
class Comparison:
    # The head with its gaps filled: what a later build is compared with.
    state: Build
    _analyse: Callable[[], Analysis] = field(compare=False, repr=False)
    changes: tuple[Change, ...]
    # The base's settings, so that a build cannot loosen the rules that judge it.
    gate: Gate
    # Those of the analysis that the base did not have.
    findings: tuple[Finding, ...] = ()
    # With no mark at all, a build passes whatever it does.
    is_unmarked: bool = False

    @cached_property
    def analysis(self) -> Analysis:
        """Of the whole head. The changes need only a part of it, so it is made when it is asked for."""
        return self._analyse()


def first_baseline(head: Build, cache: Cache | None = None) -> Comparison:
    state = complete(head, None)
    analysis = Analyser(_trace(state, ModelCache(cache, state.project.name))).analysis()
    return Comparison(state, lambda: analysis, (), state.rules.policy.gate, analysis.findings)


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
    aligned = align(base, state)
    models = ModelCache(cache, state.project.name)
    whole = _trace(state, models, progress)
    earlier = _trace(aligned, models, progress)
    keys = whole.keys.joined(earlier.keys)
    whole, earlier = replace(whole, keys=keys), replace(earlier, keys=keys)
    scope = affected_tables(earlier, whole)
    now = Analyser(within(whole, scope))
    after = now.analysis()
    then = with_new_marks(
        within(earlier, scope),
        now,
        after,
        lambda names: within(replace(_trace(aligned, models, None, names), keys=keys), scope),
    )
    policies = [base.rules.policy, *filter(None, [also_judged_by])]
    changes = _changes(then, now, after, base, head, policies)
    known = set(then.analysis.findings)
    findings = tuple(finding for finding in after.findings if finding not in known)
    findings += tuple(uncompiled_branches(base.project, state.project, after))
    is_flagged = any(each.categories for each in whole.placement.of_nodes.values())
    is_whole = scope >= whole.lineage.relations.keys()
    return Comparison(
        state,
        lambda: after if is_whole else Analyser(whole).analysis(),
        changes,
        _strictest([policy.gate for policy in policies]),
        findings,
        is_unmarked=not whole.placement.marks and not is_flagged,
    )


def _changes(
    then: RemarkedBase, now: Analyser, after: Analysis, base: Build, head: Build, policies: Sequence[Policy]
) -> tuple[Change, ...]:
    renames = find_renames(then.analysis, after, SourceColumns(then.tracing), SourceColumns(now.tracing))
    before = with_origins_of_head(renamed(then.analysis, renames), after, then.tracing.lineage, now.tracing.lineage)
    moves = find_moves(before, after, then.tracing, now.tracing, renames)
    pair = Pair(with_moved_conditions(before, moves), after, moves)
    edits = Edits(then.tracing.project, now.tracing.project, renames, pair)
    rules = rules_in_force([*policies, head.rules.policy], then.tracing.project, now.tracing.project, renames)
    changes = (
        *rule_changes(pair, rules),
        *rule_loosenings(pair),
        *mark_changes(pair, then.added, now.flags, written_marks(then.tracing, renames)),
        *claim_changes(pair, then.unclaimed),
        *flow_changes(pair, edits),
        *shaping_changes(pair),
        *table_changes(pair),
        *linked_changes(pair),
        *obligation_changes(pair),
        *unmarked_columns(pair, base.project, head.project),
        *rename_changes(pair, then.analysis, renames),
    )
    distinct = {change.fingerprint: with_barred_transfers(change, pair, rules) for change in changes}
    return tuple(sorted(with_causes(list(distinct.values()), pair, edits), key=_urgency))


def _strictest(gates: Sequence[Gate]) -> Gate:
    mode = "warn" if all(gate.mode == "warn" for gate in gates) else "block"
    return gates[0].model_copy(update={"mode": mode, "decision_days": min(gate.decision_days for gate in gates)})


def _trace(state: Build, models: ModelCache, progress: Progress | None = None, known: Names | None = None) -> Tracing:
    return trace_marks(state.project, state.rules, models, progress, known, state.incremental_code)


def _urgency(change: Change) -> tuple[int, bool, bool]:
    return list(Action).index(change.action), not change.is_special, not change.leaves_company
