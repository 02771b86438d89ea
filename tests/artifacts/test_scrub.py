import json
from dataclasses import replace

import pytest

from ropagate.artifacts.evidence.gather import gather_evidence
from ropagate.artifacts.load import load_artifacts
from ropagate.artifacts.scrub import scrub_artifacts
from ropagate.cli.files.target import read_artifact_files
from ropagate.errors import UnusableInput
from tests.artifacts.recorded import PLANTED, RECORDINGS, as_files, recorded

WITH_MANIFEST = sorted(path.parent for path in RECORDINGS.glob("*/*/manifest.json.gz"))


def without_file_identity(files):
    artifacts = load_artifacts({name.removesuffix(".gz"): data for name, data in files.items()})
    evidence = gather_evidence(artifacts)
    return artifacts.project, replace(evidence, artifacts=[replace(each, sha256="") for each in evidence.artifacts])


def test_scrubbing_changes_neither_outcome_nor_project_nor_evidence():
    for folder in WITH_MANIFEST:
        files = read_artifact_files(folder)
        assert without_file_identity(scrub_artifacts(files)) == without_file_identity(files), folder


def test_environment_variables_command_line_and_warehouse_text_are_removed():
    artifacts = recorded("generate") | recorded("freshness") | recorded("build")
    artifacts["catalog.json"]["errors"] = ["planted-error"]
    artifacts["sources.json"]["results"].append({"unique_id": "x", "status": "runtime error", "error": "planted-error"})
    artifacts["run_results.json"]["results"][0]["adapter_response"] = {"_message": "planted-error"}
    # The row also stands in the project's own SQL, which stays.
    before = json.dumps(artifacts).replace("'planted-row-value@example.com' as", "'x' as")
    after = b"".join(scrub_artifacts(as_files(json.loads(before))).values()).decode()
    secrets = [*PLANTED, "planted-error", "invocation_command"]
    assert [secret for secret in secrets if secret in before] == secrets
    assert [secret for secret in secrets if secret in after] == ["planted-salt"]


def test_only_artifacts_are_sent_and_as_plain_json():
    files = read_artifact_files(RECORDINGS / "1.12" / "build") | {"keys.json": b'{"a": 1}', "graph.gpickle": b"x"}
    scrubbed = scrub_artifacts(files)
    assert sorted(scrubbed) == ["manifest.json", "run_results.json"]
    assert json.loads(scrubbed["run_results.json"])["args"]["which"] == "build"


@pytest.mark.parametrize("data", [b'{"metadata": {"env"', b'{"env": "secret"}'])
def test_what_cannot_be_scrubbed_is_not_sent(data):
    with pytest.raises(UnusableInput, match=r"manifest\.json"):
        scrub_artifacts({"manifest.json": data})
