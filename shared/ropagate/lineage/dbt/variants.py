"""An incremental model compiles in two ways. Where both are known, its lineage is that of both."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import replace

from msgspec import structs

from ropagate.artifacts.model import Project
from ropagate.lineage.cache.store import ModelCache
from ropagate.lineage.model import Lineage, Relation
from ropagate.lineage.trace import trace_project


def trace_with_branches(
    project: Project,
    incremental_code: Mapping[str, str],
    known_columns: Mapping[str, Collection[str]],
    cache: ModelCache,
    progress: Callable[[int, int], None] | None,
) -> Lineage:
    # Each branch is traced as a model of its own that reads the real one.
    branches = {
        uid: replace(
            project.nodes[uid],
            unique_id=f"{uid}.incremental_branch",
            relation=None,
            other_relations=(),
            compiled_code=code,
            parents=(*project.nodes[uid].parents, uid),
            hooks=(),
        )
        for uid, code in incremental_code.items()
    }
    nodes = {**project.nodes, **{branch.unique_id: branch for branch in branches.values()}}
    lineage = trace_project(replace(project, nodes=nodes), known_columns, cache, progress)
    relations = dict(lineage.relations)
    for uid, branch in branches.items():
        relations[uid] = _merged(uid, relations[uid], relations.pop(branch.unique_id))
    return replace(lineage, relations=relations)


def _merged(uid: str, full: Relation, branch: Relation) -> Relation:
    more = {column.name: column.inputs for column in branch.columns}
    conditions = (
        structs.replace(condition, is_incremental=any(each.node == uid for each in condition.inputs))
        for condition in branch.conditions
    )
    return replace(
        full,
        columns=tuple(
            structs.replace(column, inputs=tuple(dict.fromkeys(column.inputs + more.get(column.name, ()))))
            for column in full.columns
        ),
        conditions=tuple(dict.fromkeys((*full.conditions, *conditions))),
        reads=tuple(dict.fromkeys(full.reads + branch.reads)),
    )
