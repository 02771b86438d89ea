"""The slow part of an ingest: validate, trace, compare and archive. It changes nothing that the table points to."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass

from ropagate.artifacts.evidence.gather import gather_evidence
from ropagate.artifacts.load import is_artifact_name, load_artifacts
from ropagate.digest import digest, hashes_of
from ropagate.errors import UnusableInput
from ropagate.lineage.version import ANALYSER_VERSION
from ropagate.privacy.handles.attach import with_handles
from ropagate.privacy.model import Analysis
from ropagate.privacy.policy.bundle import read_bundle
from ropagate.privacy.policy.model import Policy
from ropagate.privacy.projects.link import with_shared_policy
from ropagate.reports.left_behind import left_behind, with_history
from ropagate.review.build import Build, complete
from ropagate.review.gate import Comparison, compare, first_baseline
from ropagate.review.stored import dump_analysis, dump_build, dump_changes, load_analysis, load_build
from ropagate.service.errors import Expired
from ropagate.service.ingest.uploads import Upload
from ropagate.service.links.brought import brought_flows
from ropagate.service.links.neighbours import Neighbours, beside, short_outline
from ropagate.service.links.publishing import summary_objects
from ropagate.service.links.reviewed_rules import with_lost, with_reviewed_rules
from ropagate.service.marker import BranchKind
from ropagate.service.ports import Service
from ropagate.service.store import archive
from ropagate.service.store.archive import Findings, LeftBehind, StoredEvidence, pack
from ropagate.service.store.builds import Bases
from ropagate.service.store.items import BuildInputs, StoredBuild
from ropagate.service.store.publications import publications_in


@dataclass(frozen=True, slots=True)
class Examination:
    bases: Bases
    # The base that was really used: the chosen one may have outlived the audit period.
    base: StoredBuild | None
    # Keys in the bucket, by the names of StoredBuild's fields.
    objects: dict[str, str]
    table_count: int
    neighbours: Neighbours
    # The flows that other projects' merges have brought since the build before.
    brought: frozenset[str]

    def holds_for(self, bases: Bases) -> bool:
        """A guessed base may stay a little behind, but not the rules."""
        policies = [[each.inputs.policy for each in either.judges] for either in (self.bases, bases)]
        return self.bases == bases or (bases.is_guess and policies[0] == policies[1])


class Examiner:
    """Holds one upload's files, so that a lost race costs a second comparison only if the base moved."""

    def __init__(self, service: Service, upload: Upload, files: Mapping[str, bytes]) -> None:
        self._service, self._key = service, upload.key
        self._is_default = upload.key.scope is BranchKind.DEFAULT
        self._folder = archive.build_folder(upload.key, upload.uploaded_at)
        artifacts = load_artifacts({name: data for name, data in files.items() if is_artifact_name(name)})
        self._build = Build(artifacts.project, read_bundle(files))
        self._evidence = gather_evidence(artifacts)
        self._last: Examination | None = None
        policy = self._build.rules.policy
        self.gate = policy.gate
        self.review_days = {name: policy.review_days(name) for name in policy.activities}
        policy_version = digest(policy.model_dump(mode="json", exclude_defaults=True))
        self.inputs = BuildInputs(files=hashes_of(files), policy=policy_version, analyser_version=ANALYSER_VERSION)

    def against(self, bases: Bases) -> Examination:
        if not self._last or not self._last.holds_for(bases):
            self._last = self._examine(bases)
            # Two projects that merge at once could each pass, and make a new use together. A linked one looks again.
            if self._is_default and self._last.neighbours.are_outdated(publications_in(self._service.table)):
                self._last = self._examine(bases)
        return self._last

    def _examine(self, bases: Bases) -> Examination:
        base, comparison, neighbours = self._compare(bases)
        contents = {
            "changes": dump_changes(comparison.changes),
            "findings": pack(Findings(findings=comparison.findings)),
            "evidence": pack(StoredEvidence(evidence=self._evidence)),
        }
        bucket, project = self._service.bucket, self._key.project
        objects, brought = {}, frozenset[str]()
        if self._is_default:
            analysis, left, before = self._as_in_warehouse(comparison, bases.nearest)
            contents["left_behind"] = pack(left)
            previous = bases.nearest if before else None
            contents |= summary_objects(bucket, project, comparison.analyser, analysis, left, previous)
            stem = f"{archive.states_prefix(project)}{self._folder}state"
            objects["state"] = archive.store(bucket, stem, dump_build(comparison.state))
            # What it publishes is its own outline, without the names that only its base has.
            neighbours = neighbours.with_outline(short_outline(project, [comparison.state]))
            if before and neighbours.changed_since(bases.nearest):
                brought = brought_flows(before, analysis, comparison.changes)
            contents["analysis"] = dump_analysis(analysis)
        else:
            contents |= self._of_pull_request(comparison, base, neighbours)
        folder = archive.builds_prefix(project) + self._folder
        objects |= {name: archive.store(bucket, folder + name, data) for name, data in contents.items()}
        return Examination(bases, base, objects, len(comparison.tracing.lineage.relations), neighbours, brought)

    def _of_pull_request(
        self, comparison: Comparison, base: StoredBuild | None, neighbours: Neighbours
    ) -> dict[str, bytes]:
        """Analysing the tables that it leaves alone doubles its cost. The base's are copied, as it may expire."""
        is_current = base and base.inputs.analyser_version == ANALYSER_VERSION and not neighbours.changed_since(base)
        if base and is_current and comparison.part and (rest := self._service.bucket.get(base.analysis)):
            return {"analysis": dump_analysis(comparison.part), "base_analysis": rest}
        return {"analysis": dump_analysis(comparison.analysis)}

    def _compare(self, bases: Bases) -> tuple[StoredBuild | None, Comparison, Neighbours]:
        cache, build = self._service.cache(self._key.project), self._build
        if not bases.base:
            neighbours = self._neighbours([build])
            return None, first_baseline(beside(build, neighbours.summaries), cache), neighbours
        if self._is_default and bases.nearest and bases.nearest.order != bases.base.order:
            # While the baseline is held, it lacks the SQL of models that changed since and are not compiled again.
            with suppress(UnusableInput, Expired):
                build = complete(build, self._state_of(bases.nearest))
        for base in filter(None, (bases.base, bases.nearest)):
            with suppress(Expired):
                state, judges = self._state_of(base), self._judges(base, bases)
                neighbours = self._neighbours([build, state, *judges])
                others = neighbours.summaries if self._is_default else with_reviewed_rules(self._service, neighbours)
                policies = [with_shared_policy(beside(each, others).rules).policy for each in judges]
                comparison = compare(state, beside(build, others), cache, also_judged_by=_together(policies))
                return base, comparison, neighbours
        raise UnusableInput("This build's base is older than the audit period.", "Upload a newer commit.")

    def _neighbours(self, builds: list[Build]) -> Neighbours:
        service, project = self._service, self._key.project
        publications = publications_in(service.table)
        return Neighbours(project, short_outline(project, builds), publications, service.bucket, not self._is_default)

    def _judges(self, base: StoredBuild, bases: Bases) -> list[Build]:
        others = {each.inputs.policy: each for each in bases.judges if each.inputs.policy != base.inputs.policy}
        builds: list[Build] = []
        for each in others.values():
            with suppress(Expired):
                builds.append(self._state_of(each))
        return builds

    def _state_of(self, build: StoredBuild) -> Build:
        return load_build(archive.fetch(self._service.bucket, build.state))

    def _as_in_warehouse(
        self, comparison: Comparison, previous: StoredBuild | None
    ) -> tuple[Analysis, LeftBehind, Analysis | None]:
        """Also gives the analysis of the build before."""
        bucket = self._service.bucket
        analysis = with_handles(comparison.analysis, comparison.tracing, self._evidence)
        with suppress(Expired):
            if previous:
                earlier = archive.fetch_document(bucket, previous.left_behind, LeftBehind)
                before = load_analysis(archive.fetch(bucket, previous.analysis))
                tables = left_behind(earlier.tables, before, analysis)
                known = dict(map(earlier.identity, earlier.tables))
                left_by = {table.relation: known.get(table.relation, self._folder) for table in tables}
                return with_history(before, analysis), LeftBehind(tables=tables, left_by=left_by), before
        return analysis, LeftBehind(tables=()), None


def _together(policies: list[Policy]) -> Policy | None:
    if len(policies) < 2:
        return next(iter(policies), None)
    newest, baseline = policies
    return newest.model_copy(update={"rules": with_lost(newest.rules, baseline.rules)})
