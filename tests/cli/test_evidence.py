import json
from dataclasses import replace

import pytest

from ropagate.artifacts.evidence.gather import gather_evidence
from ropagate.artifacts.load import load_artifacts
from ropagate.cli.files.target import read_artifact_files
from ropagate.reports.evidence.data import evidence_json
from ropagate.reports.evidence.text import evidence_text
from tests.artifacts.recorded import PLANTED, evidence_of, recorded, write
from tests.projects import ropagate


@pytest.fixture
def target(tmp_path):
    artifacts = recorded("freshness") | recorded("generate") | {"first.json": recorded("build")["run_results.json"]}
    return write(artifacts, tmp_path / "target")


def report(target):
    result = ropagate("evidence", target, "--format", "json")
    assert result.exit_code == 0, result.stderr
    return json.loads(result.stdout)


def test_a_partial_run_shows_which_personal_data_was_built(target):
    found = report(target)
    built, not_built = (set(found["personal_data"][group]) for group in ("built", "not_built"))
    assert {"model.shop.customers", "model.shop.contacts", "snapshot.shop.customer_history"} <= built
    assert "model.shop.orders" not in built
    assert not_built == {"model.shop.fragile", "model.shop.after_fragile"}
    assert found["nodes"]["model.shop.fragile"]["state"] == "errored"
    assert found["nodes"]["model.shop.fragile"]["personal_data"] == ["email"]


def test_the_text_says_what_needs_a_look(target):
    text = ropagate("evidence", target).stdout
    assert "model fragile: errored" in text
    assert "raw.missing: not_checked" in text
    assert "mailer: failed or skipped: after_fragile, fragile; stale: raw.customers" in text
    assert "wall clock" in text
    assert "sum of node times" in text


def test_a_manifest_with_nothing_compiled_still_gives_evidence(tmp_path):
    assert report(write(recorded("seed"), tmp_path))["nodes"]["seed.shop.countries"]["state"] == "built"


@pytest.mark.parametrize("output_format", ["text", "json"])
@pytest.mark.parametrize("command", ["validate", "evidence"])
def test_no_planted_secret_is_shown(target, command, output_format):
    stored = "".join(path.read_text() for path in target.iterdir())
    result = ropagate(command, target, "--format", output_format)
    assert result.exit_code == 0
    assert all(secret in stored for secret in PLANTED)
    assert "planted" not in result.output


def test_only_unapproved_relations_that_were_really_built_are_flagged():
    unapproved = ["model.shop.contacts", "model.shop.after_fragile", "exposure.shop.mailer"]
    flagged = {
        command: evidence_json(evidence_of(recorded(command)), None, unapproved)["built_without_approval"]
        for command in ("build", "compile", "empty")
    }
    assert flagged == {"build": ["model.shop.contacts"], "compile": [], "empty": []}


def test_without_an_analysis_personal_data_is_unknown_not_absent():
    found = evidence_json(evidence_of(recorded("build")), None)
    assert found["personal_data"] is None
    assert found["nodes"]["model.shop.customers"]["personal_data"] is None


def test_a_stale_source_is_not_lost_among_many_unchecked_ones(target):
    evidence = gather_evidence(load_artifacts(read_artifact_files(target)))
    many = {f"source.shop.a.t{number}": evidence.sources["source.shop.raw.missing"] for number in range(50)}
    text = evidence_text(replace(evidence, sources=many | dict(evidence.sources)), None)
    assert "raw.customers: stale" in text
    assert text.count(": not_checked") == 1
