"""What a compilation left out of a model, and a quick test of whether it can have. Few can, and rendering is slow."""

import re
from dataclasses import dataclass, field
from functools import lru_cache, partial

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
_LISTS_COLUMNS = re.compile(r"get_columns_in_relation\b")
# The usual incremental filter only drops rows that the table has already.
_PLAIN_FILTER = re.compile(
    r"\{%-?\s*if\s+is_incremental\(\)\s*-?%\}\s*(?:where|and)\s+[\w.]+\s*>=?\s*"
    r"\(\s*select\s+max\(\s*[\w.]+\s*\)\s+from\s+\{\{\s*this\s*\}\}\s*\)\s*\{%-?\s*endif\s*-?%\}",
    re.IGNORECASE,
)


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
def _tags_in(code: str) -> str:
    if "{" not in code:
        return ""
    code = _COMMENT.sub("", code)
    return " ".join(_TAG.findall(_PLAIN_FILTER.sub("", code) if "is_incremental" in code.lower() else code))


@lru_cache(maxsize=1 << 16)
def _has(sign: re.Pattern[str], code: str) -> bool:
    return bool(sign.search(_tags_in(code)))


def end_of_tag(code: str, place: int) -> int:
    return next((tag.end() for tag in _TAG.finditer(code) if tag.end() > place), len(code))


class LeftOut:
    def __init__(self, project: Project, raw_code: RawCode) -> None:
        self._project, self._raw_code = project, raw_code
        self._macros: dict[tuple[str, ...], tuple[list[str], list[str]]] = {}

    def varies_by_run(self, node: Node) -> bool:
        return self._in_own(_BY_RUN, node) or self._in_packages(_IN_A_PACKAGE, node)

    def has_latent_branches(self, node: Node) -> bool:
        return self._in_own(_LATENT, node) or (node.package == self._project.name and self._in_own(_BY_ADAPTER, node))

    def runs_sql(self, node: Node) -> bool:
        return self._in_own(_RUNS_SQL, node) or self._in_packages(_RUNS_SQL, node)

    def lists_columns(self, node: Node) -> bool:
        return self._in_own(_LISTS_COLUMNS, node) or self._in_packages(_LISTS_COLUMNS, node)

    def _in_own(self, sign: re.Pattern[str], node: Node) -> bool:
        return _has(sign, node.raw_code) or any(map(partial(_has, sign), self._macros_of(node)[0]))

    def _in_packages(self, sign: re.Pattern[str], node: Node) -> bool:
        return any(map(partial(_has, sign), self._macros_of(node)[1]))

    def _macros_of(self, node: Node) -> tuple[list[str], list[str]]:
        """The code of those of its own project, and of other packages' but dbt's."""
        key = node.package, *node.macros
        if key not in self._macros:
            own = f"macro.{node.package}.", f"macro.{self._project.name}."
            self._macros[key] = [], []
            for uid in self._raw_code.macros_of(node):
                if not self._raw_code.is_dbts_own(uid):
                    self._macros[key][not uid.startswith(own)].append(self._project.macros[uid].code)
        return self._macros[key]
