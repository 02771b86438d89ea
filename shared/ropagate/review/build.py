"""A project with its rules, and how one build's gaps are filled from another's."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from ropagate.artifacts.model import CatalogEntry, Node, NodeKind, Project
from ropagate.errors import UnusableInput
from ropagate.privacy.policy.bundle import PolicyBundle
from ropagate.review.unchanged import unchanged_nodes
from ropagate.text import listing

_COMPILE = (
    "`dbt parse`, `test`, `seed` and `source freshness` leave a manifest without SQL, and `dbt build` leaves out "
    "what it skipped. Run `dbt compile{selection}` last, and use its manifest."
)
# Bounds what a long line of builds on ever-new targets would pile up.
_REMEMBERED_RELATIONS = 4
_BY_TARGET = re.compile(r"\btarget\s*[.\[]|\benv_var\s*\(")


@dataclass(frozen=True, slots=True)
class Build:
    project: Project
    rules: PolicyBundle
    # By node: SQL last seen with the `is_incremental()` branch, where this build was compiled without it.
    incremental_code: Mapping[str, str] = field(default_factory=dict, repr=False)


def complete(head: Build, base: Build | None) -> Build:
    """The head, with the base's SQL for unchanged nodes that dbt left uncompiled, and its last known catalog."""
    if base is None:
        _require_some_sql(head.project)
        return head
    project = _as_on_base_target(head.project, base.project)
    unchanged = unchanged_nodes(base.project, project)
    _require_changed_sql(project, unchanged)
    project = _filled(project, base.project, unchanged)
    branches = {uid: code for uid in sorted(unchanged) if (code := _incremental_code(project.nodes[uid], base))}
    return Build(project, head.rules, branches)


def align(base: Build, head: Build) -> Build:
    """The base as seen with all that the completed head knows, so that better artifacts alone raise nothing."""
    unchanged = unchanged_nodes(base.project, head.project)
    nodes = dict(base.project.nodes)
    catalog = dict(base.project.catalog)
    for uid in nodes.keys() & head.project.nodes.keys():
        node, later = nodes[uid], head.project.nodes[uid]
        node = _also_known_as(node, later)
        if (node.keys, node.foreign_keys) != (later.keys, later.foreign_keys):
            # A new test tells that a column is a key. It was one before.
            node = replace(node, keys=later.keys, foreign_keys=later.foreign_keys)
        if uid in unchanged and node.compiled_code is None:
            node = replace(node, compiled_code=later.compiled_code)
        if later.is_ephemeral and node.relation and not node.is_ephemeral:
            # Its children inline its logic now, so they must be seen to have done so before.
            node = replace(node, materialized="ephemeral", other_relations=(node.relation, *node.other_relations))
        nodes[uid] = node
        if entry := head.project.catalog.get(uid):
            catalog[uid] = _aligned_entry(node, catalog.get(uid), entry, is_unchanged=uid in unchanged)
    project = replace(base.project, nodes=nodes, catalog=catalog)
    return replace(base, project=project if project.offstage else _as_format_2(project, head.project))


def _as_format_2(base: Project, head: Project) -> Project:
    """What format 1 did not store is taken to have been as it is now, so that an upgrade raises nothing."""
    hosts = {uid: replace(each, host=head.exposures.get(uid, each).host) for uid, each in base.exposures.items()}
    nodes = dict(base.nodes)
    for uid in nodes.keys() & head.nodes.keys():
        nodes[uid] = replace(nodes[uid], checksum=head.nodes[uid].checksum)
        if rules := {column.name: column.constraints for column in head.nodes[uid].columns if column.constraints}:
            columns = tuple(replace(each, constraints=rules.get(each.name, ())) for each in nodes[uid].columns)
            nodes[uid] = replace(nodes[uid], columns=columns)
    return replace(base, nodes=nodes, exposures=hosts, offstage=head.offstage)


def _aligned_entry(node: Node, own: CatalogEntry | None, later: CatalogEntry, is_unchanged: bool) -> CatalogEntry:
    if own is None or (node.has_query and is_unchanged):
        return later
    if node.has_query:
        return own
    # A column that only the catalog knew, and no longer does, may just be missing from a stale one.
    kept = {name.lower() for name in (*later.columns, *(column.name for column in node.columns))}
    return replace(own, columns={name: type_ for name, type_ in own.columns.items() if name.lower() in kept})


