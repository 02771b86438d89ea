"""Reads a validated catalog."""

from ropagate.artifacts.documents import Json
from ropagate.artifacts.model import CatalogEntry, RelationName

# What Snowflake, BigQuery, and Redshift and Databricks call it.
_ROW_COUNTS = ("row_count", "num_rows", "rows")
_MAX_ROW_COUNT = 2**63


def read_catalog(catalog: Json) -> dict[str, CatalogEntry]:
    return {unique_id: _entry(raw) for unique_id, raw in (catalog["sources"] | catalog["nodes"]).items()}


def _entry(raw: Json) -> CatalogEntry:
    metadata = raw["metadata"]
    columns = sorted(raw["columns"].values(), key=lambda column: column.get("index") or 0)
    return CatalogEntry(
        relation=RelationName(metadata.get("database") or "", metadata.get("schema") or "", metadata["name"]),
        columns={column["name"]: column.get("type") or "" for column in columns},
        row_count=_row_count(raw.get("stats") or {}),
        kind=str(metadata.get("type") or ""),
    )


def _row_count(stats: Json) -> int | None:
    for statistic in map(stats.get, _ROW_COUNTS):
        if isinstance(statistic, dict) and statistic.get("include") is not False:
            try:
                count = float(statistic["value"])
            except (KeyError, TypeError, ValueError):
                continue
            if 0 <= count < _MAX_ROW_COUNT:
                return int(count)
    return None
