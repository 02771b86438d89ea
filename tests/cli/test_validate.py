import gzip
import json
import subprocess
import sys

import pytest

from tests.artifacts.recorded import as_v2_preview, recorded, write
from tests.projects import ropagate


def outcomes(result):
    return {artifact["name"]: artifact["outcome"] for artifact in json.loads(result.stdout)["artifacts"]}


def test_each_artifact_is_reported_and_one_rejection_fails_the_command(tmp_path):
    artifacts = recorded("generate")
    artifacts["run_results.json"]["novelty"] = 1
    write(artifacts, tmp_path).joinpath("catalog.json").write_text("<html>")
    result = ropagate("validate", tmp_path, "--format", "json")
    assert result.exit_code == 2
    assert outcomes(result) == {"catalog.json": "rejected", "manifest.json": "valid", "run_results.json": "drifted"}
    assert "catalog.json is an HTML" in result.stderr


def test_drift_is_accepted_and_shown(tmp_path):
    result = ropagate("validate", write(as_v2_preview(recorded("build")), tmp_path))
    assert result.exit_code == 0
    assert "manifest.json: drifted (manifest v20, dbt 2.0.0-preview.7)" in result.stdout
    assert "results.*.compiled: missing" in result.stdout


def test_a_folder_needs_no_manifest(tmp_path):
    result = ropagate("validate", write(recorded("generate-no-compile"), tmp_path), "--format", "json")
    assert (result.exit_code, outcomes(result)) == (0, {"catalog.json": "valid"})


def test_a_file_named_manifest_promises_one(tmp_path):
    result = ropagate("validate", write({"manifest.json": recorded("generate")["catalog.json"]}, tmp_path))
    assert result.exit_code == 2
    assert "manifest.json declares catalog" in result.stderr


def test_a_single_file_is_judged_alone_whatever_its_name(tmp_path):
    write(recorded("build") | {"saved.txt": recorded("run")["run_results.json"], "other.json": {}}, tmp_path)
    assert outcomes(ropagate("validate", tmp_path / "saved.txt", "--format", "json")) == {"saved.txt": "valid"}
    assert ropagate("validate", tmp_path / "other.json").exit_code == 2


def test_a_folder_of_other_json_does_not_pass(tmp_path):
    result = ropagate("validate", write({"other.json": {}}, tmp_path))
    assert result.exit_code == 2
    assert "declares itself a dbt artifact" in result.stderr


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the cap")
def test_running_out_of_memory_is_a_refusal_not_a_crash(tmp_path):
    (tmp_path / "manifest.json.gz").write_bytes(gzip.compress(b"[" + b"{}," * 5_000_000 + b"1]"))
    capped = ["sh", "-c", 'ulimit -v 300000 && exec "$@"', "sh", sys.executable, "-m", "ropagate"]
    done = subprocess.run([*capped, "validate", tmp_path], capture_output=True, text=True)
    assert done.returncode == 2
    assert "not enough memory to read manifest.json.gz" in done.stderr


@pytest.mark.parametrize("named", ["target", "ropagate.yml"])
@pytest.mark.parametrize(
    ("policy", "said"), [("gate: {mode: warn}", ""), ("gate: {mod: warn}", "mode"), ("imports: [gone.csv]", "gone.csv")]
)
def test_the_policy_is_checked_with_the_artifacts_or_alone(tmp_path, named, policy, said):
    write(recorded("generate"), tmp_path / "target")
    (tmp_path / "ropagate.yml").write_text(policy)
    result = ropagate("validate", tmp_path / named, "--format", "json")
    report, outcome = json.loads(result.stdout), "rejected" if said else "valid"
    assert (result.exit_code, report["outcome"], report["policy"]["outcome"]) == (2 if said else 0, outcome, outcome)
    assert said in result.stderr


def test_a_selector_that_finds_nothing_is_a_warning(tmp_path):
    (write(recorded("generate"), tmp_path) / "ropagate.yml").write_text("activities: {mail: {select: ['tag:absent']}}")
    result = ropagate("validate", tmp_path)
    assert (result.exit_code, "ropagate.yml: valid (policy)\n  Warning: " in result.stdout) == (0, True)
    assert "tag:absent" in result.stdout


def test_a_manifest_from_before_dbt_1_is_called_too_old(tmp_path):
    manifest = {"metadata": {"dbt_schema_version": "https://schemas.getdbt.com/dbt/manifest/v3.json"}}
    assert "manifest.json is too old" in ropagate("trace", write({"manifest.json": manifest}, tmp_path)).stderr
