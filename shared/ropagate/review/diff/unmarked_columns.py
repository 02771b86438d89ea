"""New source columns that look as if they need a mark."""

from collections.abc import Iterator

from ropagate.artifacts.model import NodeKind, Project
from ropagate.privacy.marks.guess import guess_category
from ropagate.review.align.pair import Pair, column_of
from ropagate.review.changes import Action, Change, ChangeKind
from ropagate.review.wording import data_named


def unmarked_columns(pair: Pair, base: Project, head: Project) -> Iterator[Change]:
    for uid, entry in head.catalog.items():
        table, earlier = pair.after.tables.get(uid), base.catalog.get(uid)
        if not table or table.kind is not NodeKind.SOURCE or not earlier or not earlier.columns:
            continue
        known = {name.lower() for name in earlier.columns}
        for name in (name for name in entry.columns if name.lower() not in known):
            column = column_of(table, name)
            category = guess_category(name, head.nodes[uid].name, entry.columns[name])
            if category and not (column and (column.flows or column.ended or column.not_personal)):
                yield pair.change(
                    ChangeKind.UNMARKED_COLUMN,
                    Action.REVIEW,
                    name.lower(),
                    f"{table.name} has a new column, {name}, that looks like {data_named(pair.after, [category])} "
                    f"but has no mark. An engineer should mark it (gdpr_category: {category}) "
                    "or dismiss it (pii: false).",
                    table,
                    column=name,
                    categories=[category],
                )
