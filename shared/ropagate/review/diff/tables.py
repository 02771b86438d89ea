"""Changes in who gets a relation's data, and in whether it is stored."""

from collections.abc import Iterator

from ropagate.privacy.model import Analysis, Table
from ropagate.review.align.pair import Pair
from ropagate.review.changes import Action, Change, ChangeKind
from ropagate.review.wording import data_named


def table_changes(pair: Pair) -> Iterator[Change]:
    for uid, table in pair.after.tables.items():
        earlier = pair.before.tables.get(uid)
        before, after = _recipients(pair.before, earlier), _recipients(pair.after, table)
        if earlier and earlier.materialized == "view" and table.materialized not in ("view", "ephemeral"):
            yield from _use(pair, table, ChangeKind.STORAGE_ADDED, "stored", "was a view, and now stores {data}")
        for key in sorted(after.keys() - before.keys()):
            yield from _use(pair, table, ChangeKind.RECIPIENT_ADDED, key, "now gives {data} to ", after[key])
        if earlier and (categories := before.keys() - after.keys() and pair.personal_data(earlier)[1]):
            for key in sorted(before.keys() - after.keys()):
                summary = f"{table.name} no longer gives {data_named(pair.before, categories)} to {before[key]}."
                yield pair.change(ChangeKind.RECIPIENT_REMOVED, Action.RECORD, key, summary, table)


def _recipients(analysis: Analysis, table: Table | None) -> dict[str, str]:
    if table is None:
        return {}
    exposures = (analysis.exposures[uid] for uid in table.exposures)
    return {each.unique_id: f"the {each.type or 'exposure'} {each.name}" for each in exposures} | {
        f"grant.{name.lower()}": f"the grantee {name}" for name in table.grantees
    }


def _use(pair: Pair, table: Table, kind: ChangeKind, key: str, predicate: str, recipient: str = "") -> Iterator[Change]:
    flows, categories = pair.personal_data(table)
    if categories:
        yield pair.change(
            kind,
            Action.REVIEW,
            [key, sorted(categories)],
            f"{table.name} {predicate.format(data=data_named(pair.after, categories))}{recipient}.",
            table,
            flows=flows,
            categories=categories,
            bindings=pair.bindings(table, flows, categories),
        )
