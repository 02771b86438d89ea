"""Finds unmarked columns that look personal, and how far their values would reach.

Each guess is traced as if it were a mark, so that it is offered once, where its values start.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

from ropagate.artifacts.model import Project
from ropagate.lineage.model import UNLISTED, Cache, Column, Field, FieldPath
from ropagate.privacy.analyse import Analyser
from ropagate.privacy.flows.placement import TracedColumns, place
from ropagate.privacy.flows.tracing import Tracing, names_read, trace_marks
from ropagate.privacy.marks.gather import read_marks
from ropagate.privacy.marks.guess import guess, says_who_refused
from ropagate.privacy.marks.guessing.subject import Subject, is_list_of_things, subject_of
from ropagate.privacy.marks.guessing.weighing import TRAITS
from ropagate.privacy.model import Analysis, Annotation, Finding, Flow, Form, Origin
from ropagate.privacy.policy.bundle import PolicyBundle
from ropagate.privacy.spelling import unquoted

_CONSENT = "consent"
_ALSO_OF_THINGS = TRAITS | {"name", "address", "location", "free_text", "image"}


@dataclass(frozen=True, slots=True)
class Suggestion:
    node: str
    table: str
    column: str
    category: str
    # What it reaches beyond its own table.
    columns: int
    tables: int
    exposures: tuple[str, ...]
    # The column's other categories. A list of people who opted out is suggested for `consent` even if it has some.
    marked: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Undocumented:
    """Columns that the catalog lists and the YAML lacks."""

    node: str
    table: str
    columns: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Coverage:
    # The widest reach first.
    suggestions: tuple[Suggestion, ...]
    undocumented: tuple[Undocumented, ...]
    findings: tuple[Finding, ...]


def survey(project: Project, rules: PolicyBundle, cache: Cache | None = None) -> Coverage:
    tracing = _trace_with_names_read(project, rules, cache)
    analysis = Analyser(tracing).analysis
    subjects = {uid: subject_of(table.name, table.columns) for uid, table in analysis.tables.items()}
    refusals = list(_refusals(project, analysis, subjects))
    guesses = place(project, tracing.lineage, [*_guesses(tracing, analysis, subjects), *refusals])
    guessed = Analyser(replace(tracing, placement=guesses)).analysis
    reached: dict[Origin, list[Flow]] = defaultdict(list)
    for flow in guessed.flows():
        if flow.form is not Form.ASSUMED:
            reached[flow.origin].append(flow)
    dismissed = _dismissed(tracing)
    # A column that looks like two things is offered as what its own name, or else its first copy's, suggests.
    first = {mark.origin[:2]: mark.origin for mark in reversed(guesses.marks)}
    columns = TracedColumns(tracing.lineage)
    origins = [
        origin
        for origin in first.values()
        if not _is_looked_up(origin, subjects[origin.node]) and not _is_figure(columns.find(origin.node, origin.column))
    ]
    origins += [Origin(each.node, each.column, _CONSENT) for each in refusals]
    suggestions = [
        _suggestion(analysis, guessed, origin, reached[origin])
        for origin in dict.fromkeys(origins)
        if not _is_dismissed(origin, dismissed) and not _follows_another(guessed, origin)
        if not analysis.tables[origin.node].upstream
    ]
    suggestions.sort(key=lambda each: (-each.tables, -len(each.exposures), -each.columns, each.table, each.column))
    return Coverage(tuple(suggestions), tuple(_undocumented(project)), analysis.findings)


def _trace_with_names_read(project: Project, rules: PolicyBundle, cache: Cache | None) -> Tracing:
    """Without a catalog, a source's columns are known only from the SQL that reads them."""
    tracing = trace_marks(project, rules, cache)
    unlisted = {}
    for node, names in names_read(tracing.lineage).items():
        if node in tracing.lineage.relations and not project.nodes[node].has_query:
            listed = {column.name for column in tracing.lineage.relations[node].columns}
            if UNLISTED in listed and names - listed:
                unlisted[node] = names - listed
    return trace_marks(project, rules, cache, also_known=unlisted) if unlisted else tracing


