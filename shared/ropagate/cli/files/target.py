"""Finds and reads the artifacts that TARGET names."""

import os
import re
from pathlib import Path

from ropagate.artifacts import limits
from ropagate.artifacts.decode import decode_text
from ropagate.artifacts.documents import Kind, kind_by_name, may_be_artifact
from ropagate.artifacts.written import WRITTEN_NAME, note_written
from ropagate.cli.files.project_files import SETTINGS, sources_of
from ropagate.cli.output import note
from ropagate.errors import UnusableInput

_NAME = re.compile(rb"""^name *: *["']?(\w+)""", re.MULTILINE)
_REMEDY = "Give dbt's target folder, the project's folder or the path of a manifest; `dbt compile` writes them."


def artifact_folder(path: Path) -> Path:
    """`path` is a target folder, a project's folder or a manifest."""
    if path.is_file():
        if kind_by_name(path.name) is not Kind.MANIFEST and _has_manifest(path.parent):
            raise UnusableInput(
                f"{path} is not the manifest of its folder, which has a manifest.json.",
                "Give the folder, or move this file and its catalog to a folder of their own.",
            )
        return path.parent
    if not path.is_dir():
        raise UnusableInput(f"{path} {'is no folder or file' if path.exists() else 'does not exist'}.", _REMEDY)
    if _has_manifest(path):
        return path
    target = target_folder(path)
    return target if target.is_dir() else path


def target_folder(project: Path) -> Path:
    return project / _target_path(project)


def read_artifact_files(folder: Path) -> dict[str, bytes]:
    paths = _candidates(folder)
    if not paths:
        raise UnusableInput(f"{folder} holds no manifest.json or other dbt artifact.", _REMEDY)
    if sum(_checked_size(path) for path in paths) > limits.MAX_FOLDER_BYTES:
        raise UnusableInput(
            f"The JSON files in {folder} hold more than the limit of {limits.MAX_FOLDER_BYTES // limits.MEGABYTE} MB.",
            "Copy one build's artifacts to a folder of their own.",
        )
    files = {name_of(path): read_file(path) for path in paths}
    parent = folder.resolve().parent
    project = next((each for each in (folder, parent) if (each / SETTINGS).is_file()), None)
    if project and (project is folder or target_folder(project).resolve() == folder.resolve()):
        files[WRITTEN_NAME] = written_in(project)
        written_at = max(path.stat().st_mtime for path in paths)
        # A script at the top, such as the one that `subject` has just written, is no model.
        sources = (path for path in sources_of(project) if path.is_file() and path != project / f"{path.stem}.sql")
        if project is not folder and any(path.stat().st_mtime > written_at for path in sources):
            note(f"Warning: the project was edited after dbt wrote {folder}. Run `ropagate compile` first.")
    return files


def written_in(project: Path) -> bytes:
    """A folder of artifacts may have a copy of dbt_project.yml, and none of the other files."""
    properties = (path for path in sources_of(project) if path.suffix in (".yml", ".yaml") and path.parent != project)
    own = (path for path in properties if "dbt_packages" not in path.relative_to(project).parts)
    is_whole = any(path.is_dir() for path in project.iterdir())
    return note_written(read_file(project / SETTINGS), map(read_file, own) if is_whole else None)


def name_of(path: Path) -> str:
    """A file's name can be any bytes, and reports hold text."""
    return os.fsencode(path.name).decode(errors="replace")


def read_file(path: Path) -> bytes:
    try:
        _checked_size(path)
        with limits.memory_for(path.name):
            return path.read_bytes()
    except OSError as error:
        raise _unreadable(path, error) from None


def _checked_size(path: Path) -> int:
    try:
        size = path.stat().st_size
    except OSError as error:
        raise _unreadable(path, error) from None
    limits.check_size(size, path.name)
    return size


def _candidates(folder: Path) -> list[Path]:
    try:
        return sorted(path for path in folder.iterdir() if _is_candidate(path))
    except OSError as error:
        raise _unreadable(folder, error) from None


def _is_candidate(path: Path) -> bool:
    """Under one of dbt's own names, a folder or a broken link is a failed copy, and must not pass for no file."""
    return may_be_artifact(path.name) and (path.is_file() or kind_by_name(path.name) is not None)


def _has_manifest(folder: Path) -> bool:
    return any(kind_by_name(path.name) is Kind.MANIFEST for path in _candidates(folder))


def _target_path(folder: Path) -> str:
    """Where dbt would write, were it run in this folder."""
    settings = folder / SETTINGS
    if not settings.is_file():
        return "target"
    return os.environ.get("DBT_TARGET_PATH") or _configured_target_path(settings) or "target"


def _configured_target_path(settings: Path) -> str | None:
    import yaml

    try:
        configured = yaml.safe_load(decode_text(read_file(settings), settings.name))["target-path"]
    except (yaml.YAMLError, KeyError, TypeError, ValueError, RecursionError):
        return None
    return configured if isinstance(configured, str) and "{{" not in configured else None


def _unreadable(path: Path, error: OSError) -> UnusableInput:
    return UnusableInput(f"{path} cannot be read: {error.strerror}.", "Check the path and its permissions.")


def name_of_project(folder: Path) -> str | None:
    """None if the folder is no dbt project, or if only dbt could work its name out."""
    settings = folder / SETTINGS
    found = _NAME.search(read_file(settings)) if settings.is_file() else None
    return found[1].decode() if found else None
