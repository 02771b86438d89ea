"""Which of the project's variables were edited, and who uses them."""

import re
from collections.abc import Sequence

from ropagate.artifacts.model import Node, Project

_VARIABLE = re.compile(r"""\bvar\s*\(\s*\\?["']([^"'\\]+)""")


def edited_variables(base: Project, head: Project) -> dict[str, bool] | None:
    """Each with whether its value depends on the target. None unless both builds came with the project's files."""
    if not (base.written and head.written):
        return None
    before, after = base.written.variables, head.written.variables
    return {
        name: any(side[name][1] for side in (before, after) if name in side)
        for name in before.keys() | after.keys()
        if before.get(name) != after.get(name)
    }


def variables_in(project: Project, node: Node, texts: Sequence[str]) -> set[str]:
    """With those of the macros that the texts call, directly or not."""
    words = set(re.findall(r"\w+", " ".join(texts)))
    called = tuple(uid for uid in node.macros if uid.rpartition(".")[2] in words)
    macros = project.macros_of(Node("", node.kind, "", macros=called))
    return set(_VARIABLE.findall(" ".join((*texts, *(project.macros[uid].code for uid in macros)))))
