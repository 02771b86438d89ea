"""Which nodes would compile as they did before. dbt's checksum covers only their own code."""

from ropagate.artifacts.model import Node, Project

# These differ between targets or describe the node. None of them alters its SQL.
_NOT_COMPILED_IN = frozenset({
    "access", "alias", "database", "description", "docs", "enabled", "grants", "group", "meta", "persist_docs",
    "quoting", "schema", "static_analysis", "tags", "target_database", "target_schema",
})  # fmt: skip


def unchanged_nodes(base: Project, head: Project) -> set[str]:
    macros = changed_macros(base, head)
    return {
        uid
        for uid, node in head.nodes.items()
        if (earlier := base.nodes.get(uid))
        and _same_text(node.raw_code, earlier.raw_code)
        and set(node.parents) == set(earlier.parents)
        and _same_config(node, earlier)
        and not (macros and macros & (head.macros_of(node) | base.macros_of(earlier)))
    }


def changed_macros(base: Project, head: Project) -> set[str]:
    # dbt's own macros change with every upgrade. Redshift inherits those of Postgres, and so on.
    built_in = tuple(f"macro.dbt{suffix}." for suffix in ("", f"_{head.adapter}", "_postgres", "_spark", "_fabric"))
    return {
        uid
        for uid in base.macros.keys() | head.macros.keys()
        if not uid.startswith(built_in)
        and not (uid in base.macros and uid in head.macros and _same_text(base.macros[uid].code, head.macros[uid].code))
    }


def _same_config(node: Node, earlier: Node) -> bool:
    """Only what a user wrote is compared: dbt's defaults change with upgrades, and rendered values with targets."""
    written, written_before = node.unrendered_config, earlier.unrendered_config
    keys = written.keys() | written_before.keys() if written != written_before else set()
    return node.materialized == earlier.materialized and all(
        written.get(key) == written_before.get(key) or node.config.get(key, True) == earlier.config.get(key, False)
        for key in keys - _NOT_COMPILED_IN
    )


def _same_text(one: str, other: str) -> bool:
    return one == other or one.strip().splitlines() == other.strip().splitlines()
