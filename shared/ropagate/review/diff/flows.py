"""Flows that are new, wider, narrower, made differently or gone, and the blind spots that hide them."""

from collections.abc import Iterator

from ropagate.lineage.model import UNLISTED
from ropagate.privacy.category_names import CONSENT, UNSPECIFIED
from ropagate.privacy.flow import takes_more
from ropagate.privacy.model import Flow, Form, Table
from ropagate.review.align.pair import Pair, column_of
from ropagate.review.changes import Action, Change, ChangeKind
from ropagate.review.diff.blind_spots import blind_spot_changes
from ropagate.review.edits import Edits
from ropagate.review.wording import FORMS, data_named, origin_named
from ropagate.text import counted, listing


def flow_changes(pair: Pair, edits: Edits) -> Iterator[Change]:
    blind = list(blind_spot_changes(pair, edits))
    yield from blind
    told_blind = {change.node for change in blind}
    for earlier, table in pair.tables():
        untraced = []
        for was, flow in () if table.is_external else _with_predecessors(pair, earlier, table):
            if flow.form is Form.ASSUMED:
                untraced += [] if was and was.form is Form.ASSUMED else [flow]
            elif was is None or was.form is Form.ASSUMED:
                yield _added(pair, table, flow)
            elif change := _altered(pair, table, was, flow):
                yield change
        if untraced and table.unique_id not in told_blind:
            yield _untraced(pair, earlier, table, untraced)
    yield from _removed(pair)


def _with_predecessors(pair: Pair, earlier: Table | None, table: Table) -> Iterator[tuple[Flow | None, Flow]]:
    """Each flow of the table that may differ, after what it was."""
    flows, later = pair.differing(earlier, table)
    before = {flow.key: flow for flow in flows}
    # What was assumed of columns that could not be listed was assumed of each of them.
    anywhere = {flow.origin.folded for flow in _unlisted(earlier)} if later else set()
    routes = set(map(_route, flows))
    for flow in later:
        was = before.get(pair.former_key(flow))
        # The same flow under a vaguer mark is asked about as a mark removed.
        is_vaguer = was is None and flow.category == UNSPECIFIED and _route(flow) in routes
        if not is_vaguer and not (flow.form is Form.ASSUMED and pair.former_origin(flow) in anywhere):
            yield was, flow


def _unlisted(table: Table | None) -> list[Flow]:
    column = table.columns.get(UNLISTED) if table else None
    return [*column.flows] if column else []


def _route(flow: Flow) -> tuple[str, str, str, Form]:
    return flow.column.lower(), flow.origin.node, flow.origin.column.lower(), flow.form


def meaning_of(flow: Flow) -> list[object]:
    logic = "" if flow.form in (Form.RAW, Form.ASSUMED) else flow.whole_logic
    return [flow.column.lower(), flow.origin.folded, flow.form, logic]


def is_made_differently(was: Flow, flow: Flow) -> bool:
    """Logic that only moved is the same. Logic that changed upstream is asked about there."""

    def feeders(of: Flow) -> set[tuple[str, str]]:
        return {(each.node, each.column.lower()) for each in of.feeders if each.node != of.node}

    return (
        flow.form not in (Form.RAW, Form.ASSUMED)
        and flow.whole_logic != was.whole_logic
        and (flow.logic != was.logic or feeders(flow) != feeders(was))
    )


def _of_flow(pair: Pair, kind: ChangeKind, action: Action, table: Table, flow: Flow, predicate: str) -> Change:
    return pair.change(
        kind,
        action,
        meaning_of(flow),
        f"{table.name}.{flow.column} {predicate}.",
        table,
        column=flow.column,
        flows=[flow],
        bindings=pair.bindings(table, [flow]) if action is Action.REVIEW else (),
        subject=flow.key,
    )


def _data_of(pair: Pair, flow: Flow) -> str:
    data = data_named(pair.after, [flow.category])
    return data if flow.via is None else f"{data} from {origin_named(pair.after, flow.origin)}"


def _added(pair: Pair, table: Table, flow: Flow) -> Change:
    action = Action.REVIEW if pair.matters(flow) else Action.RECORD
    predicate = f"now holds {_data_of(pair, flow)}, {FORMS[flow.form]}"
    if flow.form is Form.PSEUDONYMISED and (beside := table.columns[flow.column].reidentified_by):
        predicate += f", but re-identified by {beside} beside it"
    elif hashes := [name for name, each in table.columns.items() if each.reidentified_by == flow.column]:
        predicate += f", so {listing(hashes, 3)} beside it is re-identified"
    return _of_flow(pair, ChangeKind.FLOW_ADDED, action, table, flow, predicate)


