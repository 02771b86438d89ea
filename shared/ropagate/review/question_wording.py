"""The sentences of a question: what was edited, which data it moves, in what form, how far, and what is missing."""

from collections.abc import Iterator, Sequence

from ropagate import labels
from ropagate.privacy.model import LINKED, Form
from ropagate.privacy.obligations import REQUIRED
from ropagate.privacy.problems import unmet
from ropagate.review.changes import Action, Change, ChangeKind
from ropagate.text import counted, listing

_FLOWS = (ChangeKind.FLOW_ADDED, ChangeKind.FORM_WIDENED, ChangeKind.EXISTING)
# Where a table's new flows are told, these add nothing.
_IMPLIED = (ChangeKind.RECIPIENT_ADDED, ChangeKind.REIDENTIFIED)
_MOST_KINDS = 3


def question_summary(changes: Sequence[Change]) -> str:
    cause = changes[0].cause
    flows = [change for change in changes if change.kind in _FLOWS]
    reached = {change.node for change in flows}
    others = [
        each for each in changes if each.kind not in _FLOWS and not (each.kind in _IMPLIED and each.node in reached)
    ]
    sentences = [cause.summary if cause else "", *_of_flows(flows), *_of_others(others)]
    if changes[0].action is Action.REVIEW:
        sentences += _of_use(changes, " ".join(sentences))
    if outgrown := list(dict.fromkeys(part for change in changes for part in change.outgrown)):
        sentences.append(f"An earlier approval does not cover it, as it differs in {listing(outgrown)}.")
    return " ".join(filter(None, sentences))


def _of_flows(flows: Sequence[Change]) -> Iterator[str]:
    if len(flows) < 2:
        yield from (change.summary for change in flows)
        return
    widest: dict[str, str] = {}
    rank = list(labels.FORM_PHRASES).index
    for change in flows:
        is_implied = change.kind is ChangeKind.EXISTING and LINKED not in change.categories
        form = change.form or ("shaped" if is_implied else Form.DERIVED)
        for name in change.category_labels or map(labels.spaced, change.categories):
            widest[name] = min(form, widest.get(name, form), key=rank)
    tables = list(dict.fromkeys(change.table for change in flows))
    where = listing(tables) if len(tables) < 3 else f"{counted(len(tables), 'table')}, such as {listing(tables[:2])}"
    forms = sorted(set(widest.values()), key=rank)
    data = [
        f"{listing(sorted(name for name in widest if widest[name] == form), 6)} {labels.FORM_PHRASES[form]}"
        for form in forms
    ]
    verb, preposition = ("This covers", "in") if flows[0].kind is ChangeKind.EXISTING else ("That brings", "to")
    yield f"{verb} {', and '.join(data)}{',' * (len(data) > 1)} {preposition} {where}."
    if any("re-identified" in change.summary for change in flows):
        yield "A hash is re-identified by what stands beside it."


def _of_others(changes: Sequence[Change]) -> Iterator[str]:
    by_kind: dict[ChangeKind, list[Change]] = {}
    # Two origins in one column make two changes, but one sentence.
    for change in {(each.kind, each.table, each.column or each.summary): each for each in changes}.values():
        by_kind.setdefault(change.kind, []).append(change)
    for alike in list(by_kind.values())[:_MOST_KINDS]:
        if len(alike) == 2 and len(by_kind) == 1:
            yield from (change.summary for change in alike)
            continue
        yield alike[0].summary
        names = [
            f"{each.table}.{each.column}" if each.column else each.table
            for each in alike[1:]
            if each.table != alike[0].table or each.column
        ]
        if len(alike) > 1:
            yield (f"Likewise for {listing(names, 3)}." if any(names) else f"It is one of {len(alike)} such changes.")
    if rest := sum(map(len, list(by_kind.values())[_MOST_KINDS:])):
        yield f"{counted(rest, 'other change')} {'goes' if rest == 1 else 'go'} with that."


def _of_use(changes: Sequence[Change], said: str) -> Iterator[str]:
    bindings = [binding for change in changes for binding in change.bindings]
    recipients = sorted(
        {each for change in changes for each in change.recipients}, key=lambda each: (not each.outside, each.name)
    )
    names = [each.name + " (outside the organisation)" * each.outside for each in recipients]
    if any(each.name.casefold() not in said.casefold() for each in recipients):
        yield f"It goes to {listing(names, 4)}."
    if other := next((each for each in bindings if each.collected_for and each.obligations.purpose), None):
        collected = listing((f"“{purpose}”" for purpose in other.collected_for), 2)
        yield f"It was collected for {collected}, and is used here for “{other.obligations.purpose}”."
    missing = [name for name in REQUIRED if any(name in binding.missing for binding in bindings)]
    missing += [problem.field for binding in bindings for problem in unmet(binding)]
    if missing:
        yield f"The policy leaves open: {listing(labels.OBLIGATIONS[name] for name in missing)}."
