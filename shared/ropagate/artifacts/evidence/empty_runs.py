"""Whether a run had `--empty`. dbt v2 leaves the flag out of its run results, so only the SQL shows it."""

import re
from dataclasses import replace

from ropagate.artifacts.evidence.runs import Run
from ropagate.artifacts.model import Node, NodeKind, Project

# What `--empty` puts around each ref.
EMPTY_WRAPPER = re.compile(
    r"\(select \* from ((?:[^\s\"`]|\"[^\"]*\"|`[^`]*`)+) (?:(?:where false )?limit 0|where 1 ?= ?0)\)"
    r"(?: _dbt_limit_subq_\w+)?"
)


def with_empty_inferred(run: Run, project: Project, manifest_invocation: str) -> Run:
    """Most models decide, as one can opt out with `.render()`, and a macro can write the same wrapper."""
    if run.empty is not None:
        return run
    wrote_manifest = bool(manifest_invocation) and run.artifact.invocation_id == manifest_invocation
    wrapped = []
    for unique_id, result in run.results.items():
        if (node := project.nodes.get(unique_id)) and _would_show_it(node, project):
            texts = [sql for sql in (result.compiled_code, node.compiled_code if wrote_manifest else None) if sql]
            if texts:
                wrapped.append(any(map(EMPTY_WRAPPER.search, texts)))
    return replace(run, empty=2 * sum(wrapped) >= len(wrapped)) if wrapped else run


def _would_show_it(node: Node, project: Project) -> bool:
    reads_a_table = any(not project.nodes[parent].is_ephemeral for parent in node.parents if parent in project.nodes)
    is_sql_model = node.kind is NodeKind.MODEL and node.language == "sql"
    return is_sql_model and reads_a_table and not re.search(r"limit 0\)|1 ?= ?0\)", node.raw_code)
