"""Tells the reviewer, once, of each rejected or forbidden change that is on the default branch."""

from collections.abc import Sequence

from ropagate.review.changes import Change
from ropagate.review.verdict import Verdict
from ropagate.service.messages import MAX_SUMMARIES, MessageType
from ropagate.service.store.audit import name_changes
from ropagate.service.store.items import StoredBuild
from ropagate.service.store.project_state import fingerprints_of, is_among
from ropagate.service.store.transaction import Transaction
from ropagate.service.wording import MAX_SENTENCE, question_facts, summarise
from ropagate.service.workflow.announce import announce


def raise_alarms(transaction: Transaction) -> None:
    state, newest = transaction.state, transaction.item.newest
    verdict = transaction.verdict(state.held[-1]) if state.held else Verdict(())
    rejected = [
        (each.change, transaction.decisions.record_of(each.decision).review_id)
        for each in verdict.changes
        if each.decision and each.is_rejected
    ]
    told = state.alarms
    forbidden = dict.fromkeys(change.identity for change in verdict.forbidden)
    state.note_alarms(
        {**forbidden, **{each.identity: review for each, review in rejected}, **state.rejected_in_baseline}
    )
    if not newest:
        return
    untold = {identity: review for identity, review in state.rejected_in_baseline.items() if identity not in told}
    for review_id in dict.fromkeys(untold.values()):
        changes = transaction.changes(transaction.review(review_id).changes)
        rejected += [(change, review_id) for change in changes if change.identity in untold]
    if news := [(change, review_id) for change, review_id in rejected if not is_among(change, told)]:
        _alarm_of_rejected(transaction, newest, news[0][1], [change for change, _ in news])
    if breaches := [change for change in verdict.forbidden if not is_among(change, told)]:
        _alarm_of_forbidden(transaction, newest, breaches)


def _alarm_of_rejected(transaction: Transaction, build: StoredBuild, review_id: str, changes: Sequence[Change]) -> None:
    about = transaction.review(review_id).model_copy(update={"build": build.ref, "inputs": build.inputs})
    facts = question_facts(summarise(changes, "rejected"))
    announce(transaction, about, MessageType.BASELINE_HELD, changes=name_changes(fingerprints_of(changes)), **facts)


def _alarm_of_forbidden(transaction: Transaction, build: StoredBuild, changes: Sequence[Change]) -> None:
    """It has no review, as nobody can approve it."""
    questions, named = summarise(changes, "forbidden"), name_changes(fingerprints_of(changes))
    transaction.audit(MessageType.BASELINE_HELD, status="forbidden", build=build.ref, changes=named)
    transaction.send(
        type=MessageType.BASELINE_HELD,
        title=f"A forbidden change is on the default branch: {questions[0].summary}",
        url=transaction.service.page_url,
        status="forbidden",
        is_live=True,
        change_count=len(changes),
        summaries=[change.summary[:MAX_SENTENCE] for change in changes[:MAX_SUMMARIES]],
        categories=sorted({category for change in changes for category in change.categories}),
        is_special=any(change.is_special for change in changes),
        leaves_company=any(change.leaves_company for change in changes),
        **question_facts(questions),
        **build.ref.model_dump(exclude={"uploaded_at"}),
    )
