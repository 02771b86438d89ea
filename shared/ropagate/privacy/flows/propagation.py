"""Carries marks down the lineage, and gives each arrival its form."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from operator import itemgetter

from ropagate.lineage.model import UNLISTED, Column, ColumnRef, FieldPath, Input, Relation
from ropagate.privacy.category_names import UNSPECIFIED
from ropagate.privacy.flows.arrivals import Arrival, Contents, form_after, gather, landing, masks_after, parts_after
from ropagate.privacy.flows.lookups import Lookups
from ropagate.privacy.flows.person_keys import PersonKeys
from ropagate.privacy.flows.placement import Mark
from ropagate.privacy.flows.tracing import Tracing
from ropagate.privacy.model import Category, Form, Origin

# With more origins than this, what a route makes of a column is kept for its other readers.
_MANY = 12


class Propagation:
    def __init__(self, tracing: Tracing, categories: Mapping[str, Category]) -> None:
        project, lineage, placement = tracing.project, tracing.lineage, tracing.placement
        self._project = project
        self._relations = lineage.relations
        self._placement = placement
        self._identifiers = {name for name, category in categories.items() if category.identifier}
        self._special = {name for name, category in categories.items() if category.article}
        self._marks: dict[str, list[Mark]] = defaultdict(list)
        for mark in sorted(placement.marks, key=lambda each: each.origin.category == UNSPECIFIED):
            self._marks[mark.column.node].append(mark)
        certain = (mark for mark in placement.marks if mark.form is not Form.ASSUMED)
        with_identifiers = {mark.column.node for mark in certain if mark.origin.category in self._identifiers}
        self.person_keys = PersonKeys(project, lineage, with_identifiers, tracing.keys, tracing.rules.policy.keys)
        flagged = (name for flag in placement.of_nodes.values() for name in flag.categories)
        self.in_use = {*flagged, *(mark.origin.category for mark in placement.marks)}
        in_use = {name: categories[name] for name in self.in_use}
        self.lookups = Lookups(project, lineage, in_use, self.person_keys, self.through)
        # Only nodes and columns that hold something are listed.
        self.held: dict[str, dict[str, Contents]] = {}
        self.ended: dict[ColumnRef, Contents] = {}
        # The marks that start a flow. One that repeats what reaches its column anyway starts none.
        self.origins: dict[Origin, Mark] = {}
        self._listed: dict[str, set[str]] = {}
        self._carried: dict[tuple[Input, str, bool], tuple[Contents, Contents]] = {}
        self._settle()

    def through(self, inputs: Iterable[Input]) -> Contents:
        contents: Contents = {}
        for each in inputs:
            if each.node in self.held and (name := self._name_of(each)) in self.held[each.node]:
                carried = self._carry(each, name)
                contents = gather(contents, carried.items()) if contents else carried
        return contents

    def held_in(self, route: Input) -> Contents:
        """At its start."""
        return self.held[route.node].get(self._name_of(route), {}) if route.node in self.held else {}

    def _name_of(self, route: Input) -> str:
        return route.column if route.column in self._listed[route.node] else UNLISTED

    def _settle(self) -> None:
        """One pass is enough unless a model reads itself or, by a hard-coded name, a later one."""
        done: set[str] = set()
        looks_ahead = False
        for node, relation in self._relations.items():
            self._listed[node] = {column.name for column in relation.columns}
            while self._fill(node, relation) and _reads_itself(node, relation):
                self.lookups.forget()
            done.add(node)
            looks_ahead |= not done.issuperset(relation.reads)
        while looks_ahead:
            self.lookups.forget()
            looks_ahead = sum(self._fill(node, relation) for node, relation in self._relations.items()) > 0

    def _fill(self, node: str, relation: Relation) -> bool:
        before = self.held.get(node, {})
        held = {column.name: contents for column in relation.columns if (contents := self._arriving(node, column))}
        for mark in self._marks.get(node, ()):
            self._start(held, mark)
        for mark in self._marks_of_flag(node, relation, held):
            self._start(held, mark)
        for name in list(held):
            annotation = self._placement.of_columns.get(ColumnRef(node, name))
            if annotation and annotation.anonymised:
                self.ended[ColumnRef(node, name)] = held.pop(name)
        # Keeping what earlier rounds found makes a loop end.
        for name, contents in before.items():
            for key, arrival in contents.items():
                now = held.setdefault(name, {})
                now[key] = arrival.joined(now[key]) if key in now else arrival
        if held:
            self.held[node] = held
        self.person_keys.add(node, relation.columns, [name for name in held if self._identifies(held[name])])
        return held != before

    def _arriving(self, node: str, column: Column) -> Contents:
        contents = self.through(column.inputs)
        if column.markers:
            gather(contents, self.lookups.of(node, column.markers))
        if column.looks_into:
            gather(contents, self.lookups.found_in(column.looks_into, node))
        return contents

    def _start(self, held: dict[str, Contents], mark: Mark) -> None:
        contents = held.setdefault(mark.column.column, {})
        if any(_repeats(mark, origin, path, arrival) for (origin, path), arrival in contents.items()):
            return
        if mark.column.node == mark.origin.node:
            self.origins[mark.origin] = mark
        contents[mark.origin, mark.field] = Arrival(mark.form)

    def _marks_of_flag(self, node: str, relation: Relation, held: Mapping[str, Contents]) -> Iterator[Mark]:
        """A node that is said to hold personal data, with no column known to: any of them may."""
        flag = self._placement.of_nodes.get(node)
        if flag is None:
            return
        known = {origin.category for each in held.values() for (origin, _), how in each.items() if not _is_flagged(how)}
        # An e-mail column explains a flag for personal data, but not one for health data.
        unexplained = [name for name in flag.categories if not known or name in self._special - known]
        for column in relation.columns:
            annotation = self._placement.of_columns.get(ColumnRef(node, column.name))
            if not (annotation and annotation.not_personal):
                for category in unexplained:
                    yield Mark(ColumnRef(node, column.name), (), Origin(node, column.name, category), Form.ASSUMED)

    def _identifies(self, contents: Contents) -> bool:
        return any(
            origin.category in self._identifiers and arrival.form is not Form.AGGREGATED
            for (origin, _), arrival in contents.items()
        )

    def _carry(self, route: Input, name: str) -> Contents:
        """Origins that came in the same way go on in the same way, so that is worked out once for them all."""
        via, held = ColumnRef(route.node, name), self.held[route.node][name]
        is_inlined = self._project.nodes[route.node].is_ephemeral
        is_statistic = any(all(key not in self.person_keys for key in keys) for keys in route.groupings)
        takes_a_part = route.field and not any(map(itemgetter(1), held))

        def onward(earlier: Arrival) -> Arrival | None:
            masks = masks_after(earlier.masks, route.branches) if route.branches else ()
            if masks is None:
                return None
            return Arrival(
                Form.AGGREGATED if is_statistic else form_after(earlier.form, route),
                via,
                earlier.hops + 1,
                earlier.logic | route.logic if is_inlined else route.logic,
                earlier.whole_logic | route.logic if route.logic else earlier.whole_logic,
                earlier.feeders if is_inlined else frozenset((via,)),
                masks,
                parts_after(earlier.parts, route) if takes_a_part else earlier.parts,
            )

        key = (route, name, is_statistic)
        if len(held) > _MANY and key in self._carried and self._carried[key][0] is held:
            return dict(self._carried[key][1])
        shared: dict[Arrival | None, Arrival | None] = {}
        later = {each: shared.setdefault(made := onward(each), made) for each in set(held.values())}
        carried = {place: arrival for place, earlier in held.items() if (arrival := later[earlier])}
        if route.into or any(map(itemgetter(1), carried)):
            landed = (
                ((origin, landing(path, route) if path or route.into else ()), how)
                for (origin, path), how in carried.items()
            )
            carried = gather({}, (((origin, field), how) for (origin, field), how in landed if field is not None))
        if len(held) > _MANY:
            self._carried[key] = held, dict(carried)
        return carried


def _reads_itself(node: str, relation: Relation) -> bool:
    return any(each.node == node for column in relation.columns for each in column.inputs)


def _is_flagged(arrival: Arrival) -> bool:
    return arrival.form is Form.ASSUMED and arrival.via is None


def _repeats(mark: Mark, origin: Origin, path: FieldPath, arrival: Arrival) -> bool:
    return (
        path == mark.field
        and arrival.form not in (Form.ASSUMED, Form.AGGREGATED)
        and origin != mark.origin
        and mark.origin.category in (origin.category, UNSPECIFIED)
    )
