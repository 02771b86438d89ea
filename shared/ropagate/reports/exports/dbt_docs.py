"""A copy of the manifest in which every column has the marks that reach it, for dbt's docs and for catalogues."""

import json
from typing import Any

from ropagate.lineage.model import UNLISTED
from ropagate.privacy.model import Analysis, ColumnFacts
from ropagate.privacy.spelling import unquoted
from ropagate.reports.exports.model import Exported, ExportInput, categories_to_tag, forms_by_category
from ropagate.reports.inventory import origin_of

Json = dict[str, Any]


def export(given: ExportInput) -> Exported:
    manifest = given.manifest
    for uid, table in given.analysis.tables.items():
        node = manifest["sources"].get(uid) or manifest["nodes"].get(uid)
        if node is None:
            continue
        for column in table.columns.values():
            if column.flows:
                holder = node if column.name == UNLISTED else _documented(node, column.name)
                _add(holder, _meta(given.analysis, column), [f"gdpr_{each}" for each in categories_to_tag(column)])
        if table.shaped_by:
            _add(node, {"gdpr_shaped_by": ", ".join(table.shaped_by)}, [])
    note = "Like dbt's own, this manifest holds the compiled SQL, with any salt in it. Share it no more widely."
    return Exported(json.dumps(manifest) + "\n", (note,))


def _documented(node: Json, name: str) -> Json:
    columns = node["columns"] = node.get("columns") or {}
    known = next((each for each in columns.values() if unquoted(each["name"]).lower() == name.lower()), None)
    column: Json = known or columns.setdefault(name, {"name": name, "description": "", "meta": {}, "tags": []})
    return column


def _meta(analysis: Analysis, column: ColumnFacts) -> Json:
    """Plain strings, which is all that DataHub's mappings match."""
    forms = forms_by_category(column)
    origins = sorted({origin_of(analysis, flow) for flow in column.flows})
    return {
        "gdpr_category": ", ".join(forms),
        "gdpr_form": ", ".join(forms.values()),
        "gdpr_origin": ", ".join(origins),
    }


def _add(holder: Json, meta: Json, tags: list[str]) -> None:
    """What the author wrote stays. From dbt 1.10 meta and tags stand in two places, and readers differ."""
    for place in (holder, holder.get("config")):
        if isinstance(place, dict):
            own = place.get("meta") or {}
            place["meta"] = meta | own
            if own.get("gdpr_category", meta.get("gdpr_category")) != meta.get(
                "gdpr_category", own.get("gdpr_category")
            ):
                place["meta"]["gdpr_traced_category"] = meta["gdpr_category"]
            if tags and isinstance(place.get("tags", []), list):
                place["tags"] = list(dict.fromkeys([*place.get("tags", []), *tags]))
