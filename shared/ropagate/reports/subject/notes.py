"""The comments of a script: what the person must be told, and what is left for people to do."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from ropagate.artifacts.model import NodeKind
from ropagate.graph import reach, reversed_edges
from ropagate.privacy.handles.dropped import keeps_old_rows
from ropagate.privacy.handles.model import LABEL, PERSONAL, ROW_SUBJECT, Access, KeyKind, Pointer
from ropagate.privacy.model import Form
from ropagate.privacy.obligations import Binding
from ropagate.privacy.policy.model import Obligations, Transfer
from ropagate.reports import labels
from ropagate.reports.inventory import blind_spot_lines, categories_in, category_of, recipients_in
from ropagate.reports.sql import comment
from ropagate.reports.subject.plan import Part, Plan
from ropagate.text import listing

_MISSING = "NOT RECORDED"
PERHAPS = "may be the person's, by part of a key"
_SETTLE = f"If a row is that person's, give the source's column the meta {ROW_SUBJECT}: true."
_NOT_WRITABLE = {
    Access.REFRESHED: "the warehouse fills it from a query. Refresh it.",
    Access.FILE: "its rows are in files outside the warehouse.",
    Access.OTHER_PROJECT: "it belongs to another dbt project. Run that project's script.",
}


def section(heading: str, items: Iterable[str]) -> list[str]:
    lines = [comment(item, indent=1) for item in dict.fromkeys(items)]
    return ["--", comment(heading), *lines] if lines else []


def article_15(plan: Plan) -> Iterator[str]:
    analysis = plan.statuses.analysis
    by_activity: dict[str, list[tuple[Part, Binding]]] = defaultdict(list)
    for part in plan.parts:
        for binding in part.bindings if part.is_about_individuals else ():
            by_activity[binding.activity or ""].append((part, binding))
    controller = analysis.policy.controller
    yield from section(
        "What the person must be told (Article 15). Of the activities, name those whose tables give rows.",
        [
            f"Controller: {labels.contact_words(controller) if controller else _MISSING}",
            *(
                [f"Data protection officer: {labels.contact_words(controller.dpo)}"]
                if controller and controller.dpo
                else []
            ),
            "Rights: to have the data corrected or erased, to restrict or object to its use, and to complain to a "
            "supervisory authority.",
        ],
    )
    for name, bound in sorted(by_activity.items(), key=lambda each: (not each[0], each[0])):
        activity, tables = analysis.policy.activities.get(name), [part.table for part, _ in bound]
        terms = list(dict.fromkeys(binding.obligations for _, binding in bound))
        categories = sorted({category for table in tables for category in categories_in(table)})
        origins = {
            analysis.tables[f.origin.node].name for t in tables for f in t.flows if f.origin.node in analysis.tables
        }
        first_held = f" (first held in {_all(sorted(origins))})" if origins else ""
        facts = {
            "Purpose": _all(each.purpose or _MISSING for each in terms),
            "Legal basis": _all(labels.basis_words(each.legal_basis or _MISSING) for each in terms),
            "Data": _all(category_of(analysis, each).label for each in categories) or "rows linked to the person",
            "Recipients": _all(map(labels.recipient_words, recipients_in(each for _, each in bound)))
            or "none recorded",
            "Transfers outside the EEA": _all(text for each in terms for text in _transfers(each)),
            "Retention": _all(map(_retention, terms)),
            "Source": ((activity and activity.data_source) or _MISSING) + first_held,
            "Automated decisions": (activity and activity.automated_decisions) or _MISSING,
            "Tables": _all(part.label for part, _ in bound),
        }
        heading = f"Activity {name}:" if name else "Outside any activity:"
        yield from section(heading, (f"{label}: {text}" for label, text in facts.items()))


def kept(plan: Plan) -> list[str]:
    emptied = reach({part.table.unique_id for part in plan.parts if part.is_erased}, _readers(plan, past_kept=False))
    items = []
    for part in (part for part in plan.parts if part.obliged):
        reasons = (
            f"{each.activity or 'no activity'} ({each.obligations.purpose or 'no purpose recorded'}, "
            f"retention {_retention(each.obligations)})"
            for each in part.obliged
        )
        when = "this script" if part.access is Access.VIEW else "the next dbt run"
        if _is_rebuilt(part) and part.table.unique_id in emptied:
            warning = f"WARNING: it is made from tables that are erased. Copy the rows before {when}."
            items.append(f"{part.label}: for {_all(reasons)}. {warning}")
        elif part.is_kept:
            items.append(f"{part.label}: for {_all(reasons)}.")
    return section("Kept under a legal obligation (Article 17(3)(b)):", items)


def not_searched(plan: Plan, *, for_erasure: bool) -> Iterator[str]:
    missed = [part for part in plan.parts if not part.own and part.is_about_individuals]
    missed = [part for part in missed if part.access is not Access.VIEW and not (for_erasure and part.is_kept)]
    yield from section("Given, but not used, as it finds no one person here:", plan.request.unused)
    rebuilt = [part for part in missed if for_erasure and _is_rebuilt(part)]
    yield from section(
        "NOT SEARCHED, as no column is sure to find this person and nobody else:",
        (
            f"{part.label}: {_why_not(part)}"
            for part in missed
            if part not in rebuilt and part.access is not Access.FILE
        ),
    )
    searched = [part for part in plan.parts if part.own and part.access is not Access.VIEW]
    yield from section(
        "Searched, but not by the identifiers in these columns. A row that has the person only there is missed:",
        (
            f"{part.label}: {_all(columns)}"
            for part in searched
            if not (for_erasure and (part.is_kept or _is_rebuilt(part))) and (columns := _unmatched_identifiers(part))
        ),
    )
    yield from _keys_in_part(plan, searched)
    yield from section(
        "Not searched, but the next dbt run rebuilds them from what is left:", (part.label for part in rebuilt)
    )
    yield from section(
        "Searched only by hashes. An old one that no table pairs with the person any more is missed:",
        (part.label for part in plan.parts if part.own and _has_only_hashes(part) and not _is_rebuilt(part)),
    )
    yield from section(
        "Rows that only mention the person here are somebody else's, and are left alone:",
        (
            f"{part.label}: {_all(mentions)}"
            for part in plan.parts
            if part.access is not Access.VIEW
            and (mentions := [each.column for each in part.place.handle.pointers if not each.is_own])
        ),
    )


def _unmatched_identifiers(part: Part) -> list[str]:
    """Those in a document or a list, or taken from another row."""
    matched = {each.column.lower() for each in part.place.handle.pointers}
    clear = (flow for flow in part.table.flows if flow.form is Form.RAW and flow.category in PERSONAL)
    return [flow.column for flow in clear if flow.column and flow.column.lower() not in matched]


def _keys_in_part(plan: Plan, parts: Iterable[Part]) -> Iterator[str]:
    yield from section(
        "Given in part. If any value of the key repeats, it may be ambiguous, and finds nobody:",
        (
            f"{each.domain}: give {_all(pointer.scope)} too."
            for each in plan.request.given
            for part in (plan.parts if each.is_part else ())
            for pointer in part.place.handle.pointers
            if pointer.domain == each.domain
        ),
    )
    yield from section(
        "Keys that may be ambiguous. No row is matched by one, unless the script finds that it never repeats:",
        (f"{part.label}: {_lacking(each)}" for part in parts for each in _partial_keys(part)),
    )


def _partial_keys(part: Part) -> list[Pointer]:
    """None if a whole key decides."""
    own = [each for each in part.place.handle.pointers if each.is_own]
    is_decided = any(each.is_whole and each.kind is KeyKind.PERSON and not each.unites for each in own)
    return [] if is_decided else [each for each in own if not each.is_whole]


def _lacking(key: Pointer) -> str:
    if LABEL in key.scope:
        return f"{key.column} holds the keys of several tables, and no column says which. It is never matched."
    return f"{key.column} is not beside {_all(key.scope)}."


def out_of_reach(plan: Plan, *, for_erasure: bool) -> list[str]:
    items = []
    for part in (part for part in plan.parts if part.is_about_individuals):
        if part.access is Access.FILE or (for_erasure and part.access in _NOT_WRITABLE and not part.is_kept):
            items.append(f"{part.label}: {_NOT_WRITABLE[part.access]}")
        elif (
            for_erasure and part.table.kind is NodeKind.SEED and not (part.is_kept or part.place.handle.is_left_behind)
        ):
            items.append(f"{part.table.file}: take the person out of this seed file, or dbt loads them again.")
    items += [
        f"{part.label}: it also reads tables like {_all(names)} in other schemas. Declare those as sources."
        for part in plan.parts
        if (names := part.place.handle.read_elsewhere)
    ]
    analysis = plan.statuses.analysis
    spots = (spot for spot in blind_spot_lines(analysis) if spot.categories)
    items += [f"{spot.table}: a blind spot. {labels.blind_spot_words(spot.kind)}" for spot in spots]
    if for_erasure:
        items.append("The systems that the sources are loaded from. Erase there too, or the next load undoes this.")
        items.append("Backups, time travel, query history, and files that were exported.")
    return section("Beyond the reach of SQL:", [*items, "Unmarked data, and all that dbt does not describe."])


def refilled(plan: Plan) -> list[str]:
    staying = [part for part in plan.parts if part.is_about_individuals and not _is_rebuilt(part)]
    staying = [part for part in staying if not part.is_erased and part.access is not Access.VIEW]
    readers, above = _readers(plan), defaultdict(list)
    for part in (part for part in staying if not part.place.handle.is_left_behind):
        for uid in reach([part.table.unique_id], readers) - {part.table.unique_id}:
            above[uid].append(part.label)
    return section(
        "The next dbt run may bring the person back into these, from rows that stay:",
        (
            f"{part.label}: from {listing(above[part.table.unique_id])}"
            for part in plan.parts
            if part.table.unique_id in above and part.is_about_individuals
            if not (part.obliged or part.place.handle.is_left_behind)
        ),
    )


def article_19(plan: Plan) -> list[str]:
    tables: dict[str, list[str]] = defaultdict(list)
    for part in (part for part in plan.parts if part.is_about_individuals and not part.is_kept):
        for recipient in recipients_in(part.bindings):
            tables[labels.recipient_words(recipient)].append(part.label)
    items = [f"{recipient}: gets {listing(names)}" for recipient, names in sorted(tables.items())]
    return section("Recipients to tell of the erasure (Article 19):", items or ["None is recorded."])


def _why_not(part: Part) -> str:
    handle = part.place.handle
    own = [each for each in handle.pointers if each.is_own]
    if handle.loose_keys:
        return f"nothing shows whose key {_all(handle.loose_keys)} holds. Add a relationships test."
    if partial := _partial_keys(part):
        return f"its key is ambiguous. {' '.join(map(_lacking, partial))}"
    if not own and handle.pointers:
        return f"its columns seem only to mention people. {_SETTLE}"
    if doubted := [each.column for each in handle.pointers if each.kind is KeyKind.IDENTIFIER and not each.is_own]:
        return f"its {_all(doubted)} seems to be somebody else's. {_SETTLE}"
    if ways := [each.domain for each in own if each.kind in (KeyKind.IDENTIFIER, KeyKind.PERSON) and not each.unites]:
        return f"it can be searched by {_all(ways)}. Give that too, if you know it."
    if hashes := [each.column for each in own if each.kind is KeyKind.HASH]:
        return f"no table pairs the hash in {_all(hashes)} with a key."
    if own:
        return f"nothing leads from the person to {_all(each.column for each in own)}."
    return "it has no exact copy of a key or an identifier."


def _has_only_hashes(part: Part) -> bool:
    return all(each.kind is KeyKind.HASH for each in part.place.handle.pointers if each.is_own)


def _is_rebuilt(part: Part) -> bool:
    is_built = part.table.kind in (NodeKind.MODEL, NodeKind.TEST) and not part.table.is_external
    return is_built and not (keeps_old_rows(part.table) or part.place.handle.is_left_behind)


def _readers(plan: Plan, *, past_kept: bool = True) -> dict[str, list[str]]:
    lasting = {part.table.unique_id for part in plan.parts if part.is_kept and not _is_rebuilt(part)}
    tables = plan.statuses.analysis.tables
    return reversed_edges({uid: each.reads for uid, each in tables.items() if past_kept or uid not in lasting})


def _retention(terms: Obligations) -> str:
    days = labels.retention_words(terms.retention_days) if terms.retention_days else None
    return ", at most ".join(filter(None, (terms.retention_criterion, days))) or _MISSING


def _transfers(terms: Obligations) -> list[str]:
    if not isinstance(terms.transfer, Transfer):
        return [terms.transfer or _MISSING]
    return [
        f"{each.country} ({each.mechanism or 'no safeguard recorded'})".replace("_", " ")
        for each in terms.transfer.destinations
    ]


def _all(items: Iterable[str]) -> str:
    return ", ".join(dict.fromkeys(items))
