"""Decisions as files in the dbt repository. Each has a name of its own, so two branches never conflict."""

from pathlib import Path

from pydantic import ValidationError

from ropagate.artifacts.decode import decode_text
from ropagate.cli.files.policy import find_policy
from ropagate.cli.files.target import artifact_folder, read_file
from ropagate.errors import UnusableInput
from ropagate.review.decisions import Decision

_REMEDY = "Restore it from git, or delete it and run `ropagate accept` again."


def decisions_folder(target: Path, policy: Path | None) -> Path:
    """Beside the policy; without one, in the dbt project, since `dbt clean` removes the artifacts' folder."""
    folder = artifact_folder(target)
    if policy := policy or find_policy(folder):
        home = policy.parent
    else:
        above = folder.resolve().parent
        home = above if folder.resolve().name == "target" or (above / "dbt_project.yml").is_file() else folder
    return home / ".ropagate" / "decisions"


def read_decisions(folder: Path) -> list[Decision]:
    """Not by glob, which takes a folder that it cannot read for an empty one."""
    try:
        paths = sorted(folder.iterdir())
    except FileNotFoundError:
        return []
    except OSError as error:
        raise UnusableInput(f"{folder} cannot be read: {error.strerror}.", "Make it a folder you can read.") from None
    return [_read_decision(path) for path in paths if path.suffix == ".json"]


def _read_decision(path: Path) -> Decision:
    try:
        decision = Decision.model_validate_json(decode_text(read_file(path), str(path)))
    except ValidationError as error:
        fault = error.errors()[0]
        if fault["loc"] == ("format_version",) and isinstance(fault["input"], int) and fault["input"] > 1:
            raise UnusableInput(f"{path} was written by a later release.", "Upgrade ropagate.") from None
        place = ".".join(map(str, fault["loc"])) or "the file"
        raise UnusableInput(f"{path} is no decision: in {place}, {fault['msg']}.", _REMEDY) from None
    if decision.expires_at is None:
        raise UnusableInput(f"{path} has no expires_at.", _REMEDY)
    return decision


def write_decision(folder: Path, decision: Decision) -> Path:
    path = folder / f"{decision.decided_at:%Y-%m-%d}-{decision.id}.json"
    try:
        folder.mkdir(parents=True, exist_ok=True)
        path.write_text(decision.model_dump_json(indent=2, exclude_none=True) + "\n", encoding="utf-8")
    except OSError as error:
        raise UnusableInput(f"{path} cannot be written: {error.strerror}.", "Make its folder writable.") from None
    return path
