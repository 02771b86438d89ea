"""Builds as the API shows them. A verdict is worked out when it is read, so it follows every later decision."""

from contextlib import suppress
from datetime import datetime
from typing import Any

from ropagate.reports.evidence.data import evidence_json
from ropagate.reports.inventory import blind_spot_lines
from ropagate.review.decisions import Verdict
from ropagate.service.errors import Expired, NotFound
from ropagate.service.marker import BranchKind, BuildKey, is_build_name, is_name
from ropagate.service.ports import Row, Service
from ropagate.service.queries.projects import find_project
from ropagate.service.queries.reviews import judgement_of
from ropagate.service.schemas import BuildStatus, BuildSummary, BuildView, Override, Page, Problem
from ropagate.service.store.archive import (
    Findings,
    StoredEvidence,
    fetch_book,
    fetch_changes,
    fetch_document,
    fetch_whole_analysis,
)
from ropagate.service.store.items import BuildItem, Lease, StoredBuild
from ropagate.service.store.paging import Paging, page_of_rows
from ropagate.service.store.project_state import ProjectState, fingerprints_of

_NOT_ARCHIVED = Problem(code="expired", message="Its changes are no longer archived.", remedy="Upload it again.")


def show_build(service: Service, project: str, build_id: str, scope: BranchKind | None) -> BuildView:
    build = _find_build(service, project, build_id, scope)
    if isinstance(build, Lease):
        return BuildView(**dict(build.ref), project=project, status=BuildStatus.PROCESSING)
    return _view(service, build)


def _view(service: Service, build: BuildItem) -> BuildView:
    if not (snapshot := build.snapshot):
        return BuildView(**dict(_unusable(build)))
    head, now = find_project(service, build.project), service.clock()
    book = fetch_book(service.bucket, head)
    verdict = book.judge(fetch_changes(service.bucket, snapshot.changes), snapshot.sequence, now)
    return BuildView(
        **dict(_summary(service, book, build, verdict)),
        **dict(judgement_of(verdict)),
        base=build.base,
        is_baseline=head.baseline is not None and head.baseline.order == snapshot.order,
        warn_only=build.warn_only,
        overrides=_overrides(book, verdict, now),
        review_ids=list(dict.fromkeys(_reviews(book, build, verdict) + build.review_ids)),
        findings=list(fetch_document(service.bucket, snapshot.findings, Findings).findings),
        files=snapshot.stamp.files,
        analyser_version=snapshot.stamp.analyser_version,
    )


def show_baseline(service: Service, project: str) -> BuildView:
    baseline = find_project(service, project).baseline
    if not baseline:
        raise NotFound("This project has no baseline yet.", "Upload a usable build of its default branch.")
    build = BuildItem.at(service.table, BuildItem.key(BuildKey(project, BranchKind.DEFAULT, baseline.ref.build)))
    if not build or build.snapshot != baseline:
        # A later upload has taken its id.
        build = BuildItem(
            project=project, ref=baseline.ref, upload="", received_at=baseline.received_at, snapshot=baseline
        )
    return _view(service, build)


def list_builds(service: Service, project: str, scope: BranchKind | None, paging: Paging) -> Page[BuildSummary]:
    book, now = fetch_book(service.bucket, find_project(service, project)), service.clock()

    def show(row: Row) -> BuildSummary:
        build = BuildItem.of(row)
        if not (snapshot := build.snapshot):
            return _unusable(build)
        with suppress(Expired):
            changes = fetch_changes(service.bucket, snapshot.changes) if build.needs_decisions else ()
            return _summary(service, book, build, book.judge(changes, snapshot.sequence, now))
        return BuildSummary(**dict(build.ref), project=project, status=BuildStatus.FAILED, error=_NOT_ARCHIVED)

    listings = [BuildItem.listing(project, each) for each in ([scope] if scope else BranchKind)]
    return page_of_rows(service.table, listings, paging, show, descending=True, index=True)


