import json
import random

import jsonschema
import pytest

from ropagate.artifacts import limits
from ropagate.artifacts.documents import read_documents
from ropagate.artifacts.evidence.model import Drift, Outcome
from ropagate.artifacts.load import load_artifacts, validate_artifacts
from ropagate.artifacts.validation.validate import SCHEMAS, VERSIONS, declared_schema
from ropagate.cli.files.target import read_artifact_files
from ropagate.errors import UnusableInput
from tests.artifacts.recorded import RECORDINGS, RELEASES, as_files, as_v2_preview, evidence_of, recorded
from tests.projects import CORPUS, needs_corpus

MODEL = "model.shop.customers"
SOURCE = "source.shop.raw.customers"
MISSING = object()


def edited(path, value, artifact="manifest.json"):
    artifacts = recorded("generate")
    change(artifacts[artifact], path, value)
    return artifacts


def change(holder, path, value):
    for key in path[:-1]:
        holder = holder[key]
    if value is MISSING:
        del holder[path[-1]]
    else:
        holder[path[-1]] = value


def every_recording():
    return [read_artifact_files(folder) for folder in sorted(RECORDINGS.glob("*/*"))]


def test_real_output_of_every_supported_version_is_valid():
    records = [record for files in every_recording() for record in validate_artifacts(files)]
    assert [record for record in records if record.outcome is not Outcome.VALID] == []
    supported = {(kind, version) for kind, versions in VERSIONS.items() for version in versions}
    assert {(record.kind, record.schema_version) for record in records} == supported


@needs_corpus
def test_every_set_of_the_corpus_is_accepted():
    projects = [load_artifacts(read_artifact_files(path.parent)).project for path in CORPUS.glob("*/manifest.json")]
    assert projects
    assert all(project.name and project.nodes for project in projects)


def test_the_two_validators_agree_on_every_fixture():
    """`jsonschema` takes the whole schema, so this also shows that going piece by piece changes no answer."""
    odd = [as_v2_preview(recorded("build") | {"sources.json": recorded("freshness")["sources.json"]})]
    odd += [edited(("nodes", MODEL, "fqn"), 7), edited(("extra",), 1), edited(("nodes", MODEL, "resource_type"), "x")]
    answers = set()
    for files in [*every_recording(), *map(as_files, odd)]:
        for document in read_documents(files):
            version = min(document.version, 12)
            whole = json.loads((SCHEMAS / f"{document.kind}-v{version}.json").read_text())
            is_valid = not any(declared_schema(document.kind, version).failures(document.content))
            assert jsonschema.Draft202012Validator(whole).is_valid(document.content) == is_valid
            answers.add(is_valid)
    assert answers == {True, False}


def test_an_artifact_is_held_to_the_version_that_it_declares():
    manifest = recorded("build", "1.7")["manifest.json"]
    manifest["metadata"]["dbt_schema_version"] = "https://schemas.getdbt.com/dbt/manifest/v4.json"
    (record,) = validate_artifacts(as_files({"manifest.json": manifest}))
    assert Drift("sources.*.root_path", "missing") in record.drift


@pytest.mark.parametrize(
    ("path", "value", "drift"),
    [
        (("nodes", MODEL, "novelty"), "secret", Drift("nodes.*.novelty", "added key")),
        (("nodes", MODEL, "access"), "secret", Drift("nodes.*.access", "new value")),
        (("nodes", MODEL, "refs"), "secret", Drift("nodes.*.refs", "other type")),
        (("nodes", MODEL, "path"), MISSING, Drift("nodes.*.path", "missing")),
        (("sources", SOURCE, "columns", "id", "meta"), None, Drift("sources.*.columns.*.meta", "null")),
        (("parent_map", MODEL), "secret", Drift("parent_map.*", "other type")),
        (("nodes", "cube.shop.x"), {"resource_type": "cube"}, Drift("nodes.*.resource_type", "new value")),
    ],
)
def test_a_difference_that_hides_nothing_is_recorded_as_drift(path, value, drift):
    manifest = load_artifacts(as_files(edited(path, value))).manifest
    assert manifest.outcome is Outcome.DRIFTED
    assert drift in manifest.drift
    assert "secret" not in repr(manifest)


