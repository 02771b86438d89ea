"""Which nodes and exposures each activity selects."""

from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from pathlib import PurePosixPath

from ropagate.artifacts.model import Exposure, Node, NodeKind, Project
from ropagate.graph import reach, reversed_edges, within_steps
from ropagate.privacy.model import Finding
from ropagate.privacy.policy.globs import glob, is_glob
from ropagate.privacy.policy.model import Activity, Policy
from ropagate.privacy.policy.rule import Rule
from ropagate.privacy.policy.selector_syntax import ANY_DEPTH, Term, parse_selector
from ropagate.privacy.spelling import did_you_mean, quoted

Item = Node | Exposure


def select_activities(project: Project, policy: Policy) -> tuple[dict[str, tuple[str, ...]], list[Finding]]:
    """Activity names by node or exposure id, and a finding for each selector that matches nothing."""
    if not policy.activities:
        return {}, []
    graph = _Graph(project)
    selected: dict[str, tuple[str, ...]] = {}
    findings = []
    for name, activity in sorted(policy.activities.items()):
        for unique_id in sorted(graph.members(activity)):
            selected[unique_id] = (*selected.get(unique_id, ()), name)
        findings += [
            Finding(
                "selector_matches_nothing",
                f"In the activity {quoted(name)}, {quoted(selector)} matches nothing.{graph.hint(selector)}",
            )
            for selector in (*activity.select, *activity.exclude)
            if not graph.select([selector])
        ]
    return selected, findings


def select_rules(project: Project, rules: Mapping[str, Rule]) -> dict[str, set[str]]:
    """For each rule, the ids of the nodes that it speaks of."""
    graph = _Graph(project) if rules else None
    return {name: graph.members(rule) for name, rule in rules.items() if graph}


class _Graph:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._items: dict[str, Item] = {uid: node for uid, node in project.nodes.items() if _can_be_selected(node)}
        self._items |= project.exposures
        self._parents = {uid: [p for p in item.parents if p in self._items] for uid, item in self._items.items()}
        self._stored_failures = [node for node in project.nodes.values() if node.stores_failures]
        self._names: dict[tuple[str, tuple[str, ...]], dict[str, set[str]]] = {}

    def members(self, activity: Activity | Rule) -> set[str]:
        excluded = self.select(activity.exclude)
        chosen = self.select(activity.select) - excluded
        chosen |= {parent for uid in chosen & self._project.exposures.keys() for parent in self._parents[uid]}
        chosen -= excluded
        # As in dbt, a test goes with the nodes that it tests.
        return chosen | {test.unique_id for test in self._stored_failures if chosen & {*test.parents}} - excluded

    def select(self, selectors: Iterable[str]) -> set[str]:
        return {
            unique_id
            for selector in selectors
            for terms in parse_selector(selector)
            for unique_id in set.intersection(*map(self._select_term, terms))
        }

    def hint(self, selector: str) -> str:
        term = parse_selector(selector)[0][0]
        return "" if self._select_term(term) else did_you_mean(term.value, self._index(term))

    def _select_term(self, term: Term) -> set[str]:
        index = self._index(term)
        value = _path(term.value) if term.method == "path" else term.value
        if value == "*" and term.method == "fqn":
            return set(self._items)
        names = filter(glob(value), index) if is_glob(value) else [value.lower()]
        found = {unique_id for name in names for unique_id in index.get(name, ())}
        if term.parents_of_children:
            return self._reach(self._reach(found, ANY_DEPTH), ANY_DEPTH, upward=True)
        return self._reach(found, term.parents, upward=True) | self._reach(found, term.children)

    def _reach(self, start: set[str], depth: int, *, upward: bool = False) -> set[str]:
        if not depth:
            return start
        edges = self._parents if upward else self._children
        return reach(start, edges) if depth == ANY_DEPTH else within_steps(start, edges, depth)

    @cached_property
    def _children(self) -> dict[str, list[str]]:
        return reversed_edges(self._parents)

    def _index(self, term: Term) -> dict[str, set[str]]:
        """Ids by each name under which the term's method finds them."""
        key = (term.method, term.keys)
        if key not in self._names:
            index = self._names[key] = {}
            for unique_id, item in self._items.items():
                for name in _NAMES[term.method](item, term.keys):
                    index.setdefault(name.lower(), set()).add(unique_id)
            if term.method == "package":
                index["this"] = index.get(self._project.name.lower(), set())
        return self._names[key]


def _can_be_selected(node: Node) -> bool:
    return node.holds_data or node.kind is NodeKind.FUNCTION


def _path(text: str) -> str:
    return str(PurePosixPath(text.replace("\\", "/")))


def _paths(item: Item) -> list[str]:
    files = [PurePosixPath(_path(file)) for file in (item.file, getattr(item, "yaml_file", "")) if file]
    return [*map(str, files), *(str(folder) for file in files[:1] for folder in file.parents)]


def _files(item: Item) -> list[str]:
    file = PurePosixPath(_path(item.file))
    return [file.name, file.stem]


def _qualified_names(item: Item) -> list[str]:
    """The name, and each start of the dotted path, with or without the package."""
    names = [item.unique_id, item.name]
    if isinstance(item, Node):
        names += [item.label, item.label.replace(".", "_")] if item.kind is NodeKind.MODEL else [item.label]
        if item.kind is NodeKind.SOURCE:
            # `orders` is the model, not the source table that it is made from.
            return [item.unique_id, item.label]
    return names + [".".join(item.fqn[start:end]) for start in (0, 1) for end in range(start + 1, len(item.fqn) + 1)]


def _source_names(item: Item) -> list[str]:
    if not isinstance(item, Node) or item.kind is not NodeKind.SOURCE:
        return []
    return [item.label.partition(".")[0], item.label, f"{item.package}.{item.label}"]


def _settings(values: object, keys: tuple[str, ...]) -> list[str]:
    for key in keys:
        if not isinstance(values, Mapping):
            return []
        values = next((value for name, value in values.items() if str(name).lower() == key), None)
    return [str(value) for value in (values if isinstance(values, list | tuple) else [values]) if value is not None]


def _config(item: Item) -> dict[str, object]:
    return {**getattr(item, "config", {}), "meta": item.meta, "tags": item.tags}


_NAMES: dict[str, Callable[[Item, tuple[str, ...]], Iterable[str]]] = {
    "tag": lambda item, _: item.tags,
    "path": lambda item, _: _paths(item),
    "file": lambda item, _: _files(item),
    "fqn": lambda item, _: _qualified_names(item),
    "source": lambda item, _: _source_names(item),
    "exposure": lambda item, _: [item.name, f"{item.package}.{item.name}"] if isinstance(item, Exposure) else [],
    "package": lambda item, _: [item.package],
    "resource_type": lambda item, _: [item.kind.value if isinstance(item, Node) else "exposure"],
    "group": lambda item, _: _settings(_config(item), ("group",)),
    "config": lambda item, keys: _settings(_config(item), keys),
    "meta": lambda item, keys: _settings(item.meta, keys),
}
