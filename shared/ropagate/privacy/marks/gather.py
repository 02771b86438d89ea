"""Gathers what the YAML, the policy's patterns and its imports say about each column."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from types import MappingProxyType
from unicodedata import normalize

from ropagate.artifacts.model import DocumentedColumn, Node, Project
from ropagate.lineage.model import ColumnRef
from ropagate.privacy.category_names import UNSPECIFIED
from ropagate.privacy.marks.import_tables import match_relations
from ropagate.privacy.marks.imports import Classification
from ropagate.privacy.marks.meta import listed_columns, obligations_of, read_column, read_meta, read_tags
from ropagate.privacy.marks.meta_values import Note, Said, Vocabulary
from ropagate.privacy.marks.patterns import KnownColumns
from ropagate.privacy.model import Annotation, Finding
from ropagate.privacy.policy.bundle import PolicyBundle
from ropagate.privacy.policy.model import MarkSettings
from ropagate.privacy.policy.values import base_name
from ropagate.privacy.spelling import quoted, unquoted
from ropagate.text import counted

_NOTHING = Said()
_CONFLICT = (
    "conflicting_marks",
    "It is both marked and said not to be personal, and the mark counts. "
    "Only the policy's marks.not_personal overrules a pattern or an import.",
)


@dataclass(frozen=True, slots=True)
class Marks:
    annotations: tuple[Annotation, ...] = ()
    findings: tuple[Finding, ...] = ()


def read_marks(
    project: Project, rules: PolicyBundle, more_columns: Mapping[str, Collection[str]] = MappingProxyType({})
) -> Marks:
    """`more_columns` holds names that tracing found, for patterns and imports to match."""
    reader = _Reader(project, Vocabulary(rules.policy), KnownColumns(project, more_columns))
    for node in project.nodes.values():
        if node.holds_data:
            reader.read_node(node)
    reader.read_patterns(rules.policy.marks)
    reader.read_imports(rules.classifications)
    reader.note_empty_imports(rules)
    return reader.marks()


class _Reader:
    def __init__(self, project: Project, vocabulary: Vocabulary, index: KnownColumns) -> None:
        self._project, self._vocabulary, self._index = project, vocabulary, index
        # By node and column in lower case: the name as first written, and what is said of it.
        self._said: dict[tuple[str, str], tuple[str, Said]] = {}
        # Most columns' YAML is like another's, so it is read once and the result shared. Nothing changes a shared one.
        self._by_yaml: dict[str, Said] = {}
        self._dismissed: set[ColumnRef] = set()
        self._findings: list[Finding] = []

    def read_node(self, node: Node) -> None:
        said = Said()
        read_meta(node.meta, self._vocabulary, said)
        read_tags(node.tags, self._vocabulary, said)
        self._add(node.unique_id, "", said)
        for column in node.columns:
            if column.name and (column.meta or column.tags or column.policy_tags or column.classifiers):
                self._add(node.unique_id, column.name, self._read_column(column))
        for name, word in listed_columns(node.meta, self._vocabulary):
            self._add(node.unique_id, name, self._categories([word]))

    def read_patterns(self, settings: MarkSettings) -> None:
        for pattern in settings.not_personal:
            self._dismissed |= self._index.matching(pattern)
        for column in self._dismissed:
            self._add(*column, Said(denied=True))
        for pattern, categories in settings.columns.items():
            columns = self._index.matching(pattern)
            place = f"The policy's pattern {quoted(pattern)}"
            self._mark(columns, categories or (UNSPECIFIED,), place)
            if not columns:
                self._findings.append(Finding("pattern_matches_nothing", f"{place} matches no column."))

    def read_imports(self, rows: Sequence[Classification]) -> None:
        matches = match_relations(self._project, {row.relation for row in rows})
        unmatched: dict[tuple[str, str, str], list[str]] = defaultdict(list)
        for row in rows:
            match = matches[row.relation]
            columns = [column for node in match.nodes if (column := self._column_named(node, row.column))]
            self._mark(columns, [row.category], row.file)
            if not columns:
                unmatched[row.file, row.relation, match.why_not or "the catalog lists no such column"].append(
                    row.column
                )
        for (file, relation, why), names in unmatched.items():
            message = (
                f"{file}: nothing matches {counted(len(names), 'row')} for {relation} ({', '.join(names)}): {why}."
            )
            self._findings.append(Finding("import_matches_nothing", message))

    def note_empty_imports(self, rules: PolicyBundle) -> None:
        """A failed export often leaves just its header."""
        for name in sorted({*map(base_name, rules.policy.imports)} - {row.file for row in rules.classifications}):
            self._findings.append(Finding("import_is_empty", f"{name} classifies no column as personal data."))

    def marks(self) -> Marks:
        annotations, findings, policy_tags = [], [], set()
        settled: dict[int, tuple[Annotation | None, list[Note]]] = {}
        for (unique_id, _), (name, said) in sorted(self._said.items()):
            if id(said) not in settled:
                settled[id(said)] = _settle(said)
            meaning, notes = settled[id(said)]
            if meaning:
                annotations.append(_placed(meaning, unique_id, name))
            for code, message in notes:
                # One mapping mends every column that has the tag.
                if code != "unmapped_policy_tag" or message not in policy_tags:
                    policy_tags.add(message)
                    place = ".".join(filter(None, (self._project.nodes[unique_id].label, name)))
                    findings.append(Finding(code, f"{place}: {message}", unique_id, name))
        return Marks(tuple(annotations), tuple(dict.fromkeys(findings + self._findings)))

    def _column_named(self, unique_id: str, name: str) -> ColumnRef | None:
        """Some programs save an accent apart from its letter."""
        return self._index.column(unique_id, name) or self._index.column(unique_id, normalize("NFC", name))

    def _read_column(self, column: DocumentedColumn) -> Said:
        key = repr((column.meta, column.tags, column.policy_tags, column.classifiers))
        if key not in self._by_yaml:
            self._by_yaml[key] = Said()
            read_column(column, self._vocabulary, self._by_yaml[key])
        return self._by_yaml[key]

    def _add(self, unique_id: str, name: str, said: Said) -> None:
        if said != _NOTHING:
            name = unquoted(name)
            earlier = self._said.get(key := (unique_id, name.lower()))
            self._said[key] = (earlier[0], earlier[1].joined(said)) if earlier else (name, said)

    def _categories(self, words: Iterable[str]) -> Said:
        said = Said()
        for word in words:
            self._vocabulary.read_category(word, said)
        return said

    def _mark(self, columns: Iterable[ColumnRef], words: Iterable[str], place: str) -> None:
        said = self._categories(words)
        self._findings += [Finding(code, f"{place}: {message}") for code, message in said.notes]
        said.notes.clear()
        for column in columns:
            if column not in self._dismissed:
                self._add(*column, said)


def _settle(said: Said) -> tuple[Annotation | None, list[Note]]:
    """What all that was said comes to, as an annotation that has no place yet."""
    categories = said.categories - {UNSPECIFIED} or said.categories
    if not categories and not said.denied:
        categories = said.implied
    obligations, bad_values = obligations_of(said.obligations)
    notes = [*said.notes, *bad_values, *([_CONFLICT] if categories and said.denied else [])]
    if not (categories or obligations or said.anonymised or said.denied):
        return None, notes
    meaning = Annotation(
        "",
        categories=tuple(sorted(categories)),
        obligations=obligations,
        anonymised=said.anonymised,
        denies_trace=said.denies_trace,
        not_personal=said.denied,
    )
    return meaning, notes


def _placed(meaning: Annotation, unique_id: str, name: str) -> Annotation:
    column, *fields = name.split(".") if all(name.split(".")) else [name]
    return replace(meaning, node=unique_id, column=column, field=tuple(map(str.lower, fields)))