def show_evidence(service: Service, project: str, build_id: str, scope: BranchKind | None) -> dict[str, Any]:
    build = _find_build(service, project, build_id, scope)
    if isinstance(build, Lease) or not (snapshot := build.snapshot):
        raise NotFound("This build has no evidence, as it was not ingested.", "See the build for its status.")
    book = fetch_book(service.bucket, find_project(service, project))
    verdict = book.judge(fetch_changes(service.bucket, snapshot.changes), snapshot.sequence, service.clock())
    unapproved = _unapproved_when_built(snapshot, verdict) if build.ref.scope is BranchKind.DEFAULT else {}
    evidence = fetch_document(service.bucket, snapshot.evidence, StoredEvidence).evidence
    analysis = fetch_whole_analysis(service.bucket, snapshot)
    report = evidence_json(evidence, analysis, unapproved)
    report |= {"blind_spots": list(blind_spot_lines(analysis)), "categories": list(analysis.categories.values())}
    revision = build.ref.commit.revision or report["revision"]
    return report | {"revision": revision, "build": build.ref, "approval": unapproved}


def _unapproved_when_built(build: StoredBuild, verdict: Verdict) -> dict[str, str]:
    """By node: whether its changes are rejected, pending, or were approved only after the build."""
    late = [each.change for each in verdict.changes if each.decision and each.decision.decided_at > build.received_at]
    worst_last = (("approved_later", late), ("pending", verdict.pending), ("rejected", verdict.rejected))
    return {change.node: standing for standing, changes in worst_last for change in changes if change.node}


def _find_build(service: Service, project: str, build_id: str, scope: BranchKind | None) -> BuildItem | Lease:
    for each in ([scope] if scope else BranchKind) if is_name(project) and is_build_name(build_id) else ():
        key = BuildKey(project, each, build_id)
        # The claim first: its build is written in the transaction that deletes it.
        claim, build = Lease.at(service.table, Lease.key(key)), BuildItem.at(service.table, BuildItem.key(key))
        if claim and (not build or build.is_failed or build.upload != claim.upload):
            return claim
        if build:
            return build
    raise NotFound("The service has not seen this build.", "Check the project and the id, or wait for the ingest.")


def _unusable(build: BuildItem) -> BuildSummary:
    status = BuildStatus.FAILED if build.is_failed else BuildStatus.REJECTED
    return BuildSummary(**dict(build.ref), project=build.project, status=status, error=build.error)


def _summary(service: Service, book: ProjectState, build: BuildItem, verdict: Verdict) -> BuildSummary:
    review_id = next(iter(_reviews(book, build, verdict)), None)
    return BuildSummary(
        **dict(build.ref),
        project=build.project,
        status=_status(book, build, verdict, service.clock()),
        review_id=review_id,
        review_url=service.review_url(review_id),
        change_count=build.change_count or len(verdict.changes),
    )


def _status(book: ProjectState, build: BuildItem, verdict: Verdict, now: datetime) -> BuildStatus:
    if verdict.passes or build.warn_only or _overrides(book, verdict, now):
        return BuildStatus.PASSED
    return BuildStatus.CHANGES_REJECTED if verdict.rejected else BuildStatus.REVIEW_REQUIRED


def _overrides(book: ProjectState, verdict: Verdict, now: datetime) -> list[Override]:
    """Those that let the build pass. They must cover all that is pending, and never cover a rejection."""
    pending = set(fingerprints_of(verdict.pending))
    passes = [each for each in book.passes_at(now) if not pending.isdisjoint(each.fingerprints)]
    uncovered = pending.difference(*(each.fingerprints for each in passes))
    return [] if uncovered or verdict.rejected else [each.override for each in passes]


def _reviews(book: ProjectState, build: BuildItem, verdict: Verdict) -> list[str]:
    """The most pressing first: those that ask about its changes, then those that rejected or approved some."""
    pending, rulings = set(fingerprints_of(verdict.pending)), book.rulings_by_id()
    asking = [each for each, review in book.open.items() if not pending.isdisjoint(review.undecided)]
    own = [each for each in build.review_ids if each in asking]
    decided = sorted((each for each in verdict.changes if each.decision), key=lambda each: not each.is_rejected)
    deciding = [rulings[each.decision.id].review_id for each in decided if each.decision]
    return list(dict.fromkeys([*(own or asking or (build.review_ids if pending else ())), *deciding]))
