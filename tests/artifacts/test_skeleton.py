import gzip
import json

import pytest

from ropagate.artifacts.load import load_artifacts
from ropagate.artifacts.skeleton import project_from, skeleton_of
from tests.artifacts.recorded import PLANTED, RECORDINGS, as_files, as_v2_preview, recorded
from tests.projects import CORPUS, needs_corpus

WITH_MANIFEST = sorted(path.parent for path in RECORDINGS.glob("*/*/manifest.json.gz"))


def assert_restored(files):
    artifacts = load_artifacts(files)
    assert project_from(skeleton_of(artifacts), files) == artifacts.project


def with_sql_in_every_meta():
    artifacts = recorded("generate")
    manifest = artifacts["manifest.json"]
    for entry in (*manifest["sources"].values(), *manifest["nodes"].values(), *manifest["exposures"].values()):
        for number, holder in enumerate((entry, *entry.get("columns", {}).values())):
            holder["meta"] = {"sql": f"md5(email || 'planted-salt-{number}')"}
            holder["databricks_tags"] = {"token": "planted-token"}
        entry["source_meta"] = {"external_location": "read_csv('planted-token')"}
    return artifacts


@pytest.mark.parametrize("folder", WITH_MANIFEST, ids=lambda folder: f"{folder.parent.name} {folder.name}")
def test_a_skeleton_and_its_manifest_give_the_project_back(folder):
    assert_restored(as_files(recorded(folder.name, folder.parent.name)))


@needs_corpus
@pytest.mark.parametrize("name", sorted(path.name for path in CORPUS.glob("*") if path.is_dir()))
def test_real_projects_come_back_too(name):
    assert_restored({path.name: path.read_bytes() for path in (CORPUS / name).glob("*.json")})


def test_a_preview_of_dbt_v2_comes_back():
    assert_restored(as_files(as_v2_preview(recorded("generate"))))


@pytest.mark.parametrize("odd", [float("nan"), 10**30 + 1, "\ud83d"], ids=ascii)
def test_a_manifest_that_is_packed_renamed_and_not_strict_json_comes_back(odd):
    manifest = recorded("generate")["manifest.json"]
    manifest["nodes"]["model.shop.customers"]["config"]["odd"] = odd
    assert_restored({"prod.json.gz": gzip.compress(json.dumps(manifest).encode("utf-16"))})


def test_a_skeleton_holds_no_sql_and_no_meta():
    files = as_files(with_sql_in_every_meta())
    skeleton = skeleton_of(load_artifacts(files))
    assert b"model.shop.customers" in skeleton
    assert [secret for secret in PLANTED if secret.encode() in skeleton] == []
    assert_restored(files)
