"""Keys of several systems in one column. Only beside the union's label does such a key mean one person."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

from ropagate.artifacts.model import Project
from ropagate.digest import digest
from ropagate.lineage.model import BlindSpotKind, Column, ColumnRef, Lineage, Transform
from ropagate.privacy.handles.copies import ref_of
from ropagate.privacy.handles.model import LABEL, UNSEEN, Pointer
from ropagate.privacy.handles.naming import names_a_tenant

_TABLE_NAME = re.compile(r"\b(?:from|join)\s+([\w$.-]+)\.([\w$]+)")
_UNQUOTED = dict.fromkeys(map(ord, '"`[]'))
# Fivetran's packages give it the same values in every table. dbt_utils' `_dbt_source_relation` names the table too.
_SHARED_LABEL = "source_relation"

# For the digest of each of a label's constants, whose keys stand beside it.
Meaning = dict[int, str]


def _read_elsewhere_too(project: Project, lineage: Lineage, node: str) -> list[str]:
    """The parents whose names its SQL also reads in other schemas. The trace takes those for the same table."""
    code, parents = project.nodes[node].compiled_code, lineage.relations[node].reads
    if not code or "union" not in (code := code.lower()):
        return []
    schemas = defaultdict(set)
    for schema, table in _TABLE_NAME.findall(code.translate(_UNQUOTED)):
        schemas[table].add(tuple(reversed(schema.split("."))))
    # A name may leave out its database.
    repeated = {table for table, each in schemas.items() if any(len(set(p)) > 1 for p in zip(*each, strict=False))}
    relations = {parent: project.nodes[parent].relation for parent in parents}
    return [parent for parent, name in relations.items() if name and name.identifier.lower() in repeated]


class Unions:
    def __init__(self, project: Project, lineage: Lineage) -> None:
        self._lineage = lineage
        self.elsewhere = {node: _read_elsewhere_too(project, lineage, node) for node in lineage.relations}
        self._meanings: dict[str, Meaning] = {}

    def has_unseen_branch(self, ref: ColumnRef) -> bool:
        spots = self._lineage.relations[ref.node].blind_spots
        reads_unknown = any(spot.kind is BlindSpotKind.UNKNOWN_TABLE for spot in spots)
        if not (reads_unknown or self.elsewhere[ref.node]) or not (column := self._column(ref)):
            return False
        united = (route for route in column.inputs if route.transform >= Transform.CARRIED)
        return any(reads_unknown or route.node in self.elsewhere[ref.node] for route in united)

    def labelled(self, ref: ColumnRef, sources: Mapping[ColumnRef, Pointer], united: Pointer) -> Pointer | None:
        """`united` has the scope that the branches share, and gains the label."""
        key, columns = self._column(ref), self._lineage.relations[ref.node].columns
        labels = sorted((each for each in columns if each.is_constant), key=lambda c: not names_a_tenant(c.name))
        for label in labels if key else ():
            if key and (meaning := _meaning(key, label, sources)):
                domain = self._domain_of(meaning, united.unites)
            elif not label.label and names_a_tenant(label.name):  # Its constants are of a kind that is not tracked.
                domain = _named_by(united.unites, label.name.lower(), ref.node)
            else:
                continue
            within = (label.name.lower(), *united.within) if united.is_whole else ()
            return replace(united, domain=domain, scope=(LABEL, *united.scope), within=within, is_scope_declared=True)
        return None

    def relabelled(self, node: str, source: ColumnRef, pointer: Pointer) -> Pointer | None:
        """Fivetran's staging models work `source_relation` out from the label of the union."""
        if not (pointer.unites and len(pointer.within) == 1) or pointer.within == (_SHARED_LABEL,):
            return None
        label = self._column(ColumnRef(node, _SHARED_LABEL))
        inputs = {ref_of(each.node, each.column) for each in label.inputs} if label else set()
        if inputs != {ColumnRef(source.node, pointer.within[0])}:
            return None
        return replace(pointer, domain=_named_by(pointer.unites, _SHARED_LABEL, node), within=(_SHARED_LABEL,))

    def _domain_of(self, meaning: Meaning, members: Sequence[str]) -> str:
        """Two unions hold the same keys if their labels mean the same."""
        for domain, known in self._meanings.items():
            if known.items() & meaning.items() and all(known.get(k, each) == each for k, each in meaning.items()):
                known |= meaning
                return domain
        domain = f"{_either(members)} #{len(self._meanings) + 1}"
        self._meanings[domain] = meaning
        return domain

    def _column(self, ref: ColumnRef) -> Column | None:
        columns = self._lineage.relations[ref.node].columns
        return next((each for each in columns if each.name.lower() == ref.column), None)


def _meaning(key: Column, label: Column, sources: Mapping[ColumnRef, Pointer]) -> Meaning | None:
    """None unless the label tells apart all branches whose keys differ."""
    routes = [(route, sources[ref]) for route in key.inputs if (ref := ref_of(route.node, route.column)) in sources]
    for union, constants in label.label.unions if label.label else ():
        meanings: dict[int, set[str]] = defaultdict(set)
        places = [(b, pointer) for route, pointer in routes for b in route.branches if b.union == union]
        if len(places) < len(routes) or None in constants or not all(each.is_in_place for each, _ in places):
            continue
        for branches, pointer in places:
            for constant in (c for at, each in enumerate(constants) if branches.mask >> at & 1 for c in each or ()):
                meanings[constant.loose].add(pointer.domain)
        if meanings and all(len(each) == 1 for each in meanings.values()):
            return {constant: min(each) for constant, each in meanings.items()}
    return None


def _named_by(members: Sequence[str], label: str, node: str) -> str:
    return f"{_either(members)} #{digest([label if label == _SHARED_LABEL else node])[:6]}"


def _either(members: Sequence[str]) -> str:
    return " or ".join("another schema's" if each == UNSEEN else each for each in members)
