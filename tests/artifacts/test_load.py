import gzip
import hashlib
import subprocess
import sys

import pytest

from ropagate.artifacts.load import is_artifact_name, load_artifacts
from ropagate.errors import UnusableInput
from tests.artifacts.recorded import RECORDINGS, as_files, recorded

FILES = as_files(recorded("generate"))
MANIFEST, CATALOG = FILES["manifest.json"], FILES["catalog.json"]
OTHER_MANIFEST = as_files(recorded("parse"))["manifest.json"]


@pytest.mark.parametrize(
    "files",
    [
        {"manifest.json": CATALOG, "catalog.json": MANIFEST},
        {"prod.json": MANIFEST, "columns.json.gz": gzip.compress(CATALOG)},
        {"Manifest.JSON": MANIFEST.decode().encode("utf-16"), "catalog.json": CATALOG},
        {"manifest.json": MANIFEST, "manifest.json.gz": gzip.compress(MANIFEST), "catalog.json": CATALOG},
        FILES | {"last_week.json": OTHER_MANIFEST},
        FILES | {"semantic_manifest.json": b"{}", "build.json": b"{}", "notes.json": b"{", "ropagate.yml": b"x"},
    ],
    ids=["swapped", "unusual names", "utf-16", "a copy", "a spare manifest", "other files"],
)
def test_artifacts_are_known_by_their_declaration(files):
    artifacts = load_artifacts(files)
    assert artifacts.project == load_artifacts(FILES).project
    assert artifacts.manifest.sha256 == hashlib.sha256(MANIFEST).hexdigest()


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({}, "no manifest"),
        ({"manifest.json": CATALOG}, "no manifest.*manifest.json declares catalog"),
        ({"a.json": MANIFEST, "b.json": OTHER_MANIFEST}, "a.json and b.json each declare a manifest"),
        (FILES | {"catalog.json": OTHER_MANIFEST}, "each declare a manifest"),
        (FILES | {"catalog.json": b"[]"}, "catalog.json is not a dbt"),
        (FILES | {"run_results_test.json": b""}, "run_results_test.json is empty"),
        (FILES | {"nightly.json": FILES["run_results.json"][:500]}, "nightly.json .* truncated"),
    ],
)
def test_a_missing_ambiguous_or_broken_artifact_is_never_passed_over(files, cause):
    with pytest.raises(UnusableInput, match=cause):
        load_artifacts(files)


def test_only_json_that_could_be_an_artifact_is_asked_for():
    names = ["manifest.json.gz", "nightly.json", "build.json", "graph_summary.json", "index.html", "._manifest.json"]
    assert list(filter(is_artifact_name, names)) == ["manifest.json.gz", "nightly.json"]


def test_sound_artifacts_load_without_the_slow_libraries():
    script = (
        "import sys, pathlib\n"
        "from ropagate.artifacts.load import load_artifacts\n"
        "load_artifacts({path.name: path.read_bytes() for path in pathlib.Path(sys.argv[1]).iterdir()})\n"
        "print(sorted({'jsonschema', 'pydantic', 'yaml', 'networkx'} & set(sys.modules)))"
    )
    assert subprocess.check_output([sys.executable, "-c", script, RECORDINGS / "1.12" / "build"]).strip() == b"[]"
