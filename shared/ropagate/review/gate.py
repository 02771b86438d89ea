"""Compares a build with its base."""

from dataclasses import dataclass

from ropagate.lineage.model import Cache
from ropagate.privacy.analyse import Analyser
from ropagate.privacy.model import Analysis, Finding
from ropagate.privacy.policy import Gate
from ropagate.privacy.tracing import Progress, trace_marks
from ropagate.review.changes import Action, Change
from ropagate.review.claim_changes import claim_changes
from ropagate.review.flow_changes import flow_changes
from ropagate.review.hindsight import with_hindsight
from ropagate.review.mark_changes import mark_changes
from ropagate.review.moves import find_moves, with_moved_conditions, written_marks
from ropagate.review.obligation_changes import obligation_changes
from ropagate.review.pair import Pair
from ropagate.review.renames import find_renames, rename_changes, renamed
from ropagate.review.roots import Roots
from ropagate.review.shaping_changes import shaping_changes
from ropagate.review.state import State, align, complete
from ropagate.review.table_changes import table_changes
from ropagate.review.unmarked_columns import unmarked_columns
from ropagate.review.unseen_branches import unseen_branches


@dataclass(frozen=True, slots=True)
class Comparison:
    # The head with its gaps filled: what a later build is compared with.
    state: State
    analysis: Analysis
    changes: tuple[Change, ...]
    # The base's settings, so that a build cannot loosen the rules that judge it.
    gate: Gate
    # Those of the analysis that the base did not have.
    findings: tuple[Finding, ...] = ()


def first(head: State, cache: Cache | None = None) -> Comparison:
    state = complete(head, None)
    analysis = _analyser(state, cache).analysis()
    return Comparison(state, analysis, (), state.rules.policy.gate, analysis.findings)


def compare(base: State, head: State, cache: Cache | None = None, progress: Progress | None = None) -> Comparison:
    complete(base, None)
    state = complete(head, base)
    cache = _Remembering(cache)
    now = _analyser(state, cache, progress)
    after = now.analysis()
    then = with_hindsight(align(base, state), now, after, cache)
    renames = find_renames(then.analysis, after, Roots(then.tracing), Roots(now.tracing))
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
    distinct = sorted({change.fingerprint: change for change in changes}.values(), key=_urgency)
    known = set(then.analysis.findings)
    findings = tuple(finding for finding in after.findings if finding not in known)
    findings += tuple(unseen_branches(base.project, state.project, after))
    return Comparison(state, after, tuple(distinct), base.rules.policy.gate, findings)


def _analyser(state: State, cache: Cache | None, progress: Progress | None = None) -> Analyser:
    return Analyser(trace_marks(state.project, state.rules, cache, progress, incremental_code=state.incremental_code))


def _urgency(change: Change) -> tuple[int, bool, bool]:
    return list(Action).index(change.action), not change.is_special, not change.leaves_company


class _Remembering:
    """Lets the base reuse the head's lineage, with or without a cache behind it."""

    def __init__(self, behind: Cache | None) -> None:
        self._behind = behind
        self._blobs: dict[str, bytes] = {}

    def get(self, key: str) -> bytes | None:
        return self._blobs.get(key) or (self._behind.get(key) if self._behind else None)

    def put(self, key: str, value: bytes) -> None:
        self._blobs[key] = value
        if self._behind:
            self._behind.put(key, value)
