"""Lays a project's marks and policy over its lineage."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property, lru_cache
from operator import itemgetter

from ropagate.artifacts.model import Node, Project
from ropagate.artifacts.semantic_layer import SEMANTIC
from ropagate.digest import digest
from ropagate.lineage.dbt.raw_code import RawCode
from ropagate.lineage.model import BlindSpot, BlindSpotKind, Cache, Column, ColumnRef, Relation
from ropagate.lineage.sql.query.lists import PLAIN_MATCH
from ropagate.privacy.categories import unknown_category
from ropagate.privacy.category_names import CONSENT
from ropagate.privacy.flow import Way, flows_of
from ropagate.privacy.flows.arrivals import Arrival, Contents, gather
from ropagate.privacy.flows.conditions import AFTER_JOINS, unfolded
from ropagate.privacy.flows.consents import PassedConsents
from ropagate.privacy.flows.group_sizes import GroupSizes
from ropagate.privacy.flows.lists import ListFilters
from ropagate.privacy.flows.matches import KeyMatches
from ropagate.privacy.flows.propagation import Propagation
from ropagate.privacy.flows.pseudonyms import with_reidentified
from ropagate.privacy.flows.rankings import Rankings
from ropagate.privacy.flows.shaping import row_conditions, shaped_by
from ropagate.privacy.flows.source_columns import SourceColumns
from ropagate.privacy.flows.targets import held_on_targets
from ropagate.privacy.flows.tracing import Progress, Tracing, known_categories, trace_marks
from ropagate.privacy.flows.unmarked_filters import UnmarkedFilters
from ropagate.privacy.model import (
    LISTED,
    Analysis,
    Annotation,
    ColumnFacts,
    ExposureFacts,
    Finding,
    Flow,
    Form,
    Origin,
    PersonKey,
    Table,
)
from ropagate.privacy.obligations import overlaid
from ropagate.privacy.policy.bundle import PolicyBundle
from ropagate.privacy.policy.model import Obligations
from ropagate.privacy.policy.selectors import select_activities, select_rules
from ropagate.privacy.projects.crossing import with_links
from ropagate.privacy.settings import declared_protections, place_of, stored_as, unknown_settings


def analyse(
    project: Project, rules: PolicyBundle, cache: Cache | None = None, progress: Progress | None = None
) -> Analysis:
    return Analyser(trace_marks(project, rules, cache, progress)).analysis


class Analyser:
    def __init__(self, tracing: Tracing) -> None:
        self.tracing = tracing
        self._project, self._lineage, self._placement = tracing.project, tracing.lineage, tracing.placement
        self._categories = known_categories(tracing.rules, tracing.links)
        annotations = (*self._placement.of_nodes.values(), *self._placement.of_columns.values())
        used = {name for each in annotations for name in each.categories}
        used |= {mark.origin.category for mark in self._placement.marks}
        self._categories |= {name: unknown_category(name) for name in sorted(used - set(self._categories))}
        self.spread = Propagation(tracing, self._categories)

    @cached_property
    def _consents(self) -> PassedConsents:
        return PassedConsents(self._lineage.relations, self.spread)

    @property
    def flags(self) -> dict[str, tuple[str, ...]]:
        """The categories of the nodes that are marked as a whole."""
        return {node: flag.categories for node, flag in self._placement.of_nodes.items() if flag.categories}

    @cached_property
    def analysis(self) -> Analysis:
        project, lineage = self._project, self._lineage
        activities, selector_findings = select_activities(project, self.tracing.rules.policy)
        sources = SourceColumns(self.tracing)
        conditions = row_conditions(self.tracing, self.spread, sources)
        rules = select_rules(project, self.tracing.rules.policy.rules)
        shaping = shaped_by(lineage, conditions)
        in_use = self.spread.in_use.union(*shaping.values())
        watched = {name for name in in_use if name == CONSENT or self._categories[name].article}
        matches = KeyMatches(self.tracing, self.spread, watched, conditions)
        list_filters = ListFilters(self.tracing, sources, matches)
        sizes, special = GroupSizes(lineage.relations, sources), watched - {CONSENT}
        unmarked = UnmarkedFilters(self.tracing, sources, self.spread, watched)
        rankings = Rankings(self.tracing, sources, self.spread, unmarked.logs)
        exposures = {
            uid: ExposureFacts(
                uid,
                each.name,
                each.type,
                each.owner,
                each.description,
                each.file,
                tuple(parent for parent in each.parents if parent in lineage.relations),
                activities.get(uid, ()),
                each.label,
                host=each.host,
            )
            for uid, each in sorted(project.exposures.items())
        }
        read_by: dict[str, list[str]] = defaultdict(list)
        for exposure in exposures.values():
            for table in exposure.tables:
                read_by[table].append(exposure.unique_id)
        raw_code = RawCode(project)
        tables: dict[str, Table] = {}
        for uid, relation in lineage.relations.items():
            node, entry = project.nodes[uid], project.catalog.get(uid)
            unmarked_filters = unmarked.of(relation)
            listed = [origin for origin, logic in unmarked_filters if logic == LISTED]
            of_sizes = sizes.of(relation) if shaping[uid] & special else {}
            tables[uid] = Table(
                unique_id=uid,
                name=node.label,
                kind=node.kind,
                materialized=node.materialized,
                relation=""
                if node.materialized in ("ephemeral", SEMANTIC) or not node.relation
                else str(node.relation),
                file=node.file,
                description=node.description,
                columns=self._columns(node, relation.columns),
                shaped_by=tuple(sorted(shaping[uid])),
                conditions=conditions[uid],
                reads=relation.reads,
                bypasses=relation.bypasses,
                senses=relation.senses,
                rankings=rankings.of(uid),
                group_sizes=tuple(of_sizes),
                unmarked_filters=unmarked_filters,
                filter_bypasses=(*unmarked.bypasses(relation), *of_sizes.items()),
                consents=self._consents.of_rows(uid),
                matches=matches.of(relation),
                list_filters=list_filters.of(relation, listed) if listed or shaping[uid] & watched else (),
                row_count=entry.row_count if entry else None,
                # It inherits its folder's grants, but has no relation to grant anything on.
                grantees=() if node.is_ephemeral else tuple(sorted({*node.grantees, *lineage.grantees.get(uid, ())})),
                exposures=tuple(read_by.get(uid, ())),
                activities=activities.get(uid, ()),
                linked=tuple(self.spread.person_keys.keys[uid]),
                rules=tuple(name for name, selected in rules.items() if uid in selected),
                stored_as=stored_as(node),
                filters=_filters(relation, tables),
                is_public=node.has_query and node.config.get("access") == "public",
                place=place_of(node),
                on_targets=held_on_targets(relation, self.spread),
                settings=unknown_settings(node, project, raw_code),
                protections=tuple(sorted({*declared_protections(node), *lineage.protections.get(uid, ())})),
            )
        return Analysis(
            project=project.name,
            tables={uid: with_links(table, self.tracing.links) for uid, table in tables.items()},
            exposures=exposures,
            categories=self._categories,
            policy=self.tracing.rules.policy,
            blind_spots=tuple(self._blind_spots()),
            findings=(*self._placement.findings, *selector_findings, *self._findings()),
        )

    def _blind_spots(self) -> Iterator[BlindSpot]:
        yield from self._lineage.blind_spots
        for uid, relation in self._lineage.relations.items():
            is_linked = uid in self.tracing.links.upstream
            yield from (s for s in relation.blind_spots if not (is_linked and s.kind is BlindSpotKind.OTHER_PROJECT))

    def _columns(self, node: Node, columns: tuple[Column, ...]) -> dict[str, ColumnFacts]:
        entry = self._project.catalog.get(node.unique_id)
        types = {column.name.lower(): column.data_type for column in node.columns}
        types |= {name.lower(): data_type for name, data_type in entry.columns.items()} if entry else {}
        held = self.spread.held.get(node.unique_id, {})
        of_node = self._placement.of_nodes.get(node.unique_id)
        keys = self.spread.person_keys.keys[node.unique_id]
        facts = {}
        for column in columns:
            ref = ColumnRef(node.unique_id, column.name)
            own = self._placement.of_columns.get(ref)
            data_type, key = types.get(column.name.lower(), ""), keys.get(column.name)
            finds_person = self.spread.person_keys.finds_person(*ref)
            if not (own or of_node or column.name in held):
                facts[column.name] = _clean_column(column.name, data_type, finds_person, key)
                continue
            flows = _flows(ref, held[column.name]) if column.name in held else ()
            ended = tuple(_flows(ref, self.spread.ended[ref])) if ref in self.spread.ended else ()
            contents = held.get(column.name) or self.spread.ended.get(ref, {})
            facts[column.name] = ColumnFacts(
                name=column.name,
                data_type=data_type,
                expression=column.expression if flows or ended else "",
                flows=flows,
                finds_person=finds_person,
                obligations=_own_obligations(of_node, own),
                anonymised=own.anonymised if own else None,
                denies_trace=bool(own and own.denies_trace),
                ended=ended,
                not_personal=bool(own and own.not_personal),
                recipe=_recipe(column) if column.expression and any(not how.via for how in contents.values()) else "",
                key=key,
                consents=self._consents.of_values(*ref) if flows else (),
            )
        return with_reidentified(facts, self._categories) if held else facts

    def _findings(self) -> Iterator[Finding]:
        nodes = self._project.nodes
        yield from (Finding("lineage_warning", warning) for warning in self._lineage.warnings)
        for uid, relation in self._lineage.relations.items():
            for parent in relation.undeclared:
                yield Finding(
                    "undeclared_dependency",
                    f"{nodes[uid].label} reads {nodes[parent].label} by a hard-coded name. "
                    "It is traced, but dbt does not know of it: use ref() or source().",
                    uid,
                )
        for uid in dict.fromkeys(
            each.origin.node
            for each in self.spread.origins.values()
            if each.form is Form.ASSUMED and each.origin.node not in self.tracing.links.upstream
        ):
            yield Finding(
                "mark_names_no_column",
                f"{nodes[uid].label} is marked as a whole, but no column is known to hold that data, "
                "so all are assumed to. Mark the columns that do.",
                uid,
            )


@lru_cache(maxsize=1 << 14)
def _clean_column(name: str, data_type: str, finds_person: bool, key: PersonKey | None) -> ColumnFacts:
    """Most columns are, and they recur from table to table."""
    return ColumnFacts(name, data_type, finds_person=finds_person, key=key)


def _filters(relation: Relation, tables: Mapping[str, Table]) -> tuple[int, ...]:
    conditions = (each for each in unfolded(relation.conditions) if each.shape != PLAIN_MATCH or each.plainly)
    tests = (each for each in conditions if each.clause in AFTER_JOINS or (each.clause == "join" and each.markers))
    own = {each.plain_shape for each in tests if not each.is_incremental}
    inlined = (tables[read].filters for read in relation.reads if read in tables and tables[read].is_ephemeral)
    return tuple(sorted(own.union(*inlined)))


def _flows(column: ColumnRef, contents: Contents) -> Sequence[Flow]:
    by_origin: dict[Origin, Arrival] = dict(zip(map(itemgetter(0), contents), contents.values(), strict=True))
    if len(by_origin) < len(contents):
        by_origin = {
            origin: how for (origin, _), how in gather({}, (((o, ()), how) for (o, _), how in contents.items())).items()
        }
    origins = _in_order(tuple(by_origin))
    return flows_of(column, origins, tuple(map(_way, map(by_origin.__getitem__, origins))))


@lru_cache(maxsize=256)
def _in_order(origins: tuple[Origin, ...]) -> tuple[Origin, ...]:
    return tuple(sorted(origins))


@lru_cache(maxsize=4096)
def _way(arrival: Arrival) -> Way:
    logic, whole_logic = _digest_of(arrival.logic), _digest_of(arrival.whole_logic)
    treatment = _digest_of(arrival.whole_logic, of_treatment=True)
    parts = () if () in arrival.parts else tuple(sorted(digest(each)[:16] for each in arrival.parts))
    return arrival.form, arrival.via, logic, whole_logic, tuple(sorted(arrival.feeders)), treatment, parts


@lru_cache(maxsize=4096)
def _digest_of(logic: frozenset[int], *, of_treatment: bool = False) -> str:
    steps = sorted(step for step in logic if (step < 0) == of_treatment)
    return digest(steps)[:16] if steps else ""


def _recipe(column: Column) -> str:
    routes = {(route.column.lower(), _digest_of(route.logic)) for route in column.inputs}
    return digest([column.shape, sorted(routes)])[:16] if column.expression else ""


def _own_obligations(of_node: Annotation | None, of_column: Annotation | None) -> Obligations | None:
    """A column's meta outranks its node's, value by value."""
    general, own = (each.obligations if each else None for each in (of_node, of_column))
    return overlaid(general, own) if general else own
