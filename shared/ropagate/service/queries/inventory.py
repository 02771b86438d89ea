"""What the default branch holds and what has been said about it, now or as of a past moment."""

from dataclasses import dataclass
from datetime import UTC, date, datetime, time

from ropagate.errors import UnusableInput
from ropagate.privacy.model import Table
from ropagate.reports.record.model import Provenance
from ropagate.review.decisions import DecidedChange, Decision, Verdict, judge
from ropagate.review.flow_status import FlowStatuses
from ropagate.service.errors import NotFound
from ropagate.service.ports import Service
from ropagate.service.queries.projects import find_project
from ropagate.service.store.archive import LeftBehind, fetch_analysis, fetch_book, fetch_changes, fetch_document
from ropagate.service.store.builds import default_build_at
from ropagate.service.store.items import StoredBuild
from ropagate.service.store.project_state import DecisionRecord, new_flow_keys, under_new_names


@dataclass(frozen=True, slots=True)
class Holdings:
    build: StoredBuild
    ledger: FlowStatuses
    provenance: Provenance


def read_moment(text: str | None) -> datetime | None:
    """A date means its end, and a time without a zone is in UTC."""
    if not text:
        return None
    try:
        if len(text) <= len("2026-01-31"):
            return datetime.combine(date.fromisoformat(text), time.max, UTC)
        moment = datetime.fromisoformat(text)
        return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    except (ValueError, OverflowError):
        raise UnusableInput("as_of is not a date or a time.", "Write 2026-01-31 or 2026-01-31T09:00:00Z.") from None


def holdings_of(service: Service, project: str, as_of: datetime | None = None) -> Holdings:
    head, now = find_project(service, project), service.clock()
    if as_of and as_of.date() > now.date():
        raise UnusableInput("That date is in the future.", f"Ask about {now:%Y-%m-%d} (today, in UTC) or earlier.")
    build = default_build_at(service.table, project, as_of) if as_of else head.newest
    if not build:
        when = "had no default-branch build by then" if as_of else "has no default-branch build yet"
        raise NotFound(f"This project {when}.", "Ask about a later date." if as_of else "Upload one.")
    book = fetch_book(service.bucket, head)
    rulings = [each for each in book.rulings if (each.stood_at(as_of) if as_of else not each.revocation)]
    in_force = [ruling.as_seen_by(build.sequence) for ruling in rulings]
    verdict = judge(fetch_changes(service.bucket, build.changes), in_force, as_of or now)
    ledger = FlowStatuses(
        fetch_analysis(service.bucket, build.analysis),
        _decisions_on(build, rulings, verdict),
        (flow for change in verdict.pending for flow in change.flows),
        (answer for answer in book.answers if not as_of or answer.answered_at <= as_of),
    )
    commit = build.ref.commit
    origin = (build.ref.build, commit.branch or "", commit.revision or "", build.effective_at)
    return Holdings(build, ledger, Provenance(now, project, as_of, *origin, head.audit_hash))


def _decisions_on(build: StoredBuild, rulings: list[DecisionRecord], verdict: Verdict) -> list[Decision]:
    """Each decision, cut down to the changes that this build has: an abandoned branch leaves no trace."""
    changes = {
        ruling.decision.id: {each.fingerprint: each for each in ruling.changes if _has(build, ruling, each.fingerprint)}
        for ruling in rulings
    }
    # While the baseline is held, the book does not know of the build's renames yet.
    new_keys = new_flow_keys(judged.change for judged in verdict.changes)
    for own in changes.values():
        own |= {each.fingerprint: each for each in under_new_names(own.values(), new_keys)}
    as_recorded = {(ruling.decision.id, each.fingerprint): each for ruling in rulings for each in ruling.changes}
    for judged in verdict.changes:
        if judged.decision:
            key = (judged.decision.id, judged.change.fingerprint)
            changes[key[0]][key[1]] = as_recorded.get(key) or DecidedChange.of(judged.change)
    return [
        ruling.decision.model_copy(update={"changes": tuple(own.values())})
        for ruling in rulings
        if (own := changes[ruling.decision.id])
    ]


def _has(build: StoredBuild, ruling: DecisionRecord, fingerprint: str) -> bool:
    landed, spent = ruling.landed.get(fingerprint), ruling.spent.get(fingerprint)
    return landed is not None and landed <= build.order and not (spent and spent.order <= build.order)


def tables_left_behind(service: Service, build: StoredBuild) -> tuple[Table, ...]:
    return fetch_document(service.bucket, build.left_behind, LeftBehind).tables