@pytest.mark.parametrize(
    ("path", "value", "fault"),
    [
        (("nodes",), MISSING, "nodes is missing"),
        (("sources",), None, "sources should be an object but is null"),
        (("exposures",), [], "exposures should be an object but is a list"),
        (("nodes", MODEL), "secret", f"{MODEL}: it should be an object but is text"),
        (("nodes", MODEL, "columns"), MISSING, f"{MODEL}: columns is missing"),
        (("nodes", MODEL, "depends_on", "nodes"), MISSING, f"{MODEL}: depends_on.nodes is missing"),
        (("nodes", MODEL, "compiled_code"), ["secret"], f"{MODEL}: compiled_code should be text but is a list"),
        (("nodes", MODEL, "config", "grants"), "secret", f"{MODEL}: config.grants should be an object"),
        (("nodes", MODEL, "resource_type"), MISSING, f"{MODEL}: resource_type is missing"),
        (("nodes", MODEL, "resource_type"), "secret", f"{MODEL}: resource_type should be model"),
        (("sources", SOURCE, "columns"), MISSING, f"{SOURCE}: columns is missing"),
        (("sources", SOURCE, "columns", "email", "meta"), "secret", f"{SOURCE}: columns.email.meta should be"),
        (("exposures", "exposure.shop.mailer", "depends_on"), None, "exposure.shop.mailer: depends_on should be"),
        (("nodes", MODEL, "depends_on", "nodes"), ["model.shop.contacts"], "in a cycle: model.shop."),
        (("metadata", "dbt_schema_version"), "https://schemas.getdbt.com/dbt/manifest/v13.json", "v13.*Upgrade"),
        (("metadata", "dbt_schema_version"), "https://schemas.getdbt.com/dbt/manifest/v3.json", "v3.*dbt 1.0"),
        (("metadata", "dbt_schema_version"), "secret", "names no known schema version"),
    ],
)
def test_a_fault_in_what_we_read_is_rejected_by_id_and_field(path, value, fault):
    with pytest.raises(UnusableInput, match=fault) as refusal:
        load_artifacts(as_files(edited(path, value)))
    assert "secret" not in str(refusal.value)


@pytest.mark.parametrize(
    ("artifact", "path", "fault"),
    [
        ("catalog.json", ("nodes", MODEL, "columns"), f"catalog.json .* {MODEL}: columns is missing"),
        ("run_results.json", ("results", 0, "status"), r"run_results.json .* \w+\.shop\.\S+: status is missing"),
    ],
)
def test_the_other_artifacts_are_held_to_the_same_rule(artifact, path, fault):
    with pytest.raises(UnusableInput, match=fault):
        load_artifacts(as_files(edited(path, MISSING, artifact)))


def test_only_the_first_few_faults_are_listed():
    artifacts = recorded("parse")
    for node in artifacts["manifest.json"]["nodes"].values():
        del node["name"]
    (record,) = validate_artifacts(as_files(artifacts))
    assert record.cause.count("name is missing") == 5
    assert record.cause.endswith("and more.")


def test_a_seed_with_a_damaged_checksum_is_refused():
    with pytest.raises(UnusableInput, match="checksum"):
        load_artifacts(as_files(edited(("nodes", "seed.shop.countries", "checksum"), 7)))


def test_too_many_nodes_are_refused():
    with pytest.raises(UnusableInput, match="200,000 nodes"):
        load_artifacts(as_files(edited(("nodes",), dict.fromkeys(range(limits.MAX_NODES + 1)))))


def test_a_v2_preview_is_read_as_v12_and_its_drift_recorded():
    artifacts = load_artifacts(as_files(as_v2_preview(recorded("build"))))
    assert {record.outcome for record in artifacts.records} == {Outcome.DRIFTED}
    assert artifacts.manifest.schema_version == 20
    assert Drift("metadata.dbt_schema_version", "read as v12") in artifacts.manifest.drift


def paths_in(value, path=()):
    for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
        yield (*path, key)
        if isinstance(inner, dict | list):
            yield from paths_in(inner, (*path, key))


def kind_of_field(path):
    """The same for a field of any two seeds, or of any two entries of a list."""
    return tuple(key.partition(".")[0] if isinstance(key, str) else 0 for key in path)


@pytest.mark.parametrize("release", [RELEASES[0], RELEASES[-1]])
def test_any_damaged_field_is_either_read_or_refused(release):
    clean = recorded("generate", release) | recorded("freshness", release) | recorded("build", release)
    chance, outcomes = random.Random(5), set()
    text = json.dumps(clean)
    for path in {kind_of_field(path): path for path in paths_in(clean)}.values():
        artifacts = json.loads(text)
        change(artifacts, path, chance.choice([MISSING, None, 7, "x", [], [7], {}, {"x": [7]}, True]))
        try:
            evidence_of(artifacts)
            outcomes.add("read")
        except UnusableInput:
            outcomes.add("refused")
    assert outcomes == {"read", "refused"}
