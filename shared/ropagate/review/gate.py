"""Compares a build with its base."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property

from ropagate.lineage.cache.store import ModelCache
from ropagate.lineage.model import Cache
from ropagate.privacy.analyse import Analyser
from ropagate.privacy.flows.tracing import Names, Progress, Tracing, trace_marks
from ropagate.privacy.model import Analysis, Finding
from ropagate.privacy.policy.model import Gate
from ropagate.review.align.affected import affected_tables, within
from ropagate.review.align.moved_marks import find_moves, with_moved_conditions, written_marks
from ropagate.review.align.new_marks import RemarkedBase, with_new_marks
from ropagate.review.align.pair import Pair
from ropagate.review.align.renames import find_renames, rename_changes, renamed
from ropagate.review.align.source_columns import SourceColumns
from ropagate.review.build import Build, align, complete
from ropagate.review.changes import Action, Change
from ropagate.review.diff.claims import claim_changes
from ropagate.review.diff.flows import flow_changes
from ropagate.review.diff.marks import mark_changes
from ropagate.review.diff.obligations import obligation_changes
from ropagate.review.diff.shaping import shaping_changes
from ropagate.review.diff.tables import table_changes
from ropagate.review.diff.uncompiled_branches import uncompiled_branches
from ropagate.review.diff.unmarked_columns import unmarked_columns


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


def compare(base: Build, head: Build, cache: Cache | None = None, progress: Progress | None = None) -> Comparison:
    complete(base, None)
    state = complete(head, base)
    aligned = align(base, state)
    models = ModelCache(cache, state.project.name)
    whole = _trace(state, models, progress)
    earlier = _trace(aligned, models, progress)
    scope = affected_tables(earlier, whole)
    now = Analyser(within(whole, scope))
    after = now.analysis()
    then = with_new_marks(
        within(earlier, scope), now, after, lambda names: within(_trace(aligned, models, None, names), scope)
    )
    changes = _changes(then, now, after, base, head)
    known = set(then.analysis.findings)
    findings = tuple(finding for finding in after.findings if finding not in known)
    findings += tuple(uncompiled_branches(base.project, state.project, after))
    is_flagged = any(each.categories for each in whole.placement.of_nodes.values())
    is_whole = scope >= whole.lineage.relations.keys()
    return Comparison(
        state,
        lambda: after if is_whole else Analyser(whole).analysis(),
        changes,
        base.rules.policy.gate,
        findings,
        is_unmarked=not whole.placement.marks and not is_flagged,
    )


def _changes(then: RemarkedBase, now: Analyser, after: Analysis, base: Build, head: Build) -> tuple[Change, ...]:
    renames = find_renames(then.analysis, after, SourceColumns(then.tracing), SourceColumns(now.tracing))
    before = renamed(then.analysis, renames)
    moves = find_moves(before, after, then.tracing, now.tracing, renames)
    pair = Pair(with_moved_conditions(before, moves), after, moves)
    changes = (
        *mark_changes(pair, then.added, now.flags, written_marks(then.tracing, renames)),
        *claim_changes(pair, then.unclaimed),
        *flow_changes(pair),
        *shaping_changes(pair),
        *table_changes(pair),
        *obligation_changes(pair),
        *unmarked_columns(pair, base.project, head.project),
        *rename_changes(pair, then.analysis, renames),
    )
    return tuple(sorted({change.fingerprint: change for change in changes}.values(), key=_urgency))


def _trace(state: Build, models: ModelCache, progress: Progress | None = None, known: Names | None = None) -> Tracing:
    return trace_marks(state.project, state.rules, models, progress, known, state.incremental_code)


def _urgency(change: Change) -> tuple[int, bool, bool]:
    return list(Action).index(change.action), not change.is_special, not change.leaves_company