def _guesses(tracing: Tracing, analysis: Analysis, subjects: Mapping[str, Subject]) -> Iterator[Annotation]:
    for uid, relation in tracing.lineage.relations.items():
        node, table, subject = tracing.project.nodes[uid], analysis.tables[uid], subjects[uid]
        is_fed_by_columns = node.has_query and not relation.blind_spots
        described = {unquoted(each.name).lower(): each.description for each in node.columns}
        for column in relation.columns:
            facts = table.columns[column.name]
            marked = [flow.origin.column.lower() for flow in facts.flows if flow.form is not Form.ASSUMED]
            # `null as email` holds nothing.
            if facts.anonymised or (is_fed_by_columns and not column.inputs):
                continue
            description = described.get(column.name.lower(), "")
            if not marked and (found := guess(column.name, subject, facts.data_type, description)):
                yield Annotation(uid, column.name, categories=(found.category,))
            for path in () if is_fed_by_columns else _paths(column.fields):
                name = ".".join((column.name.lower(), *path))
                found = guess(name, subject, description=described.get(name, ""))
                if found and not any(_holds(outer, name) for outer in marked):
                    yield Annotation(uid, column.name, path, (found.category,))


def _refusals(project: Project, analysis: Analysis, subjects: Mapping[str, Subject]) -> Iterator[Annotation]:
    """Being on a list of opt-outs or erasures is the consent record, and models test it by the list's keys."""
    for uid, subject in subjects.items():
        if subject.lists_refusals and not project.nodes[uid].has_query:
            for name, facts in analysis.tables[uid].columns.items():
                if says_who_refused(name, subject) and all(flow.category != _CONSENT for flow in facts.flows):
                    yield Annotation(uid, name, categories=(_CONSENT,))


def _is_figure(column: Column | None) -> bool:
    """`sum(comments) as comments` is no text. If what it adds up is personal, that is the column to mark."""
    return column is not None and bool(column.inputs) and all(each.groupings for each in column.inputs)


def _is_looked_up(origin: Origin, subject: Subject) -> bool:
    """`city` in a table of customers may be copied from a list of cities, which is no place for the mark."""
    return is_list_of_things(subject) and origin.category in _ALSO_OF_THINGS and not guess(origin.column, subject)


def _paths(fields: tuple[Field, ...]) -> Iterator[FieldPath]:
    for field in fields:
        if field.name != UNLISTED and not field.name.startswith("#"):  # These are no names that a mark could use.
            yield from ((field.name.lower(), *path) for path in (list(_paths(field.fields)) or [()]))


def _dismissed(tracing: Tracing) -> dict[str, set[str]]:
    """Column names by node. Like a mark, a dismissal on a plain copy speaks for the column that it copies."""
    relations = tracing.lineage.relations
    names = {uid: [column.name for column in relation.columns] for uid, relation in relations.items()}
    annotations = read_marks(tracing.project, tracing.rules, names).annotations
    denials = [replace(each, categories=("none",)) for each in annotations if each.not_personal]
    dismissed: dict[str, set[str]] = defaultdict(set)
    for mark in place(tracing.project, tracing.lineage, denials).marks:
        dismissed[mark.origin.node].add(mark.origin.column.lower())
    return dismissed


def _is_dismissed(origin: Origin, dismissed: dict[str, set[str]]) -> bool:
    return any(_holds(outer, origin.column.lower()) for outer in dismissed[origin.node])


def _holds(outer: str, name: str) -> bool:
    return name == outer or name.startswith(f"{outer}.")


def _follows_another(guessed: Analysis, origin: Origin) -> bool:
    """`lower(email) as email` is settled by whatever is decided about the column that it reads."""
    column = guessed.tables[origin.node].columns.get(origin.column)
    return column is not None and any(
        flow.origin.node != origin.node and flow.form is not Form.ASSUMED for flow in column.flows
    )


def _suggestion(analysis: Analysis, guessed: Analysis, origin: Origin, flows: list[Flow]) -> Suggestion:
    tables = {flow.node for flow in flows}
    facts = analysis.tables[origin.node].columns.get(origin.column)
    exposures = {guessed.exposures[uid].name for table in tables for uid in guessed.tables[table].exposures}
    return Suggestion(
        origin.node,
        guessed.tables[origin.node].name,
        origin.column,
        origin.category,
        columns=sum(flow.node != origin.node for flow in flows),
        tables=len(tables - {origin.node}),
        exposures=tuple(sorted(exposures)),
        marked=tuple(sorted({each.category for each in facts.flows if each.form is not Form.ASSUMED})) if facts else (),
    )


def _undocumented(project: Project) -> Iterator[Undocumented]:
    """Sources and seeds come first, since nothing but a mark can tell what they hold."""
    nodes = (project.nodes[uid] for uid in project.catalog if uid in project.nodes)
    for node in sorted(nodes, key=lambda each: (each.has_query, each.label)):
        documented = {unquoted(column.name).lower() for column in node.columns}
        if missing := tuple(name for name in project.catalog[node.unique_id].columns if name.lower() not in documented):
            yield Undocumented(node.unique_id, node.label, missing)
