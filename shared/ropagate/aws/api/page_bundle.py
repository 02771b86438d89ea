"""Joins the page's sources into one script and one style sheet.

Each file would cost an invocation, and a new AWS account may run only ten at once.
"""

import json
import re
from dataclasses import asdict
from graphlib import TopologicalSorter
from pathlib import Path

from iso3166 import countries

from ropagate import labels
from ropagate.privacy.categories import BUILT_IN
from ropagate.privacy.obligations import REQUIRED, RETENTION
from ropagate.privacy.policy.countries import ADEQUACY_AS_OF, ADEQUATE, ADEQUATE_IF_CERTIFIED, EEA
from ropagate.privacy.policy.durations import LONGEST_DAYS

_IMPORT = re.compile(r'^import (\{[\w\s,]+\}|\* as \w+) from "([^"]+)";', re.MULTILINE)
_EXPORT = re.compile(r"^export ((?:const|class|function|async function) (\w+))", re.MULTILINE)
_OTHER_SYNTAX = re.compile(r"^(?:import|export)\b.*|\bimport\(.*", re.MULTILINE)
_STYLE_IMPORT = re.compile(r'@import "([^"]+)";')
# The one module that is no file.
_TABLES = "labels/tables.js"


def style_sheet(entry: Path) -> str:
    return _STYLE_IMPORT.sub(lambda found: (entry.parent / found[1]).read_text("utf-8"), entry.read_text("utf-8"))


def script(entry: Path) -> str:
    """Each module becomes a function that runs after those it imports. The default export holds the entry's."""
    root = entry.parent.resolve()
    bodies, imports = {_TABLES: f"return {json.dumps(_tables())};"}, {}
    pending = [entry.name]
    while pending:
        if (name := pending.pop()) not in bodies:
            bodies[name], imports[name] = _as_function_body(root, name)
            pending += imports[name]
    order = TopologicalSorter(imports).static_order()
    modules = "".join(f'modules["{name}"] = (() => {{\n{bodies[name]}\n}})();\n' for name in order)
    return f'const modules = {{}};\n{modules}export default modules["{entry.name}"];\n'


def _as_function_body(root: Path, name: str) -> tuple[str, list[str]]:
    imported = []

    def bind(found: re.Match[str]) -> str:
        imported.append(((root / name).parent / found[2]).resolve().relative_to(root).as_posix())
        return f'const {found[1].removeprefix("* as ")} = modules["{imported[-1]}"];'

    source = (root / name).read_text("utf-8")
    body = _EXPORT.sub(r"\1", _IMPORT.sub(bind, source))
    if other := _OTHER_SYNTAX.search(body):
        raise ValueError(f"{name} may use only plain named imports and exports, not: {other[0]}")
    return f"{body}return {{ {', '.join(found[2] for found in _EXPORT.finditer(source))} }};", imported


def _tables() -> dict[str, object]:
    return {name: table for name, table in vars(labels).items() if isinstance(table, labels.Labels)} | {
        "CATEGORIES": [asdict(category) for category in BUILT_IN],
        "REQUIRED": REQUIRED,
        "RETENTION": RETENTION,
        "LONGEST_DAYS": LONGEST_DAYS,
        "COUNTRIES": sorted({country.alpha2 for country in countries} - EEA),
        "EEA": sorted(EEA),
        "ADEQUATE": sorted(ADEQUATE),
        "ADEQUATE_IF_CERTIFIED": sorted(ADEQUATE_IF_CERTIFIED),
        "ADEQUACY_AS_OF": f"{ADEQUACY_AS_OF:%B %Y}",
    }
