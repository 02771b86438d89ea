"""The names that dbt gives a template. Nothing here reaches a warehouse, a file or the environment."""

import json
from collections.abc import Callable, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass
from functools import cached_property, partial
from types import SimpleNamespace
from typing import Any, NoReturn, Self

from ropagate.artifacts.model import Node, NodeKind, Project
from ropagate.lineage.dbt.hooks import THIS
from ropagate.lineage.dbt.jinja.modules import module_named
from ropagate.lineage.dbt.jinja.sandbox import GLOBALS, RUN, run_template
from ropagate.lineage.dbt.jinja.unknowns import (
    Depends,
    Hole,
    Impossible,
    Question,
    Run,
    Unknown,
    Unrenderable,
    words_in,
)
from ropagate.lineage.dbt.raw_code import RawCode
from ropagate.lineage.dbt.table_names import EPHEMERAL_PREFIX

# A node's columns as they will be once it is built. None if only the warehouse knows.
Columns = Callable[[str], Sequence[str] | None]

_OF_THE_RUN = (
    "flags graph invocation_args_dict invocation_id results run_started_at schemas database_schemas "
    "selected_resources dbt_version thread_id"
)
_QUIET = ("log", "print", "_is_relation", "_is_ephemeral")
_PARENT_ADAPTERS = {"redshift": "postgres", "databricks": "spark", "sqlserver": "fabric", "synapse": "fabric"}
_DEEPEST_CALL = 40


class _Returned(Exception):
    def __init__(self, value: object) -> None:
        self.value = value


class _Relation(str):
    node: str
    database = schema = name = identifier = table = ""
    is_cte, is_table, is_view = False, True, False

    def include(self, *_: object, **__: object) -> Self:
        return self

    render = quote = incorporate = include


@dataclass(frozen=True, slots=True)
class _Column:
    name: str
    dtype: Unknown
    column = quoted = property(lambda self: self.name)
    data_type = property(lambda self: self.dtype)

    def is_string(self) -> bool:
        return True


class Library:
    """What all renderings of one project share."""

    def __init__(self, project: Project, raw_code: RawCode) -> None:
        self.project, self.raw_code = project, raw_code
        self.macros: dict[str, dict[str, str]] = {}
        for uid in project.macros:
            _, package, name = [*uid.split(".", 2), "", ""][:3]
            self.macros.setdefault(name, {})[package] = uid
        self._words: dict[str, frozenset[str]] = {}
        self.packages = {package for each in self.macros.values() for package in each}

    @cached_property
    def named(self) -> dict[tuple[str, ...], Node]:
        nodes = [node for node in self.project.nodes.values() if node.holds_data and node.kind is not NodeKind.TEST]
        return {
            tuple(node.label.split(".", 1)) if node.kind is NodeKind.SOURCE else (node.name,): node
            for node in sorted(nodes, key=lambda node: node.unique_id.startswith("model."))
        }

    def words_of(self, macro: str) -> frozenset[str]:
        """Those of a macro and of the macros that it calls, less dbt's own."""
        if macro not in self._words:
            called = self.raw_code.macros_of(Node("", NodeKind.OPERATION, "", macros=(macro,)))
            code = " ".join(self.project.macros[uid].code for uid in called if not self.raw_code.is_dbts_own(uid))
            self._words[macro] = frozenset(words_in(code))
        return self._words[macro]

    def render(self, code: str, node: Node, run: Run, columns: Columns = lambda _: None) -> Run:
        """Raises Impossible or Unrenderable."""
        token, names = RUN.set(run), _Names(self, node, run, columns)
        try:
            run.text, _ = run_template(code, names)
        except Impossible:
            raise
        except Exception:  # A template can fail in any way, and the error's text may quote it.
            raise Unrenderable from None
        finally:
            RUN.reset(token)
            vars(names).clear()  # It refers to itself, and the garbage collector is paused.
        return run


