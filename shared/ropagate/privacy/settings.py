"""Accounts for each setting of a node: it is traced, it is harmless, or a change to it is asked about.

The list names what is harmless, never what is harmful, so a key that nobody foresaw is asked about.
"""

from collections.abc import Iterator

from ropagate.artifacts.model import Node, NodeKind, Project
from ropagate.digest import digest
from ropagate.lineage.dbt.raw_code import RawCode
from ropagate.lineage.model import Protection
from ropagate.lineage.sql.expression.functions import words
from ropagate.privacy.model import KNOWN_MATERIALISATIONS, Storage

# Their effect is in the lineage, the marks, the activities, the storage or the recipients.
TRACED = words(
    """
    access enabled full_refresh grant_access_to grants materialized meta policy_tags post_hook pre_hook
    snapshot_meta_column_names sql_header store_failures store_failures_as tags unique_key updated_at
    """
)
# They say where in the warehouse the table is. A change is recorded.
PLACING = words("alias catalog database dataset project schema target_database target_schema")
# Adding one is harmless. Removing or changing one is asked about.
PROTECTING = words(
    """
    column_mask databricks_tags hard_deletes hours_to_expiration invalidate_hard_deletes kms_key_name masking_policy
    partition_expiration_days row_access_policy row_filter secure table_tag ttl
    """
)
# They describe the node, or tune how fast it is built and read.
HARMLESS = words(
    """
    as_columnstore auto_liquid_cluster auto_refresh automatic_clustering backup batch_size begin bind buckets
    check_cols cluster_by clustered_by column_types concurrent_batches contract copy_partitions databricks_compute
    dbt_valid_to_current delimiter description dist docs enable_refresh engine error_if event_time fail_calc
    file_format freshness group incremental_predicates incremental_strategy indexes initialize labels
    labels_from_meta latest_version limit liquid_clustered_by loaded_at_field loaded_at_query lookback max_staleness
    maximum_bytes_billed merge_exclude_columns merge_update_columns on_configuration_change on_error
    on_schema_change on_table_exists order_by partition_by partitioned_by partitions persist_docs predicates
    primary_key query_tag quote_columns quoting refresh_interval_minutes refresh_mode require_partition_filter
    severity snowflake_warehouse sort sort_type static_analysis strategy table_type target_lag tmp_relation_type
    transient unlogged warn_if where zorder
    """
)


def key_of(name: str) -> str:
    return name.lstrip("+").replace("-", "_").lower()


def written_settings(node: Node) -> dict[str, object]:
    """dbt's defaults change with upgrades, and rendered values with targets."""
    written = node.unrendered_config or {key: value for key, value in node.config.items() if value}
    return {key_of(key): value for key, value in written.items() if value not in (None, "", [], {})}


def stored_as(node: Node) -> Storage | None:
    """None where the materialisation says it all."""
    if node.stores_failures and node.config.get("store_failures_as") == "view":
        return Storage.NONE
    if node.materialized == "incremental" and node.config.get("full_refresh") is False:
        return Storage.PERMANENT
    return None


def place_of(node: Node) -> str:
    placing = sorted((key, str(value)) for key, value in written_settings(node).items() if key in PLACING)
    return digest(placing)[:16] if placing else ""


def unknown_settings(node: Node, project: Project, raw_code: RawCode) -> tuple[tuple[str, str], ...]:
    """Each as a sentence names it, with a digest of its value."""
    if node.kind is NodeKind.SOURCE:
        return ()
    # A slip of indentation puts a seed's column types among its settings, where they do nothing.
    entry = project.catalog.get(node.unique_id) if node.kind is NodeKind.SEED else None
    known = (TRACED, PLACING, PROTECTING, HARMLESS, {name.lower() for name in entry.columns} if entry else ())
    found = {
        f"the setting {key}": digest(repr(value))
        for key, value in written_settings(node).items()
        if not any(key in each for each in known)
    }
    if node.materialized not in KNOWN_MATERIALISATIONS:
        macros = [uid for uid in project.macros if f".materialization_{node.materialized}_" in uid]
        called = project.macros_of(Node("", NodeKind.OPERATION, "", macros=tuple(macros)))
        found[f"the materialisation {node.materialized}"] = raw_code.digest("", called)
    if (strategy := node.config.get("incremental_strategy")) and node.materialized == "incremental":
        own = f"macro.{project.name}.get_incremental_{strategy}_sql"
        if called := project.macros_of(Node("", NodeKind.OPERATION, "", macros=(own,))):
            found[f"the incremental strategy {strategy}"] = raw_code.digest("", called)
    for function in (
        project.nodes[uid] for uid in node.parents if uid.startswith("function.") and uid in project.nodes
    ):
        found[f"the function {function.name}"] = raw_code.digest(
            function.raw_code, raw_code.macros_of(function), function.language
        )
    return tuple(sorted((name, value[:16]) for name, value in found.items()))


def declared_protections(node: Node) -> Iterator[Protection]:
    for key, value in {**{key_of(key): value for key, value in node.meta.items()}, **written_settings(node)}.items():
        if _protects(key) and value:
            yield from _each(f"its {key}", value)
    for column in node.columns:
        name = column.name.lower()
        given = [(key_of(key), value) for key, value in column.meta.items() if _protects(key_of(key)) and value]
        given += (
            [("policy_tags", column.policy_tags), ("constraint", column.constraints)]
            if column.policy_tags or column.constraints
            else []
        )
        for key, value in given:
            yield from _each(f"its {key}", value, name)


def _protects(key: str) -> bool:
    return key in PROTECTING or "mask" in key or key.endswith("_policy")


def _each(what: str, value: object, column: str = "") -> Iterator[Protection]:
    """One more item in a list takes nothing away."""
    items = value.items() if isinstance(value, dict) else value if isinstance(value, list | tuple) else [value]
    return (Protection(what, digest(repr(item))[:16], column) for item in items)
