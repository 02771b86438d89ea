"""Tables that SQL names without `ref` or `source`. One may be another project's, and is then read as a source."""

import re
from functools import lru_cache

from ropagate.artifacts.model import Node, NodeKind, Project, RelationName

_NAME = r"[\w$.-]++"
_ITEMS = rf"\s+({_NAME}(?:(?:\s+as)?(?:\s+\w+)?\s*,\s*{_NAME})*)"
# One pattern for each word, as a search for a fixed start is many times faster.
_TABLE_LISTS = (re.compile(f"from{_ITEMS}"), re.compile(f"join{_ITEMS}"))
_QUALIFIED = re.compile(r"(?:([\w$-]+)\.)?([\w$-]+)\.([\w$-]+)")
_WITHOUT_QUOTES = dict.fromkeys(map(ord, '"`[]'))


def undeclared_sources(project: Project) -> list[Node]:
    """By the text alone, as the other projects are chosen before any is traced. So some are no tables."""
    names: set[tuple[str, str, str]] = set()
    own: set[str] = set()
    for node in project.nodes.values():
        own.update(str(each).lower() for each in (node.relation, *node.other_relations) if each)
        if node.has_query and node.compiled_code:
            home = node.relation.database.lower() if node.relation else ""
            names.update((database or home, schema, table) for database, schema, table in _names_in(node.compiled_code))
    relations = (RelationName(*name) for name in sorted(names))
    return [
        Node(f"source.{project.name}.{each}", NodeKind.SOURCE, each.identifier, project.name, relation=each)
        for each in relations
        if str(each) not in own
    ]


# A build and its base have much the same SQL.
@lru_cache(maxsize=1 << 14)
def _names_in(sql: str) -> list[tuple[str, str, str]]:
    plain = sql.lower().translate(_WITHOUT_QUOTES)
    return _QUALIFIED.findall(" ".join(found for pattern in _TABLE_LISTS for found in pattern.findall(plain)))
