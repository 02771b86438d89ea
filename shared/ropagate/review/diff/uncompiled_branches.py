"""Warns of edits that the artifacts cannot show: those in an incremental branch that dbt did not compile."""

import re
from collections.abc import Iterator

from ropagate.artifacts.model import Node, Project
from ropagate.privacy.model import Analysis, Finding
from ropagate.review.build import names_itself

_BRANCH = re.compile(r"is_incremental\s*\(\s*\)(.*?)\{%-?\s*(?:else|elif|endif)\b", re.DOTALL)
# The usual branch only filters on the model's own table, which brings in no data.
_READS_MORE = re.compile(r"\b(?:ref|source)\s*\(|\b(?:union|join)\b", re.IGNORECASE)


def uncompiled_branches(base: Project, head: Project, analysis: Analysis) -> Iterator[Finding]:
    for uid, node in head.nodes.items():
        if node.materialized != "incremental" or names_itself(node, node.compiled_code or ""):
            continue
        edited = _branches(node) - _branches(base.nodes.get(uid))
        reads_data = any(analysis.tables[parent].flows for parent in node.parents if parent in analysis.tables)
        if reads_data and any("this" in branch and _READS_MORE.search(branch) for branch in edited):
            yield Finding(
                "incremental_branch_unseen",
                f"{node.label} has a new or changed incremental branch that reads other rows, and was compiled "
                "without it, so that branch is not judged yet. To judge it now, build the model and compile it again.",
                uid,
            )


def _branches(node: Node | None) -> set[str]:
    return {" ".join(branch.split()) for branch in _BRANCH.findall(node.raw_code)} if node else set()
