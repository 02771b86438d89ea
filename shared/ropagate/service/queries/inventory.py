"""What the default branch holds and what has been said about it, now or as of a past moment."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, date, datetime, time
from functools import cached_property, lru_cache

from ropagate.errors import UnusableInput
from ropagate.reports.due import Schedule, schedule_of
from ropagate.reports.left_behind import as_stored
from ropagate.reports.record.build import Provenance, Record, build_record
from ropagate.review.decisions import DecidedChange, Decision, Outcome
from ropagate.review.flow_status import FlowStatuses
from ropagate.review.verdict import Verdict
from ropagate.service.errors import NotFound
from ropagate.service.ports import Bucket, Service
from ropagate.service.queries.projects import find_project
from ropagate.service.queries.upstream import Upstream, as_rejections
from ropagate.service.store.archive import LeftBehind, fetch_analysis, fetch_changes, fetch_document, fetch_state
from ropagate.service.store.builds import activity_starts, default_build_at
from ropagate.service.store.decision_record import DecisionRecord, new_flow_keys, under_new_names
from ropagate.service.store.decisions import DecisionStore
from ropagate.service.store.items import ProjectItem, StoredBuild


@dataclass(frozen=True)
class Inventory:
    build: StoredBuild
    statuses: FlowStatuses
    provenance: Provenance
    # By standing approval: the summaries of the later changes that came into the baseline under it.
    passed: dict[str, list[str]]

    @cached_property
    def schedule(self) -> Schedule:
        return schedule_of(self.statuses, self.provenance, self.passed)

    def record(self, *, with_flows: bool = True) -> Record:
        return build_record(self.statuses, self.provenance, with_flows=with_flows, passed=self.passed)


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


def default_build(service: Service, item: ProjectItem, as_of: datetime | None) -> StoredBuild:
    now = service.clock()
    if as_of and as_of.date() > now.date():
        raise UnusableInput("That date is in the future.", f"Ask about {now:%Y-%m-%d} (today, in UTC) or earlier.")
    build = default_build_at(service.table, item.project, as_of) if as_of else item.newest
    if not build:
        when = "had no default-branch build by then" if as_of else "has no default-branch build yet"
        raise NotFound(f"This project {when}.", "Ask about a later date." if as_of else "Upload one.")
    return build


def inventory_of(
    service: Service,
    project: str,
    as_of: datetime | None = None,
    *,
    stored: bool = False,
    upstream: Upstream | None = None,
) -> Inventory:
    """With `stored`, it also has the tables and columns that only the warehouse still has."""
    item, now = find_project(service, project), service.clock()
    build = default_build(service, item, as_of)
    decisions = DecisionStore(service.bucket, item)
    verdict = decisions.judge(fetch_changes(service.bucket, build.changes), build.sequence, as_of or now, as_of)
    records = {each.decision.id: each for each in _in_baseline(service.bucket, project, item.decisions, build.order)}
    records |= {each.decision.id: decisions.record_of(each.decision) for each in verdict.changes if each.decision}
    # These hold whether or not the build has their changes, unless they lapsed with an abandoned branch.
    lasting = [each for each in decisions.with_standing() if each.as_seen_by(build.sequence, as_of or now).standing]
    records |= {each.decision.id: each for each in (*lasting, *decisions.of_whole_activities())}
    new_keys = new_flow_keys(judged.change for judged in verdict.changes)
    in_force = _decisions_on(build, [each for each in records.values() if each.stood_at(as_of)], verdict, new_keys)
    pending = {flow for change in verdict.pending for flow in change.flows}
    analysis, state = fetch_analysis(service.bucket, build.analysis), fetch_state(service.bucket, item)
    if stored:
        gone = {(each.relation, each.left_by) for each in state.dropped if not as_of or each.confirmed_at <= as_of}
        left = fetch_document(service.bucket, build.left_behind, LeftBehind)
        analysis = as_stored(analysis, (table for table in left.tables if left.identity(table) not in gone))
    pending |= _taken_back(build, records.values(), in_force, new_keys, as_of)
    if brought := state.brought_to(build):
        in_force = [_before_brought(each, brought) for each in in_force]
    if above := (upstream or Upstream(service, as_of)).unapproved_in(build):
        decided = {key for each in in_force for change in each.changes for key in change.flows}
        pending |= {key for key, each in above.items() if not each.rejection and key not in decided}
        in_force += as_rejections(above)
    statuses = FlowStatuses(
        analysis,
        in_force,
        pending,
        (each for each in state.answers if not as_of or each.answered_at <= as_of),
    )
    commit = build.ref.commit
    origin = (build.ref.build, commit.branch or "", commit.revision or "", build.effective_at)
    starts = activity_starts(service.table, item, analysis.policy.activities)
    passed = {each.decision.id: _passed_by(each, build) for each in lasting}
    return Inventory(build, statuses, Provenance(now, project, as_of, *origin, item.audit_hash, starts), passed)


def _before_brought(decision: Decision, brought: dict[str, datetime]) -> Decision:
    """An approval does not speak for what another project's merge has made of its flows since."""
    later = {key for key, at in brought.items() if at > decision.decided_at}
    if not later or decision.outcome is not Outcome.APPROVED:
        return decision
    cut = (
        each.model_copy(update={"flows": tuple(key for key in each.flows if key not in later)})
        for each in decision.changes
    )
    return decision.model_copy(update={"changes": tuple(cut)})


