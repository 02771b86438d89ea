"""The example project as text, and edits of it."""

from pathlib import Path

PROJECT = Path(__file__).parent / "project"
POLICY = "ropagate.yml"
_APPEND = "(append)"
_MOVE = "(move to)"
_LEFT_BY_DBT = {"target", "logs", ".user.yml", "warehouse.duckdb", "sandbox.duckdb"}


def project_files(project: Path = PROJECT) -> dict[str, str]:
    paths = sorted(path.relative_to(project) for path in project.rglob("*") if path.is_file())
    return {
        path.as_posix(): (project / path).read_text(encoding="utf-8")
        for path in paths
        if path.parts[0] not in _LEFT_BY_DBT and path.name != "README.md"
    }


def edited(files: dict[str, str], edits: dict) -> dict[str, str]:
    """Each edit is a file's whole text, None to delete it, or a mapping from old text to new."""
    files = dict(files)
    for name, edit in edits.items():
        path = _path_of(name, files)
        if edit is None:
            del files[path]
        elif isinstance(edit, str):
            files[path] = edit
        else:
            files[edit.get(_MOVE, path)] = _replaced(path, files.pop(path), edit)
    return files


def _replaced(path: str, text: str, edit: dict[str, str]) -> str:
    for old, new in edit.items():
        if old == _APPEND:
            text += new
        elif text.count(old) == 1:
            text = text.replace(old, new)
        elif old != _MOVE:
            raise ValueError(f"{path} must hold {old!r} exactly once")
    return text


def _path_of(name: str, files: dict[str, str]) -> str:
    """A file that exists may be named without its folder."""
    return next((path for path in files if path.endswith(f"/{name}")), name)
