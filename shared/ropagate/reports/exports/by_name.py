"""Finds an export: one that is built in, or one that another package offers as an entry point."""

from importlib.metadata import entry_points

from ropagate.errors import UnusableInput
from ropagate.privacy.spelling import did_you_mean, quoted, squash
from ropagate.reports.exports import dbt_docs, fideslang, openlineage, retention_tests, warehouse_tags
from ropagate.reports.exports.model import Export

ENTRY_POINTS = "ropagate.exports"
EXPORTS: dict[str, Export] = {
    "openlineage": openlineage.export,
    "fideslang": fideslang.export,
    "dbt-docs": dbt_docs.export,
    "warehouse-tags": warehouse_tags.export,
    "retention-tests": retention_tests.export,
}


def find_export(name: str) -> Export:
    if built_in := next((export for kind, export in EXPORTS.items() if squash(kind) == squash(name)), None):
        return built_in
    added = entry_points(group=ENTRY_POINTS)
    if name in added.names:
        export: Export = added[name].load()
        return export
    kinds = [*EXPORTS, *sorted(added.names)]
    raise UnusableInput(
        f"There is no export {quoted(name)}.{did_you_mean(name, kinds)}", f"Give --to one of: {', '.join(kinds)}."
    )
