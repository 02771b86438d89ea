"""Real dbt output, as `record.py` left it, and ways to vary it."""

import gzip
import json
from pathlib import Path

from ropagate.artifacts.evidence.gather import gather_evidence
from ropagate.artifacts.load import load_artifacts

RECORDINGS = Path(__file__).with_name("recordings")
RELEASES = ["1.0", "1.1", "1.2", "1.3", "1.4", "1.5", "1.6", "1.7", "1.12"]
PLANTED = ("planted-salt", "planted-token", "planted-variable", "planted-row-value")


def recorded(command, release="1.12"):
    """What one command wrote: parsed artifacts by file name."""
    paths = (RECORDINGS / release / command).iterdir()
    return {path.stem: json.loads(gzip.decompress(path.read_bytes())) for path in paths}


def as_files(artifacts):
    return {name: json.dumps(artifact).encode() for name, artifact in artifacts.items()}


def write(artifacts, folder):
    folder.mkdir(parents=True, exist_ok=True)
    for name, data in as_files(artifacts).items():
        (folder / name).write_bytes(data)
    return folder


def project_of(artifacts):
    return load_artifacts(as_files(artifacts)).project


def evidence_of(artifacts):
    return gather_evidence(load_artifacts(as_files(artifacts)))


def result_of(artifacts, unique_id):
    return next(result for result in artifacts["run_results.json"]["results"] if result["unique_id"] == unique_id)


def find_test(nodes, name):
    """A generic test's id ends in a hash."""
    (unique_id,) = (uid for uid in nodes if uid.startswith(f"test.shop.{name}"))
    return nodes[unique_id]


def as_v2_preview(artifacts):
    """Rewrites dbt 1 output with the deviations that previews of dbt v2 are known for."""
    for artifact in artifacts.values():
        metadata = artifact["metadata"]
        metadata["dbt_version"] = "2.0.0-preview.7"
        metadata["dbt_schema_version"] = metadata["dbt_schema_version"].replace("manifest/v12", "manifest/v20")
    for node in artifacts["manifest.json"]["nodes"].values():
        node |= {"classifiers": [], "meta": None, "raw_code": "--placeholder--" if node["raw_code"] else None}
        node["config"] |= {"meta": None, "tags": None, "grants": None}
        del node["created_at"]
    for result in artifacts["run_results.json"]["results"]:
        for key in ("compiled", "compiled_code", "relation_name", "failures", "message"):
            del result[key]
    artifacts["run_results.json"]["results"].append({"unique_id": "model.shop.reachable", "status": "skipped"})
    for result in artifacts.get("sources.json", {}).get("results", ()):
        result["status"] = result["status"].capitalize()
    return artifacts
