"""Finds the hooks that may move data. dbt leaves hooks unrendered, so they are judged by their words."""

import re
from collections.abc import Sequence

from ropagate.artifacts.model import Node, NodeKind, Project
from ropagate.lineage.dbt.jinja_names import names_in, with_names_only
from ropagate.lineage.dbt.raw_code import RawCode, without_comments
from ropagate.lineage.dbt.table_names import TableNames
from ropagate.lineage.model import BlindSpot, BlindSpotKind
from ropagate.lineage.sql.expression.functions import words

_FLAGS = re.IGNORECASE | re.DOTALL
_JINJA = re.compile(r"\{\{.*?\}\}|\{%.*?%\}", re.DOTALL)
_JINJA_STRING = re.compile(r"""'[^'\n]*'|"[^"\n]*\"""")
_CALL = re.compile(r"(?<![\w.|])(?<!\| )(?:(\w+)\.)?(\w+)\s*\(")
_NAMED_PARENT = re.compile(r"""\b(?:ref|source)\s*\(([^()]*)\)""")
_PRIVILEGES = re.compile(r"\b(?:grant|revoke|deny)\b[^;]*?\b(?:on|to|from)\b|\bcomment\s+on\b[^;']*'[^']*'", _FLAGS)
_ALWAYS_MOVES = re.compile(
    r"\bunload\s*\(|\bcopy\s+(?!grants\b)(?:into\b|\(|[^;]*?\b(?:to|from)\b)|\bexport\s+(?:data|database)\b"
    r"|\bmerge\s+[^;]*?\busing\b|\bload\s+data\b|\b(?:clone|swap\s+with|append\s+from)\s+\S"
    r"|(?:^|;|%\})\s*(?:call|exec|execute|do)\b",
    _FLAGS,
)
_WRITES = re.compile(
    r"\binsert\s|\bupdate\s[^;]*?\bset\b|\bcreate\s[^;]*?\b(?:table|view)\b[^;]*?\bas\b|\bselect\s[^;]*?\binto\s",
    _FLAGS,
)
_READS = re.compile(r"\bfrom\s|\bjoin\s|\}\}\s*(?:\([^()]*\)\s*)?table\s|\bas\s+(?:\(\s*)?(?:table\s|\{\{)", _FLAGS)
_NOT_A_TABLE = re.compile(r"\bextract\s*\(\s*\w+\s+from\b|\bdistinct\s+from\b|\bdelete\s+from\b", _FLAGS)
_WRITES_THIS = re.compile(r"\b(?:into|update|merge|copy|overwrite|insert|table)\s+\{\{-?\s*this\b", _FLAGS)
_UPDATES_THIS = re.compile(r"\bupdate\s+\{\{-?\s*this\b[^;]*?\bset\b(.*?)(?:\bwhere\b|;|$)", _FLAGS)
_ASSIGNMENT = re.compile(r"""(?:^|,)\s*["`[]?(\w+)["`\]]?\s*=""")
_ONLY_A_SETTING = re.compile(r"\s*\{\{-?\s*(?:env_)?var\s*\([^{}]*\}\}\s*")

# What Jinja and dbt offer without a macro.
_BUILT_IN = words(
    """
    and as_bool as_text config dict elif env_var for fromjson fromyaml if in is_incremental list log namespace not
    or print range ref return set source tojson toyaml var zip
    """
)
_BUILT_IN_OBJECTS = words(
    """
    adapter api config exceptions modules target this
    """
)


def moves_data(code: str) -> bool:
    code = _NOT_A_TABLE.sub(" ", _PRIVILEGES.sub(" ", without_comments(code)))
    if any(map(_copies_a_column, _UPDATES_THIS.findall(code))):
        return True
    return bool(_ALWAYS_MOVES.search(code)) or any(
        _WRITES.search(statement) and _READS.search(statement) for statement in code.split(";")
    )


def _copies_a_column(assignments: str) -> bool:
    """`set note = email`, as against `set email = md5(email)` and `set done = true`."""
    _, *parts = _ASSIGNMENT.split(with_names_only(assignments))
    return any(names_in(value) - {target} for target, value in zip(parts[::2], parts[1::2], strict=True))


def _macro_moves_data(code: str) -> bool:
    """A macro can also carry rows from one statement to another in a variable."""
    return moves_data(code) or ("run_query" in code and moves_data(code.replace(";", " ")))


class Hooks:
    def __init__(self, project: Project, raw_code: RawCode, names: TableNames) -> None:
        self._project, self._raw_code, self._names = project, raw_code, names
        self._macros_named: dict[str, list[str]] = {}
        for macro in project.macros:
            self._macros_named.setdefault(macro.rpartition(".")[2], []).append(macro)
        self._verdicts: dict[str, tuple[str, list[str]]] = {}

    def blind_spots(self, node: Node) -> list[tuple[BlindSpot, bool]]:
        """Each hook that may move data, and whether it writes into the node's own table."""
        found = []
        for hook in (node.raw_code,) if node.kind is NodeKind.OPERATION else node.hooks:
            if hook not in self._verdicts:
                self._verdicts[hook] = self._judge(hook)
            reason, macros = self._verdicts[hook]
            if reason:
                code = "\n".join([hook, *[self._project.macros[macro].code for macro in macros]])
                spot = BlindSpot(
                    node.unique_id,
                    BlindSpotKind.HOOK,
                    reason,
                    self._reads(node, code),
                    self._raw_code.digest(hook, macros),
                )
                found.append((spot, bool(_WRITES_THIS.search(code))))
        return found

    def _judge(self, hook: str) -> tuple[str, list[str]]:
        """Why the hook is a blind spot, if it is, and the macros that it calls."""
        called: set[str] = set()
        unseen = []
        for owner, name in _calls(hook):
            if name in self._macros_named:
                called.update(self._macros_named[name])
            elif name not in _BUILT_IN and owner not in _BUILT_IN_OBJECTS:
                unseen.append(name)
        caller = Node("", NodeKind.OPERATION, "", macros=tuple(sorted(called)))
        macros = self._raw_code.macros_of(caller)
        if moves_data(hook):
            return "A hook copies data, or runs a procedure that may.", macros
        if any(_macro_moves_data(self._project.macros[macro].code) for macro in macros):
            return "A hook calls a macro that copies data.", macros
        if unseen:
            return f"A hook calls {unseen[0]}, which is not among the manifest's macros.", macros
        if _ONLY_A_SETTING.fullmatch(hook):
            return "A hook's SQL comes from a variable.", macros
        return "", macros

    def _reads(self, node: Node, code: str) -> tuple[str, ...]:
        arguments = " ".join(_NAMED_PARENT.findall(code))
        names = set(re.findall(r"\w+", arguments))
        is_computed = any("'" not in call and '"' not in call for call in _NAMED_PARENT.findall(code))
        nodes: Sequence[str] = self._names.declared(node)
        named = [parent for parent in nodes if is_computed or self._project.nodes[parent].name in names]
        itself = [node.unique_id] if node.holds_data else nodes
        return tuple(sorted({*itself, *named, *self._names.mentioned(code, node)}))


def _calls(hook: str) -> list[tuple[str, str]]:
    blocks = _JINJA.findall(without_comments(hook))
    return [call for block in blocks for call in _CALL.findall(_JINJA_STRING.sub("''", block))]
