"""Builds as the API shows them. A verdict is worked out when it is read, so it follows every later decision."""

from contextlib import suppress
from typing import Any

from ropagate.reports.evidence.data import evidence_json
from ropagate.reports.inventory import blind_spot_lines
from ropagate.review.verdict import Verdict
from ropagate.service.errors import Expired, NotFound
from ropagate.service.marker import BranchKind, BuildKey, is_build_name, is_name
from ropagate.service.ports import Row, Service
from ropagate.service.queries.judgement import judgement_of
from ropagate.service.queries.projects import find_project
from ropagate.service.schemas.builds import BuildStatus, BuildSummary, BuildView
from ropagate.service.schemas.common import Page, Problem
from ropagate.service.schemas.judgement import Override
from ropagate.service.store.archive import (
    Findings,
    StoredEvidence,
    fetch_changes,
    fetch_document,
    fetch_state,
    fetch_whole_analysis,
)
from ropagate.service.store.decisions import DecisionStore
from ropagate.service.store.items import BuildItem, Lease, ProjectItem, StoredBuild
from ropagate.service.store.paging import Paging, page_of_rows
from ropagate.service.store.project_state import is_among

_NOT_ARCHIVED = Problem(code="expired", message="Its changes are no longer archived.", remedy="Upload it again.")


def show_build(service: Service, project: str, build_id: str, scope: BranchKind | None) -> BuildView:
    build = _find_build(service, project, build_id, scope)
    if isinstance(build, Lease):
        return BuildView(**dict(build.ref), project=project, status=BuildStatus.PROCESSING)
    return _view(service, build)


def _view(service: Service, build: BuildItem) -> BuildView:
    if not (stored := build.stored):
        return BuildView(**dict(_unusable(build)))
    item = find_project(service, build.project)
    project = _Project(service, item)
    verdict = project.verdict(stored)
    return BuildView(
        **dict(project.summary(build, verdict)),
        **dict(judgement_of(service, project.state, project.decisions, verdict.changes, in_review=False)),
        base=build.base,
        is_baseline=item.baseline is not None and item.baseline.order == stored.order,
        warn_only=project.warns_only(build),
        overrides=project.overrides(verdict),
        review_ids=list(dict.fromkeys(project.reviews(build, verdict) + build.review_ids)),
        findings=list(fetch_document(service.bucket, stored.findings, Findings).findings),
        files=stored.inputs.files,
        analyser_version=stored.inputs.analyser_version,
    )


def show_baseline(service: Service, project: str) -> BuildView:
    baseline = find_project(service, project).baseline
    if not baseline:
        raise NotFound("This project has no baseline yet.", "Upload a usable build of its default branch.")
    build = BuildItem.at(service.table, BuildItem.key(BuildKey(project, BranchKind.DEFAULT, baseline.ref.build)))
    if not build or build.stored != baseline:
        # A later upload has taken its id.
        build = BuildItem(
            project=project, ref=baseline.ref, upload="", received_at=baseline.received_at, stored=baseline
        )
    return _view(service, build)


def list_builds(service: Service, project: str, scope: BranchKind | None, paging: Paging) -> Page[BuildSummary]:
    found = _Project(service, find_project(service, project))

    def show(row: Row) -> BuildSummary:
        build = BuildItem.of(row)
        if not (stored := build.stored):
            return _unusable(build)
        with suppress(Expired):
            return found.summary(build, found.verdict(stored) if build.needs_decisions else Verdict(()))
        return BuildSummary(**dict(build.ref), project=project, status=BuildStatus.FAILED, error=_NOT_ARCHIVED)

    listings = [BuildItem.listing(project, each) for each in ([scope] if scope else BranchKind)]
    return page_of_rows(service.table, listings, paging, show, descending=True, index=True)


def show_evidence(service: Service, project: str, build_id: str, scope: BranchKind | None) -> dict[str, Any]:
    build = _find_build(service, project, build_id, scope)
    if isinstance(build, Lease) or not (stored := build.stored):
        raise NotFound("This build has no evidence, as it was not ingested.", "See the build for its status.")
    verdict = _Project(service, find_project(service, project)).verdict(stored)
    unapproved = _unapproved_when_built(stored, verdict) if build.ref.scope is BranchKind.DEFAULT else {}
    evidence = fetch_document(service.bucket, stored.evidence, StoredEvidence).evidence
    analysis = fetch_whole_analysis(service.bucket, stored)
    report = evidence_json(evidence, analysis, unapproved)
    report |= {"blind_spots": list(blind_spot_lines(analysis)), "categories": list(analysis.categories.values())}
    revision = build.ref.commit.revision or report["revision"]
    return report | {"revision": revision, "build": build.ref, "approval": unapproved}


