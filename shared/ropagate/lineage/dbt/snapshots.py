"""The columns that dbt adds to a snapshot's table."""

import re
from collections.abc import Mapping, Sequence

from ropagate.artifacts.model import Node
from ropagate.lineage.model import Column, Transform
from ropagate.lineage.sql.parse.dialects import Grammar
from ropagate.lineage.sql.rows import Rows, Slot
from ropagate.lineage.sql.values import Value, pack


def with_snapshot_columns(columns: Sequence[Column], node: Node, grammar: Grammar) -> list[Column]:
    rows = Rows([Slot(column.name, Value(column.inputs)) for column in columns])
    key, updated_at = (_mentioned(node.config.get(setting), rows) for setting in ("unique_key", "updated_at"))
    added = {
        "dbt_scd_id": pack(*key, *updated_at, transform=Transform.DIGESTED),
        **dict.fromkeys(("dbt_updated_at", "dbt_valid_from", "dbt_valid_to"), pack(*updated_at)),
    }
    if node.config.get("hard_deletes") == "new_record":
        added["dbt_is_deleted"] = Value()
    setting = node.config.get("snapshot_meta_column_names")
    names = setting if isinstance(setting, Mapping) else {}
    own = [Column(grammar.fold(str(names.get(name) or name)), value.inputs) for name, value in added.items()]
    taken = {column.name.lower() for column in own}
    return [column for column in columns if column.name.lower() not in taken] + own


def _mentioned(setting: object, rows: Rows) -> list[Value]:
    """The columns in a setting that may be a name, a list of names or an expression."""
    text = " ".join(map(str, setting)) if isinstance(setting, list | tuple) else str(setting or "")
    words = re.findall(r"[^\W\d]\w*", re.sub(r"'[^']*'|\w+\s*\(", " ", text))
    return [value for word in words for value in [slot.value for slot in rows.find(word)] or rows.unlisted(word)]
