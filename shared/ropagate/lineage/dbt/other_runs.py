"""Adds to a model's lineage what it would be on other runs: on another target, or once its parents are built."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property

from ropagate.artifacts.model import Node, NodeKind, Project
from ropagate.digest import digest
from ropagate.lineage.cache.keys import key_of
from ropagate.lineage.cache.store import ModelCache
from ropagate.lineage.dbt.hooks import Hooks
from ropagate.lineage.dbt.left_out import Branches, LeftOut, Variant
from ropagate.lineage.dbt.raw_code import RawCode
from ropagate.lineage.dbt.statements import Does, statements_in
from ropagate.lineage.dbt.table_names import TableNames
from ropagate.lineage.dbt.upstream import Upstream
from ropagate.lineage.dbt.variants import columns_behind, doubted, merged
from ropagate.lineage.model import UNLISTED, BlindSpot, BlindSpotKind, OnTarget, Relation, Search

Trace = Callable[[str, Sequence[str]], Relation]

_UNREAD = (BlindSpotKind.UNPARSABLE, BlindSpotKind.TOO_LARGE, BlindSpotKind.UNSUPPORTED, BlindSpotKind.UNKNOWN_TABLE)
# A branch may read a table that the compiled SQL does not.
_HAS_BRANCH = re.compile(r"\{%-?\s*if\b|\belse\b|\brun_query\b|\bstatement\b")
_STAR = re.compile(r"(?:\b(?:select|distinct|all|top \d+)|[,.])\s*\*|(?<!count)\(\s*\*")
_QUERY = re.compile(r"\(*(?:select|with)\b(?!.*\b(?:into|insert|update|delete|merge)\b)")


class OtherRuns:
    def __init__(self, project: Project, raw_code: RawCode, names: TableNames, hooks: Hooks, search: Search) -> None:
        self._project, self._raw_code, self._names, self._hooks, self._search = project, raw_code, names, hooks, search
        self._left_out = LeftOut(project, raw_code)

    def may_differ(self, node: Node, upstream: Upstream) -> bool:
        uid, search, left_out = node.unique_id, self._search, self._left_out
        if uid in search.incremental_code:
            return True
        if node.kind is NodeKind.TEST and not node.file.endswith(".sql"):
            return False
        if "{" not in node.raw_code or (
            search.watched is not None and uid not in search.watched and not _HAS_BRANCH.search(node.raw_code)
        ):
            return False
        return (
            left_out.varies_by_run(node)
            or (uid in search.latent and left_out.has_latent_branches(node))
            or (left_out.lists_columns(node) and bool(self._unbuilt(node, upstream)))
        )

    def _unbuilt(self, node: Node, upstream: Upstream) -> dict[str, list[str]]:
        """The columns of each parent that will have one which the warehouse did not show and the SQL does not name."""
        words = set(re.findall(r"\w+", (node.compiled_code or "").lower()))
        found = {}
        for parent in self._names.parents(node):
            entry = self._project.catalog.get(parent)
            is_current = entry and not entry.is_inherited and node.unique_id not in self._search.stale
            shown = {name.lower() for name in entry.columns} if entry and is_current else set()
            is_built_here = self._project.nodes[parent].has_query or node.unique_id in self._search.stale
            names = [column.name for column in upstream.columns(parent) if column.name != UNLISTED]
            if is_built_here and {name.lower() for name in names} - shown - words:
                found[parent] = names
        return found

    def added(
        self, node: Node, sql: str, relation: Relation, trace: Trace, upstream: Upstream, cache: ModelCache
    ) -> Relation:
        if any(spot.kind in _UNREAD[:2] for spot in relation.blind_spots):
            return relation
        branches = self._branches(node, sql, upstream, cache)
        unseen = list(branches.unseen)
        others: dict[int | None, Relation] = {}
        earlier = self._search.incremental_code.get(node.unique_id)
        for number, variant in enumerate([*branches.variants, *([Variant(earlier, (), None)] if earlier else [])]):
            other = trace(variant.sql, variant.parents)
            known = {spot.reason for spot in relation.blind_spots}
            if all(spot.kind not in _UNREAD or spot.is_in_parent or spot.reason in known for spot in other.blind_spots):
                others[number] = other
            elif variant.unseen:
                unseen.append(replace(variant.unseen, parents=variant.parents))
        if others:
            traced = {None: relation, **others}
            places = [(holds, traced[number]) for holds, number in branches.places if number in traced]
            on_targets = tuple(OnTarget(holds, each.columns, each.conditions) for holds, each in places)
            relation = merged(relation, list(others.values()), node.unique_id)
            relation = replace(relation, on_targets=on_targets if any(holds for holds, _ in places) else ())
        spots = list(self._of_statements(node, branches.statements))
        for each in dict.fromkeys(unseen):
            columns = columns_behind(each.names, sql)
            reads = tuple(sorted({*self._names.declared(node), *each.parents} - {node.unique_id}))
            spots.append(
                BlindSpot(
                    node.unique_id,
                    BlindSpotKind.UNSEEN_CODE,
                    each.reason,
                    reads,
                    digest(each.code),
                    columns=columns,
                    is_switched_off=each.is_switched_off,
                )
            )
            relation = doubted(relation, columns)
        named = dict.fromkeys(_with_real_columns(spot, upstream) for spot in spots)
        return replace(relation, blind_spots=(*relation.blind_spots, *named)) if spots else relation

    def dependencies(self, node: Node, upstream: Upstream) -> object:
        """All that its other runs depend on, besides what its compiled SQL does."""
        uid, search = node.unique_id, self._search
        # The SQL that it runs while it compiles may name any table.
        tables = self._all_nodes if self._left_out.runs_sql(node) else ""
        settings = repr((node.materialized, node.config, node.meta, node.tags))
        options = uid in search.latent, uid in search.stale, search.incremental_code.get(uid)
        return self._columns(node, upstream), options, settings, tables

    @cached_property
    def _all_nodes(self) -> str:
        return key_of(sorted(self._project.nodes))

    def _columns(self, node: Node, upstream: Upstream) -> dict[str, list[str]]:
        if not self._left_out.lists_columns(node) or not (unbuilt := self._unbuilt(node, upstream)):
            return {}
        parents = self._names.parents(node)
        return {each: [c.name for c in upstream.columns(each) if c.name != UNLISTED] for each in parents} | unbuilt

    def _branches(self, node: Node, sql: str, upstream: Upstream, cache: ModelCache) -> Branches:
        uid, columns = node.unique_id, self._columns(node, upstream)
        is_latent = uid in self._search.latent

        def find() -> Branches:
            from ropagate.lineage.dbt.jinja.branches import branches_of

            listed, is_stale = columns.get if columns else None, is_latent and uid in self._search.stale
            return branches_of(node, sql, self._hooks.library, listed, with_latent=is_latent, is_stale=is_stale)

        code = [uid, node.raw_code, sql, self._raw_code.macros_digest(node), self._names.declared(node)]
        found = cache.once(key_of([code, self.dependencies(node, upstream)]), find)
        if any(each not in self._project.nodes for variant in found.variants for each in variant.parents):
            return find()
        return found

    def _of_statements(self, node: Node, texts: Sequence[str]) -> Iterator[BlindSpot]:
        """`run_query` and `statement` blocks. What a query gives can be written into the model's SQL."""
        for statement in dict.fromkeys(each for text in texts for each in statements_in(text)):
            code = digest([word for word in re.findall(r"[\w.]+|\S", statement.text) if "." not in word])
            if statement.does in (Does.NOTHING, Does.PROTECTS) or "information_schema" in statement.text:
                continue
            is_query = bool(_QUERY.match(statement.text))
            reason = (
                "It queries the warehouse while it compiles."
                if is_query
                else "It runs SQL of its own while it compiles."
            )
            hidden = self._hooks.hidden_in(node, [statement._replace(does=Does.UNKNOWN)], reason, code)
            words = re.findall(r"\w+", statement.text) + [UNLISTED] * bool(_STAR.search(statement.text))
            if hidden:
                reads = tuple(each for each in hidden.spot.reads if each != node.unique_id or not is_query)
                yield replace(hidden.spot, reads=reads, columns=columns_behind(words, "") if is_query else None)


def _with_real_columns(spot: BlindSpot, upstream: Upstream) -> BlindSpot:
    """The other words of its code may be a salt."""
    if spot.columns is None:
        return spot
    real = {column.name.lower() for read in spot.reads if read != spot.node for column in upstream.columns(read)}
    return replace(spot, columns=tuple(name for name in spot.columns if name in real))
