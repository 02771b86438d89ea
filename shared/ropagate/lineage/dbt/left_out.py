"""What a compilation left out of a model, and a quick test of whether it can have. Few can, and rendering is slow."""

import re
from dataclasses import dataclass, field
from functools import lru_cache

from ropagate.artifacts.model import Node, Project
from ropagate.lineage.dbt.raw_code import RawCode

# A string in a tag may hold a tag, as a hook does.
_TAG = re.compile(r"""\{[{%](?>"(?:\\.|[^"\\])*+"|'(?:\\.|[^'\\])*+'|.)*?[%}]\}""", re.DOTALL)
_COMMENT = re.compile(r"\{#.*?#\}", re.DOTALL)
_BY_RUN = re.compile(
    r"\btarget\b(?!\s*\.\s*type\b)|\b(?:env_var|is_incremental|should_full_refresh|run_query|statement|flags|graph"
    r"|run_started_at|modules|invocation_args_dict|selected_resources)\b"
)
# Packages test the target's database and dbt's flags to find tables, which the compiled SQL then names.
_IN_A_PACKAGE = re.compile(r"\btarget\s*\.\s*name\b|\b(?:env_var|is_incremental)\b|\bget_column_values\b")
_LATENT = re.compile(r"\b(?:var|adapter\s*\.\s*(?!dispatch|quote)\w+|load_relation)\s*\(")
_BY_ADAPTER = re.compile(r"\btarget\s*\.\s*type\b")
_RUNS_SQL = re.compile(r"\b(?:run_query|statement)\b")
_LISTS_COLUMNS = re.compile(r"\bget_columns_in_relation\b")
_SIGNS = (_BY_RUN, _IN_A_PACKAGE, _LATENT, _BY_ADAPTER, _RUNS_SQL, _LISTS_COLUMNS)
# The usual incremental filter only drops rows that the table has already.
_PLAIN_FILTER = re.compile(
    r"\{%-?\s*if\s+is_incremental\(\)\s*-?%\}\s*(?:where|and)\s+[\w.]+\s*>=?\s*"
    r"\(\s*select\s+max\(\s*[\w.]+\s*\)\s+from\s+\{\{\s*this\s*\}\}\s*\)\s*\{%-?\s*endif\s*-?%\}",
    re.IGNORECASE,
)

_Signs = frozenset[re.Pattern[str]]


@dataclass(frozen=True, slots=True)
class Unseen:
    reason: str
    # The words in it. `*` stands for any column.
    names: frozenset[str]
    # What it is known by, on every target.
    code: str
    # Nodes that only it reads.
    parents: tuple[str, ...] = ()
    is_switched_off: bool = False


@dataclass(slots=True)
class Variant:
    sql: str
    # Nodes that its refs name.
    parents: tuple[str, ...]
    # What stands for it if it cannot be traced. None for a combination of branches that may be impossible.
    unseen: Unseen | None


@dataclass(slots=True)
class Branches:
    variants: list[Variant] = field(default_factory=list)
    unseen: list[Unseen] = field(default_factory=list)
    # SQL that runs while the model is compiled.
    statements: list[str] = field(default_factory=list)
    # For each rendering, this build's first: what holds of the target, and its variant. None is the compiled SQL.
    places: list[tuple[tuple[str, ...], int | None]] = field(default_factory=list)


# Both sides of a large project must fit, or the second finds nothing of the first.
@lru_cache(maxsize=1 << 15)
def _signs_in(code: str) -> _Signs:
    tags = " ".join(_TAG.findall(_PLAIN_FILTER.sub("", _COMMENT.sub("", code)))) if "{" in code else ""
    return frozenset(sign for sign in _SIGNS if sign.search(tags))


def end_of_tag(code: str, place: int) -> int:
    return next((tag.end() for tag in _TAG.finditer(code) if tag.end() > place), len(code))


class LeftOut:
    def __init__(self, project: Project, raw_code: RawCode) -> None:
        self._project, self._raw_code = project, raw_code
        self._of_macros: dict[tuple[str, ...], tuple[_Signs, _Signs]] = {}

    def varies_by_run(self, node: Node) -> bool:
        own, of_packages = self._signs(node)
        return _BY_RUN in own or _IN_A_PACKAGE in of_packages

    def has_latent_branches(self, node: Node) -> bool:
        own, _ = self._signs(node)
        return _LATENT in own or (_BY_ADAPTER in own and node.package == self._project.name)

    def runs_sql(self, node: Node) -> bool:
        return any(_RUNS_SQL in signs for signs in self._signs(node))

    def lists_columns(self, node: Node) -> bool:
        return any(_LISTS_COLUMNS in signs for signs in self._signs(node))

    def _signs(self, node: Node) -> tuple[_Signs, _Signs]:
        """In its own code and its project's macros; and in other packages' macros."""
        key = node.package, *node.macros
        if key not in self._of_macros:
            self._of_macros[key] = self._in_macros(node, are_own=True), self._in_macros(node, are_own=False)
        own, of_packages = self._of_macros[key]
        return own | _signs_in(node.raw_code), of_packages

    def _in_macros(self, node: Node, *, are_own: bool) -> _Signs:
        own = f"macro.{node.package}.", f"macro.{self._project.name}."
        macros = (uid for uid in self._raw_code.macros_of(node) if not self._raw_code.is_dbts_own(uid))
        codes = (self._project.macros[uid].code for uid in macros if uid.startswith(own) == are_own)
        return frozenset().union(*map(_signs_in, codes))
