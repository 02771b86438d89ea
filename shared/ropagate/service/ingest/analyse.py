"""The slow part of an ingest: validate, trace, compare and archive. It changes nothing that the table points to."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass

from ropagate.artifacts.evidence.gather import gather_evidence
from ropagate.artifacts.load import is_artifact_name, load_artifacts
from ropagate.digest import digest, hashes_of
from ropagate.errors import UnusableInput
from ropagate.lineage.version import ANALYSER_VERSION
from ropagate.privacy.flows.tracing import trace_marks
from ropagate.privacy.handles.attach import with_handles
from ropagate.privacy.model import Analysis
from ropagate.privacy.policy.bundle import read_bundle
from ropagate.privacy.policy.model import Policy
from ropagate.reports.left_behind import left_behind, with_history
from ropagate.review.build import Build, complete
from ropagate.review.gate import Comparison, compare, first_baseline
from ropagate.review.stored import dump_analysis, dump_build, dump_changes, load_analysis, load_build
from ropagate.service.errors import Expired
from ropagate.service.ingest.uploads import Upload
from ropagate.service.marker import BranchKind
from ropagate.service.ports import Service
from ropagate.service.store import archive
from ropagate.service.store.archive import Findings, LeftBehind, StoredEvidence, pack
from ropagate.service.store.builds import Bases
from ropagate.service.store.items import BuildInputs, StoredBuild


@dataclass(frozen=True, slots=True)
class Examination:
    bases: Bases
    # The base that was really used: the chosen one may have outlived the audit period.
    base: StoredBuild | None
    # Keys in the bucket, by the names of StoredBuild's fields.
    objects: dict[str, str]
    table_count: int

    def holds_for(self, bases: Bases) -> bool:
        """A guessed base may stay a little behind, but not the rules."""
        policies = [[each.inputs.policy for each in either.judges] for either in (self.bases, bases)]
        return self.bases == bases or (bases.is_guess and policies[0] == policies[1])


class Examiner:
    """Holds one upload's files, so that a lost race costs a second comparison only if the base moved."""

    def __init__(self, service: Service, upload: Upload, files: Mapping[str, bytes]) -> None:
        self._service, self._key = service, upload.key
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
            base, comparison = self._compare(bases)
            objects = self._archive(comparison, bases.nearest)
            self._last = Examination(bases, base, objects, len(comparison.analysis.tables))
        return self._last

    def _compare(self, bases: Bases) -> tuple[StoredBuild | None, Comparison]:
        cache = self._service.cache(self._key.project)
        if not bases.base:
            return None, first_baseline(self._build, cache)
        build = self._build
        if self._key.scope is BranchKind.DEFAULT and bases.nearest and bases.nearest != bases.base:
            # While the baseline is held, it lacks the SQL of models that changed since and are not compiled again.
            with suppress(UnusableInput, Expired):
                build = complete(build, self._state_of(bases.nearest))
        for base in filter(None, (bases.base, bases.nearest)):
            with suppress(Expired):
                return base, compare(self._state_of(base), build, cache, also_judged_by=self._other_rules(base, bases))
        raise UnusableInput("This build's base is older than the audit period.", "Upload a newer commit.")

    def _other_rules(self, base: StoredBuild, bases: Bases) -> Policy | None:
        others = {each.inputs.policy: each for each in bases.judges if each.inputs.policy != base.inputs.policy}
        policies: list[Policy] = []
        for each in others.values():
            with suppress(Expired):
                policies.append(self._state_of(each).rules.policy)
        if len(policies) < 2:
            return next(iter(policies), None)
        newest, baseline = policies
        lost = {name: rule for name, rule in baseline.rules.items() if newest.rules.get(name) != rule}
        kept = {f"{name} (as last reviewed)" if name in newest.rules else name: rule for name, rule in lost.items()}
        return newest.model_copy(update={"rules": newest.rules | kept})

    def _state_of(self, build: StoredBuild) -> Build:
        return load_build(archive.fetch(self._service.bucket, build.state))

    def _archive(self, comparison: Comparison, previous: StoredBuild | None) -> dict[str, str]:
        bucket, project = self._service.bucket, self._key.project
        analysis, contents = comparison.analysis, {}
        if self._key.scope is BranchKind.DEFAULT:
            analysis, left = self._as_in_warehouse(comparison, previous)
            contents["left_behind"] = pack(left)
        contents |= {
            "analysis": dump_analysis(analysis),
            "changes": dump_changes(comparison.changes),
            "findings": pack(Findings(findings=comparison.findings)),
            "evidence": pack(StoredEvidence(evidence=self._evidence)),
        }
        objects = {}
        if self._key.scope is BranchKind.DEFAULT:
            stem = f"{archive.states_prefix(project)}{self._folder}state"
            objects["state"] = archive.store(bucket, stem, dump_build(comparison.state))
        folder = archive.builds_prefix(project) + self._folder
        return objects | {name: archive.store(bucket, folder + name, data) for name, data in contents.items()}

    def _as_in_warehouse(self, comparison: Comparison, previous: StoredBuild | None) -> tuple[Analysis, LeftBehind]:
        bucket, build = self._service.bucket, comparison.state
        tracing = trace_marks(build.project, build.rules, self._service.cache(self._key.project))
        analysis = with_handles(comparison.analysis, tracing, self._evidence)
        with suppress(Expired):
            if previous:
                earlier = archive.fetch_document(bucket, previous.left_behind, LeftBehind)
                before = load_analysis(archive.fetch(bucket, previous.analysis))
                tables = left_behind(earlier.tables, before, analysis)
                known = dict(map(earlier.identity, earlier.tables))
                left_by = {table.relation: known.get(table.relation, self._folder) for table in tables}
                return with_history(before, analysis), LeftBehind(tables=tables, left_by=left_by)
        return analysis, LeftBehind(tables=())
