"""Suggested marks, as text with YAML to paste, and as JSON."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, replace

from ropagate.artifacts.model import Node, NodeKind, Project
from ropagate.privacy.marks.suggest import Coverage, Suggestion, Undocumented
from ropagate.privacy.policy.globs import literal
from ropagate.privacy.policy.yaml_writer import scalar
from ropagate.reports.escape import one_line
from ropagate.text import counted

_TABLES_SHOWN = 20
_COLUMNS_SHOWN = 8


def suggest_json(project: Project, coverage: Coverage, dbt_version: str) -> dict[str, object]:
    return {"format_version": 1, **asdict(coverage), "yaml": yaml_to_paste(project, coverage.suggestions, dbt_version)}


def suggest_text(project: Project, coverage: Coverage, dbt_version: str) -> str:
    parts = ["No unmarked column looks personal. This reads names, types and descriptions, and never the data."]
    if coverage.suggestions:
        pasted = yaml_to_paste(project, coverage.suggestions, dbt_version)
        parts = [
            "\n".join(_ranking(coverage.suggestions)),
            "To mark them, run this again with --write, or merge the YAML below into the files named. To dismiss one,\n"
            "write 'pii: false' in place of its category, or list it under marks.not_personal in the policy.",
            *(f"# {one_line(file)}\n{text}" for file, text in pasted.items()),
        ]
    if coverage.undocumented:
        parts.append("\n".join(_undocumented(coverage.undocumented)))
    elif not project.catalog:
        parts.append(
            "There is no catalog, so columns that no YAML or SQL names were not seen. Run `dbt docs generate`."
        )
    return "\n\n".join(parts)


def written_text(file: str, marked: int, dismissed: int) -> str:
    if not marked and not dismissed:
        return "Nothing was written."
    done = [
        f"{counted(count, 'column')} {what}" for count, what in ((marked, "marked"), (dismissed, "dismissed")) if count
    ]
    return f"{one_line(file)}: {' and '.join(done)}. `ropagate trace` shows where the marked data goes."


def pattern_of(suggestion: Suggestion) -> str:
    """The policy trims and joins spaces, so a wildcard stands for each that would be lost."""
    return re.sub(r"[^\S ]| (?= |$)", "?", literal(f"{suggestion.table}.{suggestion.column}"))


def reach_of(suggestion: Suggestion) -> str:
    reach = f"{counted(suggestion.columns, 'column')} in {counted(suggestion.tables, 'table')}"
    exposures = f"; read by {one_line(', '.join(suggestion.exposures))}" if suggestion.exposures else ""
    return f"{reach if suggestion.tables else 'no other table'}{exposures}"


def _one_for_each_column(suggestions: Iterable[Suggestion]) -> Iterable[Suggestion]:
    """Its category becomes the YAML for all that the column is to have."""
    by_column: dict[tuple[str, str], list[Suggestion]] = defaultdict(list)
    for each in suggestions:
        by_column[each.node, each.column].append(each)
    for first, *others in by_column.values():
        names = [*map(scalar, first.marked), first.category, *(each.category for each in others)]
        yield replace(first, category=names[0] if len(names) == 1 else f"[{', '.join(names)}]")


def yaml_to_paste(project: Project, suggestions: Iterable[Suggestion], dbt_version: str) -> dict[str, str]:
    """By file. A package's YAML cannot be edited and a version has its own, so the policy marks their columns."""
    by_file: dict[str, dict[str, list[Suggestion]]] = defaultdict(lambda: defaultdict(list))
    patterns = []
    for each in _one_for_each_column(suggestions):
        node = project.nodes[each.node]
        is_versioned = node.kind is NodeKind.MODEL and node.label != node.name
        if (project.name and node.package != project.name) or is_versioned or node.kind is NodeKind.TEST:
            patterns.append(f"    {scalar(pattern_of(each))}: {each.category}")
        else:
            by_file[_yaml_file(node)][each.node].append(each)
    texts = {file: "\n".join(_properties(project, nodes, dbt_version)) for file, nodes in by_file.items()}
    return texts | ({"ropagate.yml": "\n".join(["marks:", "  columns:", *patterns])} if patterns else {})


def _ranking(suggestions: Sequence[Suggestion]) -> Iterator[str]:
    yield f"Unmarked columns that look personal ({len(suggestions):,}), widest reach first:\n"
    names = [one_line(f"{each.table}.{each.column}") for each in suggestions]
    width, category_width = max(map(len, names)), max(len(each.category) for each in suggestions)
    for name, each in zip(names, suggestions, strict=True):
        yield f"  {name:{width}}  {each.category:{category_width}}  {reach_of(each)}"


def _undocumented(tables: Sequence[Undocumented]) -> Iterator[str]:
    yield f"Columns that the catalog lists and the YAML lacks ({sum(len(each.columns) for each in tables):,}):\n"
    for each in tables[:_TABLES_SHOWN]:
        more = len(each.columns) - _COLUMNS_SHOWN
        names = ", ".join(each.columns[:_COLUMNS_SHOWN]) + (f" and {more:,} more" if more > 0 else "")
        yield f"  {one_line(f'{each.table}: {names}')}"
    if len(tables) > _TABLES_SHOWN:
        yield f"  and {counted(len(tables) - _TABLES_SHOWN, 'more table')}; --format json lists them all."


def _yaml_file(node: Node) -> str:
    if node.yaml_file or node.kind is NodeKind.SOURCE:
        return node.yaml_file or node.file
    folder = node.file.replace("\\", "/").rpartition("/")[0]
    return f"{folder or 'models'}/schema.yml"


def _properties(project: Project, by_node: dict[str, list[Suggestion]], dbt_version: str) -> Iterator[str]:
    nodes = sorted((project.nodes[uid] for uid in by_node), key=lambda node: (node.kind, node.label))
    kind, source = None, ""
    for node in nodes:
        if node.kind is not kind:
            kind = node.kind
            yield f"{kind.value}s:"
        if kind is NodeKind.SOURCE and node.label != f"{source}.{node.name}":
            source = node.label.removesuffix(f".{node.name}")
            yield from (f"  - name: {scalar(source)}", "    tables:")
        indent = " " * (6 if kind is NodeKind.SOURCE else 2)
        yield from (f"{indent}- name: {scalar(node.name)}", f"{indent}  columns:")
        documented = {column.name.lower(): column.name for column in node.columns}
        for each in by_node[node.unique_id]:
            yield f"{indent}    - name: {scalar(documented.get(each.column.lower(), each.column))}"
            yield f"{indent}      {_mark(each.category, dbt_version)}"


def _mark(category: str, dbt_version: str) -> str:
    """dbt 1.10 moved a column's meta under its config, and deprecated the old place."""
    meta = f"meta: {{gdpr_category: {category}}}"
    return meta if re.match(r"1\.\d\.", dbt_version) else f"config: {{{meta}}}"
