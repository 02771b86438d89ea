"""What reports across several dbt projects share: whose table is whose, and how it is named."""

from collections.abc import Iterable, Mapping

from ropagate.graph import components
from ropagate.privacy.model import Analysis, Onward, Table
from ropagate.privacy.projects.model import TableId


def in_project(project: str, name: str) -> str:
    """As in "pharmacy: customers". Without a project, the name alone."""
    return f"{project}: {name}" if project else name


def readers_of(table: Table) -> list[Onward]:
    """Without the entries that only carry another project's rule."""
    return [each for each in table.onward if not each.rule]


def onward_words(readers: Iterable[Onward]) -> list[str]:
    def words(each: Onward) -> str:
        if each.recipient == f"the project {each.project}":
            return each.recipient
        return f"{each.recipient} ({'outside, ' * each.outside}through {each.project})"

    return list(dict.fromkeys(map(words, readers)))


def builders(analyses: Mapping[str, Analysis]) -> dict[TableId, TableId]:
    """For each source or cross-project ref: the table that it is, if just one of these projects builds it."""
    return {
        (project, uid): table.upstream[0]
        for project, analysis in analyses.items()
        for uid, table in analysis.tables.items()
        if len(table.upstream) == 1 and is_among(analyses, table.upstream[0])
    }


def is_among(analyses: Mapping[str, Analysis], table: TableId) -> bool:
    return table[0] in analyses and table[1] in analyses[table[0]].tables


def linked_groups(analyses: Mapping[str, Analysis]) -> list[list[str]]:
    """The projects that read each other's tables, at once or through others."""
    links = {(reader[0], builder[0]) for reader, builder in builders(analyses).items()}
    return sorted(map(sorted, components(analyses, links)))


def tables_in_use(analysis: Analysis) -> list[Table]:
    """Without those of other projects that nothing here reads: dbt-loom adds them all."""
    read = {uid for table in analysis.tables.values() for uid in table.reads}
    return [table for uid, table in analysis.tables.items() if uid in read or not table.is_borrowed]