def _unapproved_when_built(build: StoredBuild, verdict: Verdict) -> dict[str, str]:
    """By node: whether its changes are rejected, pending, or were approved only after the build."""
    late = [each.change for each in verdict.changes if each.decision and each.decision.decided_at > build.received_at]
    worst_last = (
        ("approved_later", late),
        ("pending", verdict.pending),
        ("rejected", [*verdict.rejected, *verdict.forbidden]),
    )
    return {change.node: standing for standing, changes in worst_last for change in changes if change.node}


def _find_build(service: Service, project: str, build_id: str, scope: BranchKind | None) -> BuildItem | Lease:
    for each in ([scope] if scope else BranchKind) if is_name(project) and is_build_name(build_id) else ():
        key = BuildKey(project, each, build_id)
        # The lease first: its build is written in the transaction that deletes it.
        lease, build = Lease.at(service.table, Lease.key(key)), BuildItem.at(service.table, BuildItem.key(key))
        if lease and (not build or build.is_failed or build.upload != lease.upload):
            return lease
        if build:
            return build
    raise NotFound("The service has not seen this build.", "Check the project and the id, or wait for the ingest.")


def _unusable(build: BuildItem) -> BuildSummary:
    status = BuildStatus.FAILED if build.is_failed else BuildStatus.REJECTED
    return BuildSummary(**dict(build.ref), project=build.project, status=status, error=build.error)


class _Project:
    """What a project's verdicts depend on, read once for all the builds of a request."""

    def __init__(self, service: Service, item: ProjectItem) -> None:
        self._service, self._item, self._now = service, item, service.clock()
        self.state = fetch_state(service.bucket, item)
        self.decisions = DecisionStore(service.bucket, item)

    def verdict(self, build: StoredBuild) -> Verdict:
        return self.decisions.judge(fetch_changes(self._service.bucket, build.changes), build.sequence, self._now)

    def summary(self, build: BuildItem, verdict: Verdict) -> BuildSummary:
        review_id = next(iter(self.reviews(build, verdict)), None)
        return BuildSummary(
            **dict(build.ref),
            project=build.project,
            status=self._status(build, verdict),
            review_id=review_id,
            review_url=self._service.review_url(review_id),
            change_count=build.change_count or len(verdict.changes),
        )

    def warns_only(self, build: BuildItem) -> bool:
        return build.warn_only and self._item.warns_only

    def _status(self, build: BuildItem, verdict: Verdict) -> BuildStatus:
        if verdict.passes or self.warns_only(build) or self.overrides(verdict):
            return BuildStatus.PASSED
        if verdict.forbidden:
            return BuildStatus.FORBIDDEN
        return BuildStatus.CHANGES_REJECTED if verdict.rejected else BuildStatus.REVIEW_REQUIRED

    def overrides(self, verdict: Verdict) -> list[Override]:
        """Those that let the build pass. They must cover all that is pending, and never lift a rejection or a rule."""
        pending = verdict.pending
        active = [(each.override, set(each.identities)) for each in self.state.overrides_at(self._now)]
        is_covered = all(any(is_among(change, names) for _, names in active) for change in pending)
        if not is_covered or verdict.rejected or verdict.forbidden:
            return []
        return [override for override, names in active if any(is_among(change, names) for change in pending)]

    def reviews(self, build: BuildItem, verdict: Verdict) -> list[str]:
        """The most pressing first: those that ask about its changes, then those that rejected or approved some."""
        pending = {name for change in verdict.pending for name in (change.identity, change.fingerprint)}
        asking = [each for each, review in self.state.open.items() if not pending.isdisjoint(review.undecided)]
        own = [each for each in build.review_ids if each in asking]
        decided = sorted(verdict.changes, key=lambda each: not each.is_rejected)
        deciding = [self.decisions.record_of(each.decision).review_id for each in decided if each.decision]
        return list(
            dict.fromkeys([*(own or asking or (build.review_ids if pending or verdict.forbidden else ())), *deciding])
        )
