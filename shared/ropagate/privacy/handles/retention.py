"""The column that a table's retention runs from, and what its retention test last found."""

import re
from collections.abc import Mapping

from ropagate.artifacts.evidence.model import Evidence, NodeState
from ropagate.artifacts.model import Node, NodeKind, Project
from ropagate.digest import digest
from ropagate.lineage.model import UNLISTED
from ropagate.privacy.handles.model import RetentionRun
from ropagate.privacy.model import Table
from ropagate.privacy.policy.globs import glob
from ropagate.privacy.policy.model import Policy
from ropagate.privacy.spelling import squash, unquoted

TEST_PREFIX = "ropagate_retention_"
_META_KEYS = ("retentionfrom", "gdprretentionfrom")
_COMMENT = re.compile(r"\{#.*?#\}", re.DOTALL)
_ANY_ROW = ("!=0", "<>0", ">0", ">=1")
_ENDED = (NodeState.PASSED, NodeState.WARNED, NodeState.FAILED)


def retention_column(node: Node, table: Table, policy: Policy, columns: Mapping[str, str]) -> tuple[str, bool]:
    """The table's own meta outranks its activities. `columns` maps names in lower case to the stored ones."""
    for column in node.columns:
        if str(_said(column.meta)).lower() in ("true", "yes"):
            return columns.get(column.name.lower(), column.name), column.name.lower() in columns
    if isinstance(own := _said(node.meta), str) and own.strip():
        return _named(own, table, columns)
    entries = [entry.rpartition(".") for name in table.activities for entry in policy.activities[name].retention_from]
    for pattern, _, name in entries:
        if pattern and (glob(pattern)(table.name) or glob(pattern)(node.name)):
            return _named(name, table, columns)
    names = (unquoted(name.strip()).lower() for pattern, _, name in entries if not pattern)
    return next((columns[name] for name in names if name in columns), ""), True


def code_digest(code: str) -> str:
    """Whatever a formatter does to layout and letter case."""
    return digest("".join(_COMMENT.sub("", code).lower().replace("'", '"').split()))[:16]


def retention_runs(project: Project, evidence: Evidence | None) -> dict[str, RetentionRun]:
    empty_runs = {run.artifact for run in evidence.runs if run.empty} if evidence else set()
    runs: dict[str, RetentionRun] = {}
    for uid, node in project.nodes.items():
        if node.kind is not NodeKind.TEST or not node.name.startswith(TEST_PREFIX) or len(node.parents) != 1:
            continue
        run, result = RetentionRun(code_digest(node.raw_code)), evidence.nodes.get(uid) if evidence else None
        if result and result.state in _ENDED and result.artifact not in empty_runs and _is_telling(node, result.state):
            overdue = result.failures or int(result.state is not NodeState.PASSED)
            run = RetentionRun(run.digest, result.completed_at, overdue)
        if node.parents[0] not in runs or runs[node.parents[0]].ran_at < run.ran_at:
            runs[node.parents[0]] = run
    return runs


def _is_telling(test: Node, state: NodeState) -> bool:
    """A folder can hand down settings with which a test passes on overdue rows. dbt then reports no failures."""
    config = test.config
    thresholds = ("warn_if",) if str(config.get("severity")).lower() == "warn" else ("warn_if", "error_if")
    notices_one = any("".join(str(config.get(each, "!=0")).split()) in _ANY_ROW for each in thresholds)
    counts_rows = config.get("limit") != 0 and config.get("fail_calc", "count(*)") == "count(*)"
    return counts_rows and (notices_one or state is not NodeState.PASSED)


def _said(meta: Mapping[str, object]) -> object:
    return next((value for key, value in meta.items() if squash(key) in _META_KEYS), None)


def _named(name: str, table: Table, columns: Mapping[str, str]) -> tuple[str, bool]:
    name = unquoted(name.strip())
    return columns.get(name.lower(), name), name.lower() in columns or UNLISTED in table.columns
