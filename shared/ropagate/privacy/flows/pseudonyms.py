"""Finds the hashes that stand beside their clear value, or beside their person's key."""

from collections.abc import Mapping
from dataclasses import replace

from ropagate.privacy.flow import samples
from ropagate.privacy.model import Category, ColumnFacts, Form


def with_reidentified(columns: dict[str, ColumnFacts], categories: Mapping[str, Category]) -> dict[str, ColumnFacts]:
    hashed = [
        column for column in columns.values() if any(flow.form is Form.PSEUDONYMISED for flow in samples(column.flows))
    ]
    if not hashed:
        return columns
    clear = {flow.origin: column.name for column in columns.values() for flow in column.flows if flow.form is Form.RAW}
    naming = [
        *(name for name, each in columns.items() if each.key and not each.key.steps and not each.key.is_hashed),
        *(name for origin, name in clear.items() if categories[origin.category].identifier),
    ]
    for column in hashed:
        own = [clear[flow.origin] for flow in column.flows if flow.origin in clear]
        if beside := next((name for name in (*own, *naming) if name != column.name), ""):
            columns[column.name] = replace(column, reidentified_by=beside)
    return columns
