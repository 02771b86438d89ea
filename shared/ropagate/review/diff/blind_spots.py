"""Code that cannot be traced, and is new, or is edited, or is reached by new personal data."""

from collections.abc import Iterator

from ropagate.lineage.model import UNLISTED, BlindSpot, BlindSpotKind
from ropagate.privacy.model import Analysis, Form, Origin
from ropagate.review.align.pair import Pair
from ropagate.review.changes import Action, Change, ChangeKind
from ropagate.review.edits import Edits
from ropagate.review.wording import data_named

# The compiled SQL is all there is to these.
_IN_THE_SQL = (
    BlindSpotKind.UNPARSABLE,
    BlindSpotKind.TOO_LARGE,
    BlindSpotKind.UNSUPPORTED,
    BlindSpotKind.UNKNOWN_TABLE,
)


def blind_spot_changes(pair: Pair, edits: Edits) -> Iterator[Change]:
    earlier: dict[tuple[str, str], list[BlindSpot]] = {}
    for spot in pair.before.blind_spots:
        earlier.setdefault((spot.node, spot.kind), []).append(spot)
    codes = {spot.code for spot in pair.before.blind_spots}
    for spot in pair.after.blind_spots:
        same = [each for each in earlier.get((spot.node, spot.kind), ()) if _is_same(each, spot, edits)]
        if not (read := _read_by(pair, pair.after, spot)):
            # Only when it is written: it would be asked about again with each new flow anywhere.
            if spot.is_open and pair.has_marks and spot.code not in codes:
                yield _open(pair, spot)
            continue
        known = {origin for each in same for origin in _read_by(pair, pair.before, each)}
        if not {pair.moves.get(each, each) if isinstance(each, Origin) else each for each in read} <= known:
            yield _change(pair, spot, read, is_same=bool(same))


def _is_same(earlier: BlindSpot, spot: BlindSpot, edits: Edits) -> bool:
    if earlier.code == spot.code or (spot.is_in_parent and earlier.reason == spot.reason):
        return True
    return spot.kind in _IN_THE_SQL and edits.compiles_alike(spot.node)


def _change(pair: Pair, spot: BlindSpot, read: dict[tuple[str, ...], str], *, is_same: bool) -> Change:
    table = pair.after.tables.get(spot.node)
    flows = [flow for flow in table.flows if flow.form is Form.ASSUMED] if table else []
    categories = set(read.values())
    name, data = table.name if table else spot.name or "A hook of the project", data_named(pair.after, categories)
    what = f"now reads {data} in code" if is_same else f"reads {data} in new or changed code"
    return pair.change(
        ChangeKind.BLIND_SPOT,
        Action.REVIEW,
        [spot.node, spot.kind, spot.code, sorted(read)],
        f"{name} {what} that cannot be traced: {spot.reason[:1].lower()}{spot.reason[1:].rstrip('.')}.",
        table,
        flows=flows,
        categories=categories,
        bindings=pair.bindings(table, flows, categories) if table else (),
        subject=[spot.kind, spot.code, sorted(read)],
    )


def _open(pair: Pair, spot: BlindSpot) -> Change:
    table = pair.after.tables.get(spot.node)
    name = f"A hook of {table.name}" if table else spot.name or "A hook of the project"
    summary = f"{name} runs new or changed SQL that is not understood, and that may read any table."
    return pair.change(ChangeKind.BLIND_SPOT, Action.REVIEW, [spot.kind, spot.code], summary, table)


def _read_by(pair: Pair, analysis: Analysis, spot: BlindSpot) -> dict[tuple[str, ...], str]:
    """Each origin that the blind spot may read, and each special category that shapes its input, to the category."""
    read: dict[tuple[str, ...], str] = {}
    own = analysis.tables[spot.node].flows if spot.is_switched_off and spot.node in analysis.tables else ()
    clear = {flow.origin for flow in own if flow.form is Form.RAW}
    for uid in spot.reads:
        if uid in analysis.tables:
            flows, categories = pair.personal_data(analysis.tables[uid])
            if spot.columns is not None:
                flows = [flow for flow in flows if flow.column.lower() in (*spot.columns, UNLISTED)]
                categories = {flow.category for flow in flows}
            if spot.is_switched_off:
                flows = [flow for flow in flows if flow.origin not in clear]
                categories = {flow.category for flow in flows}
            read |= {flow.origin.folded: flow.category for flow in flows}
            read |= {(name,): name for name in categories}
    return read