class _Names:
    def __init__(self, library: Library, node: Node, run: Run, columns: Columns) -> None:
        self._library, self._node, self._run, self._columns = library, node, run, columns
        self._depth = 0
        self._macros: dict[str, Callable[..., Any]] = {}
        adapter = library.project.adapter
        self._given: dict[str, Any] = {
            **GLOBALS,
            **{name: Unknown(run, Hole(name, Depends.RUN)) for name in _OF_THE_RUN.split()},
            **dict.fromkeys(_QUIET, lambda *_, **__: ""),
            **dict.fromkeys(("load_relation", "load_cached_relation", "load_result"), self._from_warehouse),
            "adapter": _Open(self._from_warehouse, dispatch=self._dispatch, get_columns_in_relation=self._columns_in,
                             quote=lambda name: name, type=lambda: adapter),
            "api": {"Column": _Open(self._type), "Relation": Unknown(run, Hole("api.Relation"))},
            "builtins": SimpleNamespace(ref=self._ref, source=self._source),
            "config": _Config(node.config, run),
            "env_var": partial(self._setting, Depends.ENVIRONMENT),
            "exceptions": _Open(_refuse, warn=lambda *_: ""),
            "execute": True,
            "fromjson": self._from_json,
            "is_incremental": self._is_incremental,
            "model": _Package(self._of_model),
            "modules": _Package(partial(module_named, run)),
            "project_name": library.project.name,
            "ref": self._ref,
            "return": _return,
            "run_query": self._query,
            "set": set,
            "set_sql_header": lambda _, caller: run.config.update(sql_header=caller()) or "",
            "source": self._source,
            "statement": lambda *_, caller, **__: self._statement(caller),
            "target": _Target(run, adapter, is_own=node.package == library.project.name),
            "this": self._relation(node, THIS),
            "tojson": lambda value, *_: json.dumps(value),
            "var": partial(self._setting, Depends.VARIABLE),
            "zip": lambda *lists: list(zip(*lists, strict=False)),
        }  # fmt: skip

    def __contains__(self, name: str) -> bool:
        return name in self._given or name in self._library.macros or name in self._library.packages

    def __getitem__(self, name: str) -> Any:
        if name in self._given:
            return self._given[name]
        if name in self._library.packages:
            return _Package(partial(self._in_package, name))
        found = self._library.macros[name]
        nearest = (*reversed(self._run.packages), self._node.package, self._library.project.name, *found)
        return partial(self._call, found[next(package for package in nearest if package in found)])

    def _in_package(self, package: str, name: str) -> Any:
        found = self._library.macros.get(name, {})
        if name in self._given and (package == "dbt" or name in _QUIET):
            return self._given[name]
        return partial(self._call, found.get(package) or next(iter(found.values()), f"macro.{package}.{name}"))

    def _dispatch(self, macro_name: str, macro_namespace: str | None = None, **_: object) -> Any:
        project = self._library.project
        for prefix in (project.adapter, _PARENT_ADAPTERS.get(project.adapter), "default"):
            if found := self._library.macros.get(f"{prefix}__{macro_name}"):
                return partial(
                    self._call, found.get(project.name) or found.get(macro_namespace or "") or min(found.values())
                )
        raise Unrenderable

    def _call(self, uid: str, /, *args: Any, **kwargs: Any) -> Any:
        run, (_, package, name) = self._run, uid.split(".", 2)
        is_foreign = package not in (self._node.package, self._library.project.name)
        run.packages += [package] * is_foreign
        self._depth += 1
        try:
            if self._depth > _DEEPEST_CALL:
                raise Unrenderable
            if uid not in self._macros:
                self._macros[uid] = run_template(self._library.project.macros[uid].code, self)[1][name]
            return self._macros[uid](*args, **kwargs)
        except _Returned as returned:
            return returned.value
        except Exception as error:
            if isinstance(error, Impossible) and not is_foreign:
                raise
            run.step()
            if self._depth > 1 and len(run.packages) > is_foreign:
                raise  # A package's macro is followed whole or not at all.
            return self._not_followed(uid, args, kwargs, is_foreign=is_foreign)
        finally:
            self._depth -= 1
            del run.packages[len(run.packages) - is_foreign :]

    def _not_followed(
        self, uid: str, args: Sequence[object], kwargs: Mapping[str, object], *, is_foreign: bool
    ) -> Unknown:
        given = self._run.made_from(uid, *args, *[each for each in kwargs.items() if each[0] != "caller"])
        words = self._library.words_of(uid)
        depends = given.depends | (
            Depends.WAREHOUSE if words & {"run_query", "statement", "get_columns_in_relation"} else Depends.NOTHING
        )
        if not is_foreign:
            depends |= Depends.RUN if words & {"target", "env_var", "flags", "is_incremental"} else Depends.NOTHING
        return Unknown(
            self._run, Hole(given.key, depends, given.names | (frozenset() if is_foreign else words), is_code=True)
        )

    def _type(self, *described: object) -> Unknown:
        return Unknown(self._run, Hole(f"type {described}", default="text"))

    def _of_model(self, name: str) -> Any:
        if name == "get":
            return lambda key, _default=None: self._of_model(key)
        known = {"config": self._node.config, "meta": self._node.meta, "tags": list(self._node.tags)}
        return deepcopy(known[name]) if name in known else Unknown(self._run, Hole(f"model.{name}", Depends.RUN))

    def _setting(self, depends: Depends, name: str, default: object = None) -> Unknown:
        text = str(default) if isinstance(default, str | int | float) else None
        hole = Hole(f"{depends.name}({name}, {default!r})", depends, frozenset(words_in(repr(default))), text)
        return Unknown(self._run, hole, default)

    def _from_json(self, text: str, _default: object = None) -> Any:
        return self._run.derived("fromjson", text) if self._run.holes_in(text) else json.loads(text)

    def _is_incremental(self) -> bool:
        may_be = self._node.materialized not in ("view", "table", "ephemeral", "snapshot")
        return may_be and self._run.decide(Question("is_incremental"), Depends.RUN)

    def _ref(self, *names: str, **_: object) -> Any:
        parents = (self._library.project.nodes.get(uid) for uid in self._node.parents)
        declared = next(
            (each for each in parents if each and each.kind is not NodeKind.SOURCE and each.name == str(names[-1])),
            None,
        )
        return self._relation_of(declared or self._library.named.get((str(names[-1]),)), names)

    def _source(self, *names: str) -> Any:
        return self._relation_of(self._library.named.get(tuple(map(str, names))), names)

    def _relation_of(self, node: Node | None, names: Sequence[str]) -> Any:
        if node is None or node.relation is None:
            return self._run.derived("ref", *names)
        name = node.relation.identifier
        schema = node.relation.schema if node.relation.schema.isidentifier() else ""
        return self._relation(node, EPHEMERAL_PREFIX + name if node.is_ephemeral else f"{schema}.{name}".lstrip("."))

    def _relation(self, node: Node, text: str) -> _Relation:
        key = THIS if text == THIS else node.unique_id
        relation = _Relation(self._run.hole(Hole(key, default=text, node=node.unique_id)))
        relation.node = node.unique_id
        for part in ("database", "schema"):
            setattr(relation, part, self._run.hole(Hole(f"{part} of {key}", default=f"some_{part}")))
        name = THIS if text == THIS else text.rpartition(".")[2]
        relation.name = relation.identifier = relation.table = self._run.hole(Hole(f"name of {key}", default=name))
        return relation

    def _columns_in(self, relation: object) -> Any:
        names = self._columns(relation.node) if isinstance(relation, _Relation) else None
        if names is None:
            return self._from_warehouse("columns", relation)
        return [_Column(name, Unknown(self._run, Hole("type", default="text"))) for name in names]

    def _from_warehouse(self, *args: object, **kwargs: object) -> Unknown:
        found = self._run.made_from("warehouse", *args, *kwargs.items())
        return Unknown(self._run, Hole(found.key, Depends.WAREHOUSE, found.names - {"columns"}), likely=True)

    def _query(self, sql: str) -> Unknown:
        self._run.statements.append(str(sql))
        return self._from_warehouse(sql)

    def _statement(self, caller: Callable[[], str]) -> str:
        self._query(caller())
        return ""


