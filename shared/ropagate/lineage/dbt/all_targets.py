"""The project as its widest target has it: with the nodes, grants and settings that this target leaves out."""

import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

from ropagate.artifacts.manifest import grantees_in, hooks_in
from ropagate.artifacts.model import Node, NodeKind, Offstage, Project
from ropagate.graph import reach
from ropagate.lineage.dbt.left_out import LeftOut, end_of_tag
from ropagate.lineage.dbt.raw_code import RawCode, without_comments
from ropagate.lineage.dbt.stand_ins import SOME_VALUE, STAND_IN, shown

if TYPE_CHECKING:
    from ropagate.lineage.dbt.jinja.context import Library

_BY_RUN = re.compile(r"\btarget\b(?!\s*\.\s*type\b)|\benv_var\b|\bflags\b")
_ENABLED = re.compile(r"""\benabled["']?\s*[=:]\s*([^\n]*)""")
_ALWAYS = re.compile(r"(?:true|false)\s*[,)}\n]|(?:true|false)\s*$", re.IGNORECASE)
_OF_USE = ("grants", "grant_access_to", "materialized", "full_refresh", "access")
_OF_TESTS = ("store_failures", "store_failures_as")
_HOOKS = ("pre_hook", "post_hook", "pre-hook", "post-hook")
_CONFIGURES_USE = re.compile("|".join((*_OF_USE, *_HOOKS, "sql_header", "location")))
# Least lasting first. Any other lasts longer.
_MATERIALISATIONS = ("view", "table", "incremental")


def is_disabled_by_run(node: Node) -> bool:
    written = [str(node.unrendered_config.get("enabled")), *_ENABLED.findall(without_comments(node.raw_code))]
    return any(map(_BY_RUN.search, written))


def is_disabled_for_good(node: Node) -> bool:
    """Only by its own file can that be told: dbt keeps a YAML file's settings as they were rendered."""
    own = _ENABLED.findall(without_comments(node.raw_code))
    return bool(own) and all(map(_ALWAYS.match, own)) and "{%" not in node.raw_code.partition("enabled")[0]


def on_all_targets(project: Project, latent: Collection[str] = ()) -> Project:
    """Of the nodes that something other than the target disables, those in `latent` count too."""
    offstage = project.offstage or Offstage()
    wanted = [uid for uid, node in offstage.disabled.items() if uid in latent or is_disabled_by_run(node)]
    above = reach(wanted, {uid: node.parents for uid, node in offstage.disabled.items()})
    revived = {uid: node for uid, node in offstage.disabled.items() if uid in above}
    exposures = {uid: each for uid, each in offstage.disabled_exposures.items() if uid in latent}
    if revived or exposures or offstage.semantic:
        project = replace(
            project,
            nodes={**revived, **offstage.semantic, **project.nodes},
            exposures={**exposures, **project.exposures},
        )
    widener = _Widener(project)
    changed = {
        uid: new for uid, node in project.nodes.items() if (new := widener.widest(node, uid in revived)) is not node
    }
    return replace(project, nodes={**project.nodes, **changed}) if changed else project


