"""Changes in who gets a relation's data, in how long it lasts, and in which rows it keeps."""

from collections.abc import Iterator

from ropagate import labels
from ropagate.artifacts.model import NodeKind
from ropagate.privacy.category_names import CONSENT
from ropagate.privacy.model import LINKED, Storage, Table
from ropagate.privacy.uses import readers_of
from ropagate.review.align.pair import Pair
from ropagate.review.changes import Action, Cause, Change, ChangeKind
from ropagate.review.wording import data_named


def table_changes(pair: Pair) -> Iterator[Change]:
    for uid, table in pair.after.tables.items():
        earlier = pair.before.tables.get(uid)
        yield from _recipients(pair, earlier, table)
        if earlier and not table.is_ephemeral and not earlier.is_ephemeral:
            yield from _storage(pair, earlier, table)
            yield from _filters(pair, earlier, table)
            yield from _repointed(pair, earlier, table)


def _recipients(pair: Pair, earlier: Table | None, table: Table) -> Iterator[Change]:
    before, after = readers_of(pair.before, earlier) if earlier else {}, readers_of(pair.after, table)
    for key in sorted(after.keys() - before.keys()):
        uid = key.partition(" ")[0] if key.startswith("exposure.") else key
        exposure, was = pair.after.exposures.get(uid), pair.before.exposures.get(uid)
        if exposure and was and earlier and uid in earlier.exposures:
            if was.type == exposure.type and not exposure.host:
                continue
            uid, now = key, f"{exposure.type or 'exposure'}{f' at {exposure.host}' * bool(exposure.host)}"
            cause = Cause(exposure.unique_id, f"The exposure {exposure.name} is now the {now}.", exposure.file)
        else:
            cause = Cause(uid, "", exposure.file if exposure else "")
        yield from of_use(pair, table, ChangeKind.RECIPIENT_ADDED, uid, "now gives {data} to ", after[key], cause)
    if earlier and (categories := before.keys() - after.keys() and pair.categories_in(earlier)):
        for key in sorted(
            each for each in before.keys() - after.keys() if each.partition(" ")[0] not in table.exposures
        ):
            summary = f"{table.name} no longer gives {data_named(pair.before, categories)} to {before[key]}."
            yield pair.change(ChangeKind.RECIPIENT_REMOVED, Action.RECORD, key.partition(" ")[0], summary, table)


def _storage(pair: Pair, earlier: Table, table: Table) -> Iterator[Change]:
    if not table.storage.is_wider_than(earlier.storage):
        return
    if earlier.storage is Storage.NONE and table.storage is not Storage.EXPORTED:
        key, predicate = "stored", "was a view, and now stores {data}"
    elif table.storage is Storage.EXPORTED:
        key, predicate = table.storage, "now writes {data} to a place outside the warehouse"
    else:
        key, predicate = (
            table.storage,
            f"now {labels.STORAGE[table.storage]}, and so keeps {{data}} after an erasure above it",
        )
    if pair.categories_in(table) or table.storage is Storage.EXPORTED:
        yield from of_use(pair, table, ChangeKind.STORAGE_ADDED, key, predicate)


def _filters(pair: Pair, earlier: Table, table: Table) -> Iterator[Change]:
    # A model that was ephemeral has taken its filters with it.
    stored = (pair.after.tables.get(uid) for uid in earlier.reads if pair.before.tables.get(uid, table).is_ephemeral)
    dropped = sorted(set(earlier.filters).difference(table.filters, *(each.filters for each in stored if each)))
    if dropped and len(table.filters) < len(earlier.filters) and (categories := pair.categories_in(table)):
        summary = f"{table.name} drops a filter, so it may hold {data_named(pair.after, categories)} of more people."
        yield pair.change(ChangeKind.FILTER_DROPPED, Action.RECORD, dropped, summary, table, categories=categories)


def _repointed(pair: Pair, earlier: Table, table: Table) -> Iterator[Change]:
    """Another target has a source in another schema, or fills it from a seed. This is neither."""
    (old_place, _, old), (place, _, new) = (each.relation.lower().rpartition(".") for each in (earlier, table))
    is_other = old != new and old_place == place and not (earlier.reads or table.reads)
    if is_other and table.kind is NodeKind.SOURCE and CONSENT in pair.categories_in(table):
        summary = f"{table.name} now stands for the table {new} in place of {old}, so other records of consent count."
        yield pair.change(ChangeKind.CONDITION_CHANGED, Action.REVIEW, new, summary, table, categories=[CONSENT])


def of_use(
    pair: Pair, table: Table, kind: ChangeKind, key: str, predicate: str, ending: str = "", cause: Cause | None = None
) -> Iterator[Change]:
    """A change that bears on all of a table's personal data, if it has any. `predicate` holds no user's text."""
    flows, categories = pair.personal_data(table)
    data = data_named(pair.after, categories) or "rows about people, each with their key,"
    categories = categories or ({LINKED} if table.linked else set())
    if categories:
        yield pair.change(
            kind,
            Action.REVIEW,
            [key, sorted(categories)],
            f"{table.name} {predicate.format(data=data)}{ending}.",
            table,
            flows=flows,
            categories=categories,
            bindings=pair.bindings(table, flows, categories),
            subject=kind if kind is ChangeKind.STORAGE_ADDED else key,
            cause=cause,
        )