def _as_on_base_target(head: Project, base: Project) -> Project:
    """Settings whose Jinja is the same, and which came out otherwise on another target, keep the base's values."""
    nodes = dict(head.nodes)
    for uid, node in head.nodes.items():
        earlier = base.nodes.get(uid)
        if earlier is None or node.relation == earlier.relation:
            continue
        if _is_set_by_target("grants", node, earlier):
            nodes[uid] = replace(nodes[uid], grantees=earlier.grantees)
        # Whether a model is ephemeral shows in its children's SQL, so that must stay as it was compiled.
        if _is_set_by_target("materialized", node, earlier) and not (node.is_ephemeral or earlier.is_ephemeral):
            nodes[uid] = replace(nodes[uid], materialized=earlier.materialized)
    return replace(head, nodes=nodes)


def _is_set_by_target(key: str, node: Node, earlier: Node) -> bool:
    written = node.unrendered_config.get(key)
    return written == earlier.unrendered_config.get(key) and bool(_BY_TARGET.search(str(written)))


def _filled(head: Project, base: Project, unchanged: set[str]) -> Project:
    nodes = dict(head.nodes)
    for uid in nodes.keys() & base.nodes.keys():
        node, earlier = nodes[uid], base.nodes[uid]
        node = _also_known_as(node, earlier)
        if (node.keys, node.foreign_keys) != (earlier.keys, earlier.foreign_keys):
            # Deleting the test that showed a column to be a key does not make it less of one.
            keys = tuple(sorted({*node.keys, *earlier.keys}))
            node = replace(node, keys=keys, foreign_keys={**earlier.foreign_keys, **node.foreign_keys})
        if uid in unchanged and node.compiled_code is None:
            node = replace(node, compiled_code=earlier.compiled_code)
        nodes[uid] = node
    catalog: Mapping[str, CatalogEntry] = {uid: entry for uid, entry in head.catalog.items() if entry.columns}
    inherited = {
        uid: replace(entry, is_inherited=True)
        for uid, entry in base.catalog.items()
        if uid in nodes and uid not in catalog
    }
    catalog = {**inherited, **catalog}
    return replace(head, nodes=nodes, catalog=catalog)


def _incremental_code(node: Node, base: Build) -> str | None:
    """No artifact says which way a model was compiled. The branch names the model's table, or else adds code."""
    own = node.compiled_code
    if node.materialized != "incremental" or own is None or names_itself(node, own):
        return None
    earlier = (base.project.nodes[node.unique_id].compiled_code, base.incremental_code.get(node.unique_id))
    code = max(filter(None, (own, *earlier)), key=lambda each: (names_itself(node, each), len(each)))
    return code if code != own and (names_itself(node, code) or "is_incremental" in node.raw_code) else None


def names_itself(node: Node, code: str) -> bool:
    unquoted = code.translate(str.maketrans("", "", '"`[]')).lower()
    relations = (each for each in (node.relation, *node.other_relations) if each)
    return any(re.search(re.escape(f"{each.schema}.{each.identifier}".lower()) + r"\b", unquoted) for each in relations)


def _also_known_as(node: Node, other: Node) -> Node:
    if node.relation == other.relation and not (node.other_relations or other.other_relations):
        return node
    candidates = dict.fromkeys((*node.other_relations, *other.other_relations, other.relation))
    known = [each for each in candidates if each and each != node.relation]
    # The oldest stays: SQL carried over from the first baseline names its parents by it.
    return replace(node, other_relations=tuple(known[:1] + known[1:][1 - _REMEMBERED_RELATIONS :]))


def _needs_sql(node: Node) -> bool:
    return node.kind is NodeKind.MODEL and node.has_query and node.language == "sql" and bool(node.raw_code.strip())


def _require_some_sql(project: Project) -> None:
    if any(node.compiled_code and _needs_sql(node) for node in project.nodes.values()):
        return
    if models := [node for node in project.nodes.values() if _needs_sql(node)]:
        raise UnusableInput(
            f"None of the baseline's {len(models)} models has compiled SQL, so no flow can be traced.",
            _COMPILE.format(selection=""),
        )


def _require_changed_sql(project: Project, unchanged: set[str]) -> None:
    read = {parent for node in project.nodes.values() if node.has_query for parent in node.parents}
    missing = sorted(
        node.label
        for uid, node in project.nodes.items()
        if node.compiled_code is None and uid not in unchanged and _needs_sql(node)
        if not node.is_ephemeral or uid in read
    )
    if missing:
        raise UnusableInput(
            f"These models are new or changed in code, config or macros, but have no compiled SQL: {listing(missing)}.",
            _COMPILE.format(selection=" --select state:modified+ --defer --state BASE"),
        )