def _passed_by(record: DecisionRecord, build: StoredBuild) -> list[str]:
    """A renamed copy has no parts."""
    return [each.summary for each in record.covered if each.parts and record.landed[each.identity] <= build.order]


# The page asks many questions of one build.
@lru_cache(maxsize=1)
def _in_baseline(bucket: Bucket, project: str, decisions: str, order: str) -> list[DecisionRecord]:
    return list(DecisionStore(bucket, ProjectItem(project=project, decisions=decisions)).in_baseline_of(order))


def _decisions_on(
    build: StoredBuild, records: list[DecisionRecord], verdict: Verdict, new_keys: dict[str, str]
) -> list[Decision]:
    """Each decision, cut down to the changes that this build has: an abandoned branch leaves no trace."""
    by_id = {record.decision.id: record for record in records}
    changes = {each: _changes_in(build, record, new_keys) for each, record in by_id.items()}
    for judged in verdict.changes:
        if judged.decision:
            recorded = by_id[judged.decision.id].entries_for(judged.change) or [DecidedChange.of(judged.change)]
            changes[judged.decision.id] += [each.model_copy(update={"flows": judged.change.flows}) for each in recorded]
    cut = (by_id[each].decision.model_copy(update={"changes": tuple(own)}) for each, own in changes.items())
    return [each for each in cut if each.changes or each.standing or each.reviewed_activities]


def _taken_back(
    build: StoredBuild,
    records: Iterable[DecisionRecord],
    in_force: list[Decision],
    new_keys: dict[str, str],
    as_of: datetime | None,
) -> set[str]:
    """The flows whose decision was revoked after they came into the baseline, and which have had none since."""
    revoked = [(each.revocation.at, each) for each in records if each.revocation]
    if not revoked:
        return set()
    in_order = sorted(in_force, key=lambda each: each.decided_at)
    last_decided = {flow: each.decided_at for each in in_order for change in each.changes for flow in change.flows}
    still_decided = {change.fingerprint for each in in_force for change in each.changes}
    return {
        flow
        for at, record in revoked
        for change in (_changes_in(build, record, new_keys) if at <= (as_of or at) else ())
        for flow in change.flows
        if change.fingerprint not in still_decided and (flow not in last_decided or last_decided[flow] < at)
    }


def _changes_in(build: StoredBuild, record: DecisionRecord, new_keys: dict[str, str]) -> list[DecidedChange]:
    def is_in_build(identity: str) -> bool:
        landed, spent = record.landed.get(identity), record.spent.get(identity)
        return landed is not None and landed <= build.order and not (spent and spent.order <= build.order)

    changes = [each for each in record.changes if is_in_build(each.identity)]
    # While the baseline is held, the record does not know of the build's renames yet.
    return [*changes, *under_new_names(changes, new_keys)]
