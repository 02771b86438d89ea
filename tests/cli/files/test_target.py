import pytest

from ropagate.artifacts import limits
from ropagate.cli.files.target import artifact_folder, read_artifact_files
from ropagate.errors import UnusableInput
from tests.artifacts.recorded import recorded, write


@pytest.mark.parametrize("given", [".", "target", "target/manifest.json"])
def test_a_project_folder_or_a_manifests_path_stands_for_the_target(tmp_path, given):
    target = write(recorded("parse"), tmp_path / "target")
    (tmp_path / "package.json").write_text("{}")
    assert artifact_folder(tmp_path / given) == target


def test_a_projects_own_target_path_is_followed(tmp_path, monkeypatch):
    built, elsewhere = (write(recorded("parse"), tmp_path / name) for name in ("built", "elsewhere"))
    (tmp_path / "dbt_project.yml").write_text("name: shop\ntarget-path: built\n")
    assert artifact_folder(tmp_path) == built
    monkeypatch.setenv("DBT_TARGET_PATH", "elsewhere")
    assert artifact_folder(tmp_path) == elsewhere


def test_a_named_file_is_never_silently_swapped_for_its_neighbour(tmp_path):
    write(recorded("parse") | {"prod.json": recorded("compile")["manifest.json"]}, tmp_path)
    with pytest.raises(UnusableInput, match="not the manifest of its folder"):
        artifact_folder(tmp_path / "prod.json")


@pytest.mark.parametrize(("given", "cause"), [("nowhere", "does not exist"), (".", "holds no manifest")])
def test_a_target_without_artifacts_names_the_command_that_writes_them(tmp_path, given, cause):
    with pytest.raises(UnusableInput, match=f"{cause}.*dbt compile"):
        read_artifact_files(artifact_folder(tmp_path / given))


@pytest.mark.parametrize(
    ("sizes", "cause"), [([limits.MAX_FILE_BYTES + 1], "400 MB"), ([limits.MAX_FILE_BYTES] * 3, "1000 MB")]
)
def test_oversized_files_are_refused_unread(tmp_path, sizes, cause):
    for index, size in enumerate(sizes):
        with (tmp_path / f"run_results_{index}.json").open("wb") as sparse:
            sparse.truncate(size)
    with pytest.raises(UnusableInput, match=cause):
        read_artifact_files(tmp_path)