class _Config:
    def __init__(self, config: Mapping[str, Any], run: Run) -> None:
        self._config, self._run = config, run

    def __call__(self, *given: Mapping[str, Any], **values: Any) -> str:
        self._run.config.update(*given, **values)
        return ""

    def get(self, name: str, default: object = None, **_: object) -> Any:
        # A copy, since a template can change what it is given.
        return deepcopy(self._config.get(name, default))

    def meta_get(self, name: str, default: object = None) -> Any:
        return (self.get("meta") or {}).get(name, default)

    require, meta_require = get, meta_get


class _Target:
    def __init__(self, run: Run, adapter: str, *, is_own: bool) -> None:
        self._run, self._adapter, self._is_own = run, adapter, is_own

    def __getitem__(self, name: str) -> Any:
        if name != "type":
            return Unknown(self._run, Hole(f"target.{name}", Depends.TARGET))
        # A package is written for every warehouse, and its user has only one.
        if not self._is_own or self._run.packages:
            return self._adapter
        return Unknown(self._run, Hole("target.type", Depends.ADAPTER, default=self._adapter), self._adapter)

    def get(self, name: str, _default: object = None) -> Any:
        return self[name]


class _Package:
    def __init__(self, find: Callable[[str], Any]) -> None:
        self._find = find

    def __getitem__(self, name: str) -> Any:
        return self._find(name)


class _Open:
    """An object whose other methods all do the same."""

    def __init__(self, other: Callable[..., Any], **methods: Callable[..., Any]) -> None:
        self._other, self._methods = other, methods

    def __getitem__(self, name: str) -> Any:
        return self._methods.get(name) or partial(self._other, name)


def _return(value: object) -> NoReturn:
    raise _Returned(value)


def _refuse(*_: object, **__: object) -> NoReturn:
    raise Impossible
