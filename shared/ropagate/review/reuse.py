"""Whether the base's own analysis still holds for the tables that a build leaves alone."""

from ropagate.artifacts.model import Project, RelationName
from ropagate.privacy.flows.tracing import Tracing


def is_reusable(base: Project, aligned: Tracing, head: Project) -> bool:
    """Not if it lists a table that is gone, or if aligning the base with the head has taught it something."""
    tables = [uid for uid, node in base.nodes.items() if node.holds_data]
    return (
        all(uid in head.nodes and head.nodes[uid].holds_data for uid in tables)
        and all(_known_of(uid, base) == _known_of(uid, aligned.project) for uid in tables)
        and not _resolves_more_names(base, aligned)
    )


def _known_of(uid: str, project: Project) -> object:
    node, entry = project.nodes[uid], project.catalog.get(uid)
    identifiers = {name.identifier for name in _names(uid, project)}
    columns = list(entry.columns.items()) if entry else None
    return node.keys, node.foreign_keys, node.compiled_code, node.materialized, identifiers, columns


def _resolves_more_names(base: Project, aligned: Tracing) -> bool:
    """The head's target gives every table another name. That matters only where SQL may have it hard-coded."""
    for uid, relation in aligned.lineage.relations.items():
        for read in relation.undeclared:
            code = (base.nodes[uid].compiled_code or base.nodes[uid].raw_code).lower()
            if any(name.schema.lower() in code for name in _names(read, aligned.project) - _names(read, base)):
                return True
    return False


def _names(uid: str, project: Project) -> set[RelationName]:
    node = project.nodes[uid]
    return {name for name in (node.relation, *node.other_relations) if name}