def _altered(pair: Pair, table: Table, was: Flow, flow: Flow) -> Change | None:
    if flow.form is not was.form:
        is_wider = flow.form.is_wider_than(was.form)
        kind, action = (
            (ChangeKind.FORM_WIDENED, Action.REVIEW) if is_wider else (ChangeKind.FORM_NARROWED, Action.RECORD)
        )
        predicate = f"now holds {_data_of(pair, flow)} {FORMS[flow.form]}, no longer {FORMS[was.form]}"
        return _of_flow(pair, kind, action, table, flow, predicate)
    if takes_more(was.parts, flow.parts) and pair.matters(flow):
        predicate = f"now takes {'another part' if flow.parts else 'the whole'} of the {_data_of(pair, flow)}"
        return _of_flow(pair, ChangeKind.LOGIC_CHANGED, Action.REVIEW, table, flow, predicate)
    if is_made_differently(was, flow) and flow.treatment == was.treatment and not _guards_others(table, flow):
        predicate = f"is put together otherwise, but does the same things to the {_data_of(pair, flow)}"
        return _of_flow(pair, ChangeKind.LOGIC_CHANGED, Action.RECORD, table, flow, predicate)
    if is_made_differently(was, flow):
        action = Action.REVIEW if pair.matters(flow) else Action.RECORD
        predicate = f"is now worked out in another way, and may reveal more of the {_data_of(pair, flow)}"
        return _of_flow(pair, ChangeKind.LOGIC_CHANGED, action, table, flow, predicate)
    return None


def _guards_others(table: Table, flow: Flow) -> bool:
    """As in `case when opted_in then email end`, where consent decides whether other data is shown."""
    column = table.columns.get(flow.column) if flow.category == CONSENT and flow.form is Form.DERIVED else None
    return bool(column and any(each.category != CONSENT and each.form is not Form.AGGREGATED for each in column.flows))


def _untraced(pair: Pair, earlier: Table | None, table: Table, flows: list[Flow]) -> Change:
    # A new model's columns may be known only once it is built, and its merge must ask nothing again.
    columns = sorted({flow.column.lower() for flow in flows}) if earlier else []
    data = data_named(pair.after, {flow.category for flow in flows})
    where = listing(flow.column for flow in flows if flow.column != UNLISTED) or "any column"
    return pair.change(
        ChangeKind.FLOW_ADDED,
        Action.REVIEW,
        [columns, sorted({flow.origin.folded for flow in flows}), Form.ASSUMED],
        f"{table.name} may now hold {data} in {where}, {FORMS[Form.ASSUMED]}.",
        table,
        flows=flows,
        bindings=pair.bindings(table, flows),
        subject=[columns, Form.ASSUMED],
    )


def _removed(pair: Pair) -> Iterator[Change]:
    unmarked = {
        origin
        for origin in pair.origins[0] - pair.origins[1]
        if _stays(pair, origin.node, origin.column) or _stays(pair, origin.node, origin.column.partition(".")[0])
    }
    for uid, earlier in pair.before.tables.items():
        table = pair.after.tables.get(uid)
        gone = [
            flow
            for flow in ([] if earlier.is_ephemeral else _gone(pair, earlier, table))
            # The data is still there when only its mark has gone.
            if not (flow.origin.folded in unmarked and _stays(pair, uid, flow.column))
        ]
        if not gone:
            continue
        if table:
            yield from _unguarded(pair, earlier, table, gone)
        categories = {flow.category for flow in gone}
        data = data_named(pair.before, categories)
        if table:
            sources = listing(origin_named(pair.before, flow.origin) for flow in gone if flow.via)
            data += f" from {sources}" if sources else ""
            summary = f"{table.name} no longer holds {data} in {listing(flow.column for flow in gone)}."
        else:
            summary = f"{earlier.name} is gone, with its {counted(len(gone), 'flow')} of {data}."
        keys = sorted(flow.key for flow in gone)
        yield pair.change(
            ChangeKind.FLOW_REMOVED, Action.RECORD, keys, summary, table or earlier, categories=categories
        )


def _unguarded(pair: Pair, earlier: Table, table: Table, gone: list[Flow]) -> Iterator[Change]:
    for flow in (each for each in gone if _guards_others(earlier, each) and _guards_others(table, each)):
        if all(each.category != CONSENT for each in table.columns[flow.column].flows):
            summary = f"{table.name}.{flow.column} no longer depends on consent, so it may show other people's data."
            kind, meaning = ChangeKind.CONDITION_CHANGED, ["unguarded", flow.key]
            yield pair.change(kind, Action.REVIEW, meaning, summary, table, column=flow.column, categories=[CONSENT])


def _gone(pair: Pair, earlier: Table, table: Table | None) -> list[Flow]:
    flows, later = pair.differing(earlier, table)
    if not flows:
        return []
    later = [*later, *(flow for column in (table.columns.values() if table else ()) for flow in column.ended)]
    kept = set(map(pair.former_key, later))
    anywhere = {pair.former_origin(flow) for flow in (*later, *_unlisted(table)) if flow.column == UNLISTED}
    return [flow for flow in flows if flow.key not in kept and flow.origin.folded not in anywhere]


def _stays(pair: Pair, node: str, column: str) -> bool:
    table = pair.after.tables.get(node)
    return bool(column_of(table, column) or column_of(table, UNLISTED))
