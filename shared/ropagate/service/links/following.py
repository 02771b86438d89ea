"""Analyses a project's newest default-branch build again, as the other projects are now. It asks nobody anything."""

from dataclasses import dataclass

from ropagate.gc_pause import gc_paused
from ropagate.lineage.model import Search
from ropagate.privacy.analyse import Analyser
from ropagate.privacy.flows.tracing import trace_marks
from ropagate.privacy.handles.attach import with_handles
from ropagate.reports.left_behind import with_history
from ropagate.review.stored import dump_analysis, load_analysis, load_build
from ropagate.service.links.brought import brought_flows, note_links
from ropagate.service.links.neighbours import Neighbours, beside, short_outline
from ropagate.service.links.publishing import put_publication, summary_objects
from ropagate.service.links.requests import ask_to_follow
from ropagate.service.marker import BranchKind, BuildKey
from ropagate.service.ports import Key, Row, Service
from ropagate.service.store import archive
from ropagate.service.store.archive import LeftBehind, StoredEvidence
from ropagate.service.store.commit import transact
from ropagate.service.store.items import StoredBuild, default_builds
from ropagate.service.store.publications import publications_in
from ropagate.service.store.transaction import Transaction


@dataclass(frozen=True, slots=True)
class _Outcome:
    # Keys in the bucket, by the names of StoredBuild's fields.
    objects: dict[str, str]
    brought: frozenset[str]


@gc_paused()
def follow_links(service: Service, project: str) -> None:
    """It does only what is still to do, so a request may come late or twice."""
    outcomes: dict[tuple[object, ...], _Outcome] = {}
    transact(service, project, lambda transaction: _follow(transaction, outcomes))
    ask_to_follow(service)


def _follow(transaction: Transaction, outcomes: dict[tuple[object, ...], _Outcome]) -> None:
    """`outcomes` spares a second analysis after a lost race."""
    service, item, build = transaction.service, transaction.item, transaction.item.newest
    if not build:
        return
    publications = publications_in(service.table)
    own = publications.get(item.project) if build.offered else None
    # A build from before projects were linked has published nothing.
    outline = (
        own.outline if own else short_outline(item.project, [load_build(archive.fetch(service.bucket, build.state))])
    )
    neighbours = Neighbours(item.project, outline, publications, service.bucket)
    if own and own.read == neighbours.versions:
        return
    changed = neighbours.changed_since(build)
    if changed or not own:
        inputs = (build.state, build.analysis, *neighbours.links.items())
        outcome = outcomes[inputs] = outcomes.get(inputs) or _analyse(service, build, neighbours)
        if changed:
            note_links(transaction, changed, outcome.brought)
        links = neighbours.as_fields(build) | {"followed": transaction.sequence}
        build = item.newest = build.model_copy(update=outcome.objects | links)
        key = Key(default_builds(item.project), f"{build.order}#{transaction.sequence:012}")
        transaction.put(Row(key, build.model_dump_json()))
    put_publication(transaction, build, neighbours)


def _analyse(service: Service, stored: StoredBuild, neighbours: Neighbours) -> _Outcome:
    bucket, project = service.bucket, neighbours.project
    build = beside(load_build(archive.fetch(bucket, stored.state)), neighbours.summaries)
    search = Search(incremental_code=build.incremental_code)
    tracing = trace_marks(build.project, build.rules, service.cache(project), search=search)
    left = archive.fetch_document(bucket, stored.left_behind, LeftBehind)
    evidence = archive.fetch_document(bucket, stored.evidence, StoredEvidence).evidence
    before = load_analysis(archive.fetch(bucket, stored.analysis))
    analyser = Analyser(tracing)
    after = with_history(before, with_handles(analyser.analysis, tracing, evidence))
    contents, brought = summary_objects(bucket, project, analyser, after, left, stored), frozenset[str]()
    if neighbours.changed_since(stored):
        contents["analysis"], brought = dump_analysis(after), brought_flows(before, after)
    key = BuildKey(project, BranchKind.DEFAULT, stored.ref.build)
    folder = archive.builds_prefix(project) + archive.build_folder(key, service.clock())
    return _Outcome({name: archive.store(bucket, folder + name, data) for name, data in contents.items()}, brought)
