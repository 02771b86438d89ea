"""Finds which of a project's tables are another project's, and which of its own the others read."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace

from ropagate.artifacts.model import CatalogEntry, Node, NodeKind, Project, RelationName
from ropagate.errors import UnusableInput
from ropagate.lineage.model import UNLISTED
from ropagate.privacy.model import Category, Finding
from ropagate.privacy.policy.bundle import PolicyBundle
from ropagate.privacy.policy.model import Policy
from ropagate.privacy.projects.hard_coded import undeclared_sources
from ropagate.privacy.projects.model import OfferedColumn, OfferedTable, Outline, Published, Taken
from ropagate.text import listing

# A project's name, and its table.
_Claim = tuple[str, OfferedTable]


@dataclass(frozen=True, slots=True)
class Links:
    # By source or stub: the project and its table. Where several claim it, all count, so none can clear a mark.
    upstream: Mapping[str, tuple[_Claim, ...]] = field(default_factory=dict)
    downstream: Mapping[str, tuple[Taken, ...]] = field(default_factory=dict)
    categories: Mapping[str, Category] = field(default_factory=dict)
    findings: tuple[Finding, ...] = ()

    def columns(self, node: str) -> Iterator[OfferedColumn]:
        return (column for _, table in self.upstream.get(node, ()) for column in table.columns)

    def shaped_by(self, node: str) -> list[str]:
        return sorted({name for _, table in self.upstream.get(node, ()) for name in table.shaped_by})


def offered_names(node: Node) -> tuple[str, ...]:
    """Of a table that this project builds. On a CI target it is known by production's name too."""
    if not (node.has_query or node.kind is NodeKind.SEED) or node.is_ephemeral or not node.relation:
        return ()
    own_id = [node.unique_id] if node.kind is NodeKind.MODEL else []
    return tuple(sorted({*own_id, *(str(each).lower() for each in (node.relation, *node.other_relations))}))


def wanted_names(node: Node, policy: Policy) -> tuple[str, ...]:
    """A mapped name counts beside the table's own, so that no mapping can clear a mark."""
    if node.is_stub:
        return (node.unique_id,)
    if node.kind is not NodeKind.SOURCE or not node.relation:
        return ()
    name = str(node.relation).lower()
    mapped = (
        theirs.lower() + name[len(own) :]
        for own, theirs in policy.upstream.names.items()
        if f"{name}.".startswith(f"{own.lower()}.")
    )
    return tuple(sorted({name, *mapped}))


def outline_of(name: str, project: Project, policy: Policy) -> Outline:
    """Disabled nodes count, as they may run on another target."""
    disabled = project.offstage.disabled.values() if project.offstage else ()
    nodes = [*project.nodes.values(), *disabled, *undeclared_sources(project)]
    offers = frozenset(each for node in nodes for each in offered_names(node))
    wants = frozenset(each for node in nodes for each in wanted_names(node, policy))
    return Outline(name, offers, wants, policy.upstream.policy_from)


def with_hard_coded_sources(project: Project, rules: PolicyBundle) -> Project:
    if not (offered := _offered(rules)):
        return project
    found = (node for node in undeclared_sources(project) if _claims(node, rules.policy, offered))
    return replace(project, nodes={**{node.unique_id: node for node in found}, **project.nodes})


def _offered(rules: PolicyBundle) -> dict[str, list[_Claim]]:
    said = rules.policy.upstream
    offered: dict[str, list[_Claim]] = defaultdict(list)
    for other in sorted(rules.others, key=lambda each: each.project):
        is_allowed = other.project not in said.exclude and (not said.projects or other.project in said.projects)
        for table in other.tables if is_allowed else ():
            for name in table.names:
                offered[name].append((other.project, table))
    return offered


def _claims(node: Node, policy: Policy, offered: Mapping[str, list[_Claim]]) -> tuple[_Claim, ...]:
    found = (claim for name in wanted_names(node, policy) for claim in offered.get(name, ()))
    return tuple({(project, table.unique_id): (project, table) for project, table in found}.values())


def find_links(project: Project, rules: PolicyBundle) -> Links:
    if not rules.others:
        return Links()
    offered, nodes = _offered(rules), project.nodes
    taken: dict[str, list[Taken]] = defaultdict(list)
    for other in sorted(rules.others, key=lambda each: each.project):
        for each in other.taken:
            taken[each.name].append(each)
    upstream = {uid: found for uid, node in nodes.items() if (found := _claims(node, rules.policy, offered))}
    readers = {uid: tuple(each for name in offered_names(nodes[uid]) for each in taken.get(name, ())) for uid in nodes}
    read = {name for found in upstream.values() for name, _ in found}
    categories = [each for other in rules.others if other.project in read for each in other.categories.values()]
    return Links(
        upstream,
        {uid: found for uid, found in readers.items() if found},
        {each.id: each for each in sorted(categories, key=lambda each: (bool(each.article), each.identifier))},
        tuple(_ambiguous(nodes[uid], found) for uid, found in upstream.items() if len(found) > 1),
    )


def _ambiguous(node: Node, found: tuple[_Claim, ...]) -> Finding:
    tables = listing(f"{table.unique_id} of {name}" for name, table in found)
    return Finding(
        "ambiguous_upstream",
        f"{node.label} could be any of {tables}, so the marks of all count. "
        "Say which project it is from under 'upstream' in the policy.",
        node.unique_id,
    )


def with_upstream_columns(project: Project, links: Links) -> Project:
    """The project that builds a table knows its columns better than a catalog that may be old."""
    catalog = dict(project.catalog)
    for uid in links.upstream:
        entry = catalog.get(uid) or CatalogEntry(project.nodes[uid].relation or RelationName("", "", uid), {})
        known = {name.lower() for name in entry.columns}
        offered = {each.name: each.data_type for each in links.columns(uid)}
        if UNLISTED not in offered:
            more = {name: data_type for name, data_type in offered.items() if name.lower() not in known}
            catalog[uid] = replace(entry, columns={**entry.columns, **more})
    return replace(project, catalog=catalog) if links.upstream else project


def with_shared_policy(rules: PolicyBundle) -> PolicyBundle:
    """With the controller's details and the rules of the project that `policy_from` names."""
    policy, name = rules.policy, rules.policy.upstream.policy_from
    if name is None:
        return rules
    source = _named(rules.others, name)
    shared = {f"{name}: {key}": rule for key, rule in source.rules.items()}
    update = {"controller": policy.controller or source.controller, "rules": {**policy.rules, **shared}}
    return replace(rules, policy=policy.model_copy(update=update))


def _named(others: tuple[Published, ...], name: str) -> Published:
    if found := next((each for each in others if each.project == name), None):
        return found
    raise UnusableInput(
        f"The policy takes its rules from the project {name}, which is not known here.",
        "Give its artifacts with --upstream, or upload its default branch to the service first.",
    )
