"""What a column gives away by the rows that a join or a union brought it from.

A lookup, such as a calendar or a code list, repeats or describes what it was matched on. A flag that only says whether
a row was found repeats the condition that found it.
"""

from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import Protocol

from msgspec.structs import replace

from ropagate.artifacts.model import NodeKind, Project
from ropagate.graph import reach
from ropagate.lineage.model import MARKER, PRESENCE, Input, Lineage, Part, Transform
from ropagate.privacy.category_names import CONSENT
from ropagate.privacy.flows.arrivals import Arrival, Contents, Place, form_after, gather
from ropagate.privacy.flows.person_keys import PersonKeys
from ropagate.privacy.model import Category, Form

# A table with a row for each of these is about people, whatever else is known of it. One for each postcode is not.
_NAMING_ONE_PERSON = frozenset((
    "email", "phone", "national_id", "person_id", "online_id", "device_id", "bank_account", "payment_card",
))  # fmt: skip

Arrivals = Iterator[tuple[Place, Arrival]]


class Through(Protocol):
    def __call__(self, inputs: Iterable[Input]) -> Contents: ...


class Lookups:
    def __init__(
        self,
        project: Project,
        lineage: Lineage,
        categories: Mapping[str, Category],
        keys: PersonKeys,
        through: Through,
    ) -> None:
        self._nodes, self._relations, self._keys, self._through = project.nodes, lineage.relations, keys, through
        self._reads = lineage.reads
        self._special = {name for name, category in categories.items() if category.article}
        self._watched = self._special | ({CONSENT} & categories.keys())
        self._identifiers = {name for name, category in categories.items() if category.identifier}
        self._known: dict[tuple[str, str, str, bool], Contents] = {}
        self._matched: dict[str, dict[str, Contents]] = {}
        self._picking: dict[str, Contents] = {}

    def forget(self) -> None:
        """What is held has grown."""
        self._known.clear()
        self._matched.clear()
        self._picking.clear()

    def of(self, node: str, markers: Iterable[Input]) -> Arrivals:
        for marker in markers:
            if marker.node == MARKER or not (told := self._told(node, marker)):
                continue
            is_statistic = any(all(key not in self._keys for key in keys) for keys in marker.groupings)
            for (origin, _), earlier in told.items():
                form = Form.AGGREGATED if is_statistic else form_after(earlier.form, marker)
                logic, whole = earlier.logic | marker.logic, earlier.whole_logic | marker.logic
                yield (origin, marker.into), replace(earlier, form=form, logic=logic, whole_logic=whole, masks=())

    def found_in(self, lists: Collection[str], reader: str) -> Arrivals:
        """Being found in a list of patients is health data. Ordinary categories shape too many tables to mean much."""
        others = [read for read in self._relations[reader].reads if read != reader and read not in lists]
        for node in sorted(set(lists) - {reader}):
            for place, arrival in self._picked_by(node).items():
                # Among people who have all consented, a list says nothing more of that.
                if place[0].category != CONSENT or not any(place in self._picked_by(read) for read in others):
                    yield place, arrival

    def _told(self, node: str, marker: Input) -> Contents:
        is_flag = marker.field[:1] == PRESENCE and self._part_of(node, marker).is_optional
        matched = self._matched_on(node, marker.node)
        if not matched and not is_flag:
            return matched
        key = node, marker.node, marker.column.lower(), is_flag
        if key not in self._known:
            part = self._part_of(node, marker)
            self._known[key] = {}  # Two lookups may be matched on each other.
            told = gather({}, self._of_flag(node, part, matched) if is_flag else ())
            self._known[key] = gather(told, self._of_lookup(node, part, marker.column.lower(), matched))
        return self._known[key]

    def _part_of(self, node: str, marker: Input) -> Part:
        return self._relations[node].parts[int(marker.node[1:])]

    def _matched_on(self, node: str, marker: str) -> Contents:
        """A lookup may be matched on another, so all of a relation's are worked out together, until none grows."""
        if node not in self._matched:
            parts = {f"{MARKER}{place}": part for place, part in enumerate(self._relations[node].parts) if part.keys}
            own = {name: self._through(_real(part.keys)) for name, part in parts.items()}
            matched = self._matched[node] = {name: contents for name, contents in own.items() if contents}
            for _ in parts if matched else ():
                sizes = {name: len(contents) for name, contents in matched.items()}
                for name, part in parts.items():
                    self._known.clear()
                    matched[name] = self._contents(node, part.keys, but=name)
                if all(len(contents) == sizes.get(name, 0) for name, contents in matched.items()):
                    break
            self._known.clear()
        return self._matched[node].get(marker, {})

    def _of_lookup(self, node: str, part: Part, column: str, matched: Contents) -> Arrivals:
        if not matched or self._keys.is_about_people(part.shows):
            return
        equals = {name: self._contents(node, routes) for name, routes in part.equals}
        yield from equals.get(column, {}).items()
        people = {
            origin
            for contents in equals.values()
            for (origin, _), arrival in contents.items()
            if origin.category in _NAMING_ONE_PERSON and arrival.form is not Form.DERIVED
        }
        if not people or self._is_written_out(part.reads):
            yield from ((place, each) for place, each in matched.items() if place not in equals.get(column, ()))

    def _is_written_out(self, reads: Iterable[str]) -> bool:
        """Whether all its rows stand in the project: in seeds, or in VALUES."""
        above = reach(reads, self._reads)
        return not any(self._nodes[uid].kind is NodeKind.SOURCE or self._nodes[uid].is_stub for uid in above)

    def _of_flag(self, node: str, part: Part, matched: Contents) -> Arrivals:
        yield from _personal(self._contents(node, part.tests))
        yield from _of_categories(self._contents(node, part.hints), self._special)
        # Two tables about people that meet on an identifier only shape each other's rows.
        yield from ((place, each) for place, each in _personal(matched) if place[0].category not in self._identifiers)
        yield from self.found_in(part.reads, node)
        for read in set(part.reads) - {node}:
            if self._nodes[read].is_ephemeral or any(column.label for column in self._relations[read].columns):
                yield from _personal(self._through(self._tests_of(read, "where")))

    def _contents(self, node: str, routes: Collection[Input], but: str = "") -> Contents:
        contents = self._through(_real(routes))
        return gather(
            contents, self.of(node, [route for route in routes if route.node[0] == MARKER and route.node != but])
        )

    def _picked_by(self, node: str) -> Contents:
        """The consent, and the Article 9 and 10 data, in the conditions of the node, and of all above it."""
        if not self._watched:
            return {}
        pending = [node]
        while pending:
            here = pending[-1]
            reads = [read for read in self._relations[here].reads if read in self._relations]
            if waiting := [read for read in reads if read not in self._picking and read not in pending]:
                pending += waiting[:1]
                continue
            if here not in self._picking:
                own = gather({}, _of_categories(self._through(self._tests_of(here)), self._watched))
                self._picking[here] = gather(
                    own, (each for read in reads for each in self._picking.get(read, {}).items())
                )
            pending.pop()
        return self._picking[node]

    def _tests_of(self, node: str, clause: str = "") -> Iterator[Input]:
        for condition in self._relations[node].conditions:
            if not condition.is_incremental and clause in ("", condition.clause):
                routes = condition.plainly[1] if condition.plainly and not condition.within else condition.inputs
                yield from (replace(route, transform=max(route.transform, Transform.COMPUTED)) for route in routes)


def _real(routes: Iterable[Input]) -> list[Input]:
    return [route for route in routes if route.node[0] != MARKER]


def _personal(contents: Contents) -> Arrivals:
    for (origin, _), arrival in contents.items():
        if arrival.form is not Form.AGGREGATED:
            yield (origin, ()), replace(arrival, masks=())


def _of_categories(contents: Contents, categories: Collection[str]) -> Arrivals:
    return (each for each in _personal(contents) if each[0][0].category in categories)
