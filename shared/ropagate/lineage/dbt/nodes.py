"""Traces one node of any kind, given those above it."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from functools import partial

from msgspec import structs

from ropagate.artifacts.model import Node, NodeKind, Project
from ropagate.lineage.cache.keys import key_of
from ropagate.lineage.cache.store import Answer, ModelCache
from ropagate.lineage.dbt.columns import twin_columns
from ropagate.lineage.dbt.hooks import Hooks
from ropagate.lineage.dbt.known_columns import Listing, listing_of
from ropagate.lineage.dbt.missing_columns import DanglingColumns
from ropagate.lineage.dbt.other_runs import OtherRuns
from ropagate.lineage.dbt.raw_code import RawCode, without_comments
from ropagate.lineage.dbt.side_writes import SideWrites
from ropagate.lineage.dbt.snapshots import with_snapshot_columns
from ropagate.lineage.dbt.sql_nodes import trace_sql
from ropagate.lineage.dbt.table_names import EPHEMERAL_PREFIX, TableNames
from ropagate.lineage.dbt.upstream import NotYetTraced, ReadersView, Upstream
from ropagate.lineage.model import UNLISTED, BlindSpot, BlindSpotKind, Column, Condition, Relation, Search
from ropagate.lineage.sql.parse.dialects import grammar_of
from ropagate.lineage.sql.parse.parsing import Unreadable, parse

_Name = tuple[str, ...]

_MAY_SHAPE_ROWS = re.compile(
    r"\b((pre)?where|join|having|qualify|group|distinct|except|minus|intersect|union(?!\s+all)|limit|top|offset|fetch"
    r"|connect|pivot|match_recognize)\b",
    re.IGNORECASE,
)


class NodeTracer:
    def __init__(
        self, project: Project, known_columns: Mapping[str, Collection[str]], cache: ModelCache, search: Search
    ) -> None:
        self.names = TableNames(project)
        self._raw_code = RawCode(project)
        self.hooks = Hooks(project, self._raw_code, self.names)
        self._project, self._known_columns, self._cache = project, known_columns, cache
        self._grammar = grammar_of(project.adapter)
        self._other_runs = OtherRuns(project, self._raw_code, self.names, self.hooks, search)
        self._side_writes = SideWrites(project, self.hooks)

    def trace(self, node: Node, upstream: Upstream) -> Relation:
        """Raises NotYetTraced if another node must come first."""
        listing = listing_of(node, self._project, self._known_columns)
        if not node.has_query:
            relation = self._stored(node, listing, upstream)
        elif node.language != "sql":
            relation = self._blind(node, BlindSpotKind.PYTHON, "It is a Python model.", listing, upstream)
        elif not node.compiled_code:
            reason = "The manifest has no compiled SQL for it; `dbt compile` writes that."
            relation = self._blind(node, BlindSpotKind.UNCOMPILED, reason, listing, upstream)
        else:
            may_differ = self._other_runs.may_differ(node, upstream)
            relation = (self._of_all_runs if may_differ else self._from_sql)(node, listing, upstream)
        if node.kind is NodeKind.SNAPSHOT:
            relation = replace(relation, columns=tuple(with_snapshot_columns(relation.columns, node, self._grammar)))
        if node.is_stub:
            reason = "It is a model of another dbt project, whose marks are not known here."
            relation = replace(relation, blind_spots=(BlindSpot(node.unique_id, BlindSpotKind.OTHER_PROJECT, reason),))
        return self._side_writes.applied(node, relation, upstream)

    def _stored(self, node: Node, listing: Listing, upstream: Upstream) -> Relation:
        """A source, a seed, or a model of another project."""
        fillers = self.names.fillers(node)
        key = (
            self._project.adapter,
            tuple(listing.catalog),
            tuple(listing.documented),
            upstream.joint_outline(fillers),
        )
        return self._cache.once(key, lambda: self._listed(listing, fillers, upstream))

    def _listed(self, listing: Listing, fillers: Sequence[str], upstream: Upstream) -> Relation:
        listed = listing.columns(self._grammar.dialect)
        if not fillers:
            return Relation(tuple(listed) if listing.catalog else (*listed, Column(UNLISTED, is_loose=True)))
        filled = twin_columns(listed, [(filler, upstream.columns(filler)) for filler in fillers])
        return Relation(tuple(filled), reads=tuple(fillers))

    def _look_up(self, node: Node, upstream: Upstream, name: Sequence[str]) -> Answer:
        found = self.names.find(name, node)
        return {each: "" if each == node.unique_id else upstream.outline(each) for each in found}

    def _from_sql(self, node: Node, listing: Listing, upstream: Upstream, named: set[_Name] | None = None) -> Relation:
        """`named` collects the names of the tables that its SQL reads."""

        def look_up(name: Sequence[str]) -> Answer:
            if named is not None:
                named.add(tuple(name))
            return self._look_up(node, upstream, name)

        key = key_of(self._dependencies(node, listing, upstream))
        if relation := self._cache.get(key, look_up):
            return relation
        # What a dangling column may hold depends on more than the key, so only what the SQL says is kept.
        dangling, dangling_key = DanglingColumns(self._project, upstream), f"{key}-dangling"
        if relation := self._cache.get(dangling_key, look_up):
            return dangling.assumed(node.unique_id, relation, self._code(node))
        view = ReadersView(node, self._project, self.names, upstream)
        try:
            relation = self._evaluate(node, listing, view)
        except NotYetTraced:
            raise
        except Unreadable as error:
            return self._blind(node, error.kind, error.reason, listing, upstream)
        except RecursionError:
            return self._blind(node, BlindSpotKind.TOO_LARGE, "Its SQL is nested too deeply.", listing, upstream)
        except Exception as error:  # One odd model must not stop the project, and the error's text may quote SQL.
            reason = f"Its SQL has syntax that is not understood ({type(error).__name__})."
            return self._blind(node, BlindSpotKind.UNSUPPORTED, reason, listing, upstream)
        dangles = bool(dangling.named_by(node.unique_id, relation))
        self._cache.put(dangling_key if dangles else key, [(name, look_up(name)) for name in view.found], relation)
        return dangling.assumed(node.unique_id, relation, self._code(node)) if dangles else relation

    def _of_all_runs(self, node: Node, listing: Listing, upstream: Upstream) -> Relation:
        key = key_of([self._dependencies(node, listing, upstream), self._other_runs.dependencies(node, upstream)])
        if relation := self._cache.get(key, partial(self._look_up, node, upstream)):
            return relation
        named: set[_Name] = set()
        traced: list[Relation] = []

        def trace(sql: str, parents: Sequence[str]) -> Relation:
            variant = replace(node, compiled_code=sql, parents=tuple(dict.fromkeys((*node.parents, *parents))))
            traced.append(self._from_sql(variant, listing, upstream, named))
            return traced[-1]

        compiled = trace(node.compiled_code or "", ())
        relation = self._other_runs.added(node, self._own_sql(node), compiled, trace, upstream, self._cache)
        unseen = (self._project.nodes[uid].relation for spot in relation.blind_spots for uid in spot.reads)
        named.update((each.schema, each.identifier) for each in unseen if each)
        # What a dangling column may hold depends on more than the key.
        if not any(spot.is_in_parent for each in traced for spot in each.blind_spots):
            self._cache.put(key, [(name, self._look_up(node, upstream, name)) for name in sorted(named)], relation)
        return relation

    def _dependencies(self, node: Node, listing: Listing, upstream: Upstream) -> object:
        """All that its lineage depends on, but for the tables that only parsing reveals."""
        functions = [
            self._project.nodes[parent]
            for parent in node.parents
            if parent.startswith("function.") and parent in self._project.nodes
        ]
        return [
            [self._project.adapter, node.unique_id, node.compiled_code, node.raw_code],
            self._raw_code.macros_digest(node),
            [listing.catalog, listing.documented],
            [(parent, upstream.outline(parent)) for parent in self.names.parents(node)],
            [self.names.declared(node), [(f.name, str(f.relation), self.names.parents(f)) for f in functions]],
        ]

    def _evaluate(self, node: Node, listing: Listing, view: ReadersView) -> Relation:
        def is_ephemeral(cte: str) -> bool:
            return cte.lower().startswith(EPHEMERAL_PREFIX) and bool(view.find([cte]))

        grammar = self._grammar
        parsed = parse(self._own_sql(node), grammar.dialect, is_ephemeral)
        rendered = self._raw_code.rendered(node, parsed.strings)
        parents, listed = self.names.parents(node), listing.columns(grammar.dialect)
        relation, doubts = trace_sql(parsed, grammar, rendered, view, parents, listed)
        parsed.release()
        if not relation.columns:  # The parser takes some faulty SQL for an empty select list.
            raise Unreadable(BlindSpotKind.UNPARSABLE, "Its SQL seems to select no column.")
        code = self._code(node) if doubts else ""
        spots = tuple(BlindSpot(node.unique_id, kind, reason, nodes, code) for kind, reason, nodes in doubts)
        return replace(relation, undeclared=self._undeclared(node, relation.reads), blind_spots=spots)

    def _own_sql(self, node: Node) -> str:
        """With the text of its ephemeral parents cut out where it is found whole, which saves tokenizing that."""
        sql = node.compiled_code or ""
        for parent in map(self._project.nodes.__getitem__, self.names.declared(node)):
            if parent.is_ephemeral and (body := parent.compiled_code):
                opening = f" {EPHEMERAL_PREFIX}{parent.name} as (\n"
                sql = sql.replace(f"{opening}{body}\n)", opening + "\n" * body.count("\n") + "select\n)")
        return sql

    def _blind(self, node: Node, kind: BlindSpotKind, reason: str, listing: Listing, upstream: Upstream) -> Relation:
        """Every column may hold all that the node reads."""
        code = without_comments(node.compiled_code or node.raw_code)
        reads = tuple(sorted({*self.names.parents(node), *self._undeclared(node, self.names.mentioned(code, node))}))
        inputs = upstream.everything(reads)
        listed = [*listing.columns(self._grammar.dialect), Column(UNLISTED, is_loose=True)]
        may_shape_rows = (
            inputs and kind not in (BlindSpotKind.PYTHON, BlindSpotKind.UNCOMPILED) and _MAY_SHAPE_ROWS.search(code)
        )
        return Relation(
            tuple(structs.replace(column, inputs=inputs) for column in listed),
            (Condition("unknown", inputs),) if may_shape_rows else (),
            reads,
            self._undeclared(node, reads),
            (BlindSpot(node.unique_id, kind, reason, reads, self._code(node)),),
        )

    def _undeclared(self, node: Node, reads: Sequence[str]) -> tuple[str, ...]:
        declared = self.names.declared(node)
        return tuple(read for read in reads if read not in declared and read != node.unique_id)

    def _code(self, node: Node) -> str:
        return self._raw_code.digest(node.raw_code, self._raw_code.macros_of(node), node.language)