class _Widener:
    def __init__(self, project: Project) -> None:
        self._project, self._raw_code = project, RawCode(project)
        self._left_out = LeftOut(project, self._raw_code)
        self._values: dict[str, list[Any]] = {}

    @cached_property
    def _library(self) -> "Library":
        from ropagate.lineage.dbt.jinja.context import Library

        return Library(self._project, self._raw_code)

    def widest(self, node: Node, is_revived: bool) -> Node:
        if node.kind is NodeKind.TEST and not node.stores_failures and self._stores_failures_elsewhere(node):
            node = replace(node, stores_failures=True)
        if not node.holds_data or node.kind is NodeKind.SOURCE:
            return node
        configs: list[Mapping[str, Any]] = [{key: value} for key in _OF_USE for value in self._of_yaml(node, key)]
        may_configure = "config" in node.raw_code or "set_sql_header" in node.raw_code
        if may_configure and _CONFIGURES_USE.search(node.raw_code) and self._configures_by_run(node):
            from ropagate.lineage.dbt.jinja.outside import configs_of

            configs += configs_of(node, self._library)
        node = _with_widest(node, configs) if configs else node
        if is_revived and node.has_query and node.language == "sql":
            from ropagate.lineage.dbt.jinja.outside import sql_of

            return replace(node, compiled_code=sql_of(node, self._library))
        return node

    def _stores_failures_elsewhere(self, test: Node) -> bool:
        configs: list[Mapping[str, Any]] = [{key: value} for key in _OF_TESTS for value in self._of_yaml(test, key)]
        if "store_failures" in test.raw_code and self._configures_by_run(test):
            from ropagate.lineage.dbt.jinja.outside import configs_of

            configs += configs_of(test, self._library)
        return any(config.get(key) not in (None, False, "ephemeral") for config in configs for key in _OF_TESTS)

    def _configures_by_run(self, node: Node) -> bool:
        """Only the code up to the end of its last `config()` can bear on that."""
        code = node.raw_code
        if "set_sql_header" not in code and (last := code.rfind("config")) >= 0:
            code = code[: end_of_tag(code, last)]
        words = set(re.findall(r"\w+", code))
        macros = tuple(uid for uid in node.macros if uid.rpartition(".")[2] in words)
        return self._left_out.varies_by_run(replace(node, raw_code=code.replace("is_incremental", ""), macros=macros))

    def _of_yaml(self, node: Node, key: str) -> list[Any]:
        written = node.unrendered_config.get(key)
        if not written or not _BY_RUN.search(text := str(written)):
            return []
        if text not in self._values:
            from ropagate.lineage.dbt.jinja.outside import values_of

            self._values[text] = list(values_of(written, node, self._library))
        return self._values[text]


def _with_widest(node: Node, configs: list[Mapping[str, Any]]) -> Node:
    def values(key: str) -> list[Any]:
        return [config[key] for config in configs if key in config]

    named = {name for config in configs for name in grantees_in(_well_formed(config))}
    grantees = set(map(shown, named))
    config, written = dict(node.config), dict(node.unrendered_config)
    if False in values("full_refresh"):
        config["full_refresh"] = False
    if "public" in values("access"):
        config["access"] = "public"
    if headers := sorted(set(map(str, values("sql_header")))):
        config["sql_header"] = ";".join(headers)
    for key in {key for each in configs for key in each} - {*_OF_USE, *_HOOKS, "sql_header"}:
        # The same on every target, where dbt keeps only what this one rendered.
        written[key] = sorted(set(map(repr, values(key))))
    return replace(
        node,
        grantees=tuple(sorted(grantees.union(node.grantees if not grantees or named == grantees else ()))),
        materialized=node.materialized
        if node.is_ephemeral
        else _most_lasting([node.materialized, *values("materialized")]),
        hooks=tuple(dict.fromkeys((*node.hooks, *(hook for each in configs for hook in _hooks(each))))),
        config=config,
        unrendered_config=written,
    )


def _well_formed(config: Mapping[str, Any]) -> dict[str, Any]:
    grants = config.get("grants")
    return {
        "grant_access_to": config.get("grant_access_to"),
        "grants": grants if isinstance(grants, dict) else {"select": grants},
    }


def _hooks(config: Mapping[str, Any]) -> list[str]:
    given = {
        key: [each for each in value if isinstance(each, str | dict)]
        if isinstance(value := config.get(key), list)
        else value
        for key in _HOOKS
    }
    return [
        hook
        for hook in hooks_in({key: each for key, each in given.items() if isinstance(each, str | dict | list)})
        if SOME_VALUE not in hook
    ]


def _most_lasting(names: Iterable[Any]) -> str:
    known = [name for name in names if isinstance(name, str) and name != "ephemeral" and not STAND_IN.search(name)]
    return max(
        known,
        key=lambda name: _MATERIALISATIONS.index(name) if name in _MATERIALISATIONS else len(_MATERIALISATIONS),
        default="",
    )
