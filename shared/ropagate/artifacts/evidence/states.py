"""Gives each node its state, from the newest result that really ran its present code."""

from collections.abc import Sequence

from ropagate.artifacts.evidence.code_match import CodeMatcher, Match
from ropagate.artifacts.evidence.model import NodeEvidence, NodeState
from ropagate.artifacts.evidence.runs import Result, Run
from ropagate.artifacts.model import Node, NodeKind

# These report `success` though they build nothing.
_DRY_COMMANDS = {"compile", "generate", "docs", "show", "parse", "list", "ls"}
_BUILDING_COMMANDS = {"build", "run", "test", "seed", "snapshot", "retry", "clone", "run-operation"}
_STATES = {
    "error": NodeState.ERRORED,
    "runtimeerror": NodeState.ERRORED,
    "skipped": NodeState.SKIPPED,
    "partialsuccess": NodeState.PARTIAL,
    "noop": NodeState.NO_OP,
    "reused": NodeState.REUSED,
    "pass": NodeState.PASSED,
    "warn": NodeState.WARNED,
    "fail": NodeState.FAILED,
}
_POPULATING = {
    NodeState.BUILT,
    NodeState.CLONED,
    NodeState.REUSED,
    NodeState.PARTIAL,
    # A test that stores its failures has stored some.
    NodeState.WARNED,
    NodeState.FAILED,
}
_TESTS = (NodeKind.TEST, NodeKind.UNIT_TEST)


def node_evidence(node: Node, runs: Sequence[tuple[Run, CodeMatcher]]) -> NodeEvidence:
    """`runs` come oldest first."""
    if node.is_ephemeral and node.kind is NodeKind.MODEL:
        return NodeEvidence(node.kind, NodeState.NOT_RUN, note="Ephemeral: it runs only inside other models.")
    if node.is_stub:
        return NodeEvidence(node.kind, NodeState.NOT_RUN, note="It belongs to another project.")
    note = ""
    for run, matcher in reversed(runs):
        if not (result := run.results.get(node.unique_id)):
            continue
        if run.artifact.command in _DRY_COMMANDS and result.status != "error":
            note = "Compiled, not run."
        elif (match := matcher.match(node)) is Match.CHANGED:
            note = f"It has changed since the run in {run.artifact.name}."
            break
        else:
            return _from_result(node, run, result, match)
    return NodeEvidence(node.kind, NodeState.NOT_RUN, note=note)


def _from_result(node: Node, run: Run, result: Result, match: Match) -> NodeEvidence:
    state = _state(node, run, result)
    is_loaded_seed = state is NodeState.BUILT_EMPTY and node.kind is NodeKind.SEED and result.rows_affected != 0
    may_be_empty = run.empty is None and state is NodeState.BUILT and node.kind is NodeKind.MODEL
    notes = {
        "The artifacts cannot confirm that this is the code that ran.": match is Match.UNCONFIRMED,
        "dbt loaded this seed's rows despite --empty.": is_loaded_seed,
        "The artifacts do not say whether it ran with --empty.": may_be_empty and not result.rows_affected,
        "It ran against empty tables.": run.empty and node.kind is NodeKind.TEST and state is NodeState.PASSED,
    }
    return NodeEvidence(
        kind=node.kind,
        state=state,
        populated=node.holds_data and (state in _POPULATING or is_loaded_seed),
        artifact=run.artifact.name,
        invocation_id=run.artifact.invocation_id,
        completed_at=result.completed_at,
        seconds=result.seconds,
        rows_affected=result.rows_affected,
        query_id=result.query_id,
        failures=result.failures if node.kind in _TESTS else None,
        note=" ".join(text for text, applies in notes.items() if applies),
    )


def _state(node: Node, run: Run, result: Result) -> NodeState:
    if result.status != "success":
        return _STATES.get(result.status, NodeState.UNKNOWN)
    # Under a command that we do not know, only the warehouse's answer shows that something ran.
    if run.artifact.command not in _BUILDING_COMMANDS and not result.has_response:
        return NodeState.UNKNOWN
    if node.kind in _TESTS:
        return NodeState.PASSED
    if run.artifact.command == "clone":
        return NodeState.CLONED
    return NodeState.BUILT_EMPTY if run.empty and node.holds_data else NodeState.BUILT
