"""Decisions as files in the dbt repository. Each has a name of its own, so two branches never conflict.

A code owner reads the file in `decisions/`. The list of its changes grows with the project, and so stands apart in
`fingerprints/`, under a digest that the first file names.
"""

import json
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

from pydantic import Field, TypeAdapter, ValidationError

from ropagate.artifacts.decode import decode_text
from ropagate.cli.files.policy import find_policy
from ropagate.cli.files.target import artifact_folder, read_file
from ropagate.cli.files.writing import write_whole
from ropagate.cli.output import note
from ropagate.digest import canonical_json, digest
from ropagate.errors import UnusableInput
from ropagate.privacy.policy.model import Strict
from ropagate.review.changes import Change
from ropagate.review.decisions import DecidedChange, Decision
from ropagate.review.questions import Question, questions_of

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


class _Answered(Strict):
    id: str
    summary: str
    changes: int
    # Of its changes' identities. By this a build that is exactly the approved one passes without the details.
    digest: str


class _Summary(Strict):
    questions: tuple[_Answered, ...] = ()
    # The digest, and so the name, of the file with the fields that grow with the project.
    details: Annotated[str, Field(pattern="^[0-9a-f]{64}$")] | None = None
    leaves_some_open: bool = False


_DETAILS = ("changes", "left_open", "seen")
_CONFLICT = re.compile(r"^(?:<{7}|>{7}) ", re.MULTILINE)


def read_decisions(folder: Path, changes: Sequence[Change] = ()) -> list[Decision]:
    """`changes` are those of the build, which stand in for details that were not committed."""
    try:
        # Not by glob, which takes a folder that it cannot read for an empty one.
        paths = sorted(folder.iterdir())
    except FileNotFoundError:
        return []
    except OSError as error:
        raise UnusableInput(f"{folder} cannot be read: {error.strerror}.", "Make it a folder you can read.") from None
    # macOS writes a ._NAME beside each file on some disks.
    return [_read(path, changes) for path in paths if path.suffix == ".json" and not path.name.startswith("._")]


def _read(path: Path, changes: Sequence[Change]) -> Decision:
    fields = _json_in(path)
    version = fields.get("format_version")
    if isinstance(version, int) and version > Decision.model_fields["format_version"].default:
        raise UnusableInput(f"{path} was written by a later release.", "Upgrade ropagate.")
    try:
        summary = _Summary.model_validate({name: fields.pop(name) for name in _Summary.model_fields if name in fields})
        decision = Decision.model_validate(fields | _details(path, summary, changes))
    except ValidationError as error:
        fault = error.errors()[0]
        place = ".".join(map(str, fault["loc"])) or "the file"
        raise UnusableInput(f"{path} is no decision: in {place}, {fault['msg']}.", _REMEDY) from None
    if decision.expires_at is None:
        raise UnusableInput(f"{path} has no expires_at.", _REMEDY)
    return decision


def _json_in(path: Path) -> dict[str, object]:
    text = decode_text(read_file(path), str(path))
    if _CONFLICT.search(text):
        raise UnusableInput(f"{path} has the markers of a merge conflict.", "Keep one side's version of the file.")
    try:
        return TypeAdapter(dict[str, object]).validate_json(text)
    except ValidationError as error:
        raise UnusableInput(f"{path} is no decision: {error.errors()[0]['msg']}.", _REMEDY) from None


def _details(path: Path, summary: _Summary, changes: Sequence[Change]) -> dict[str, object]:
    if summary.details is None:
        return {}
    apart = _details_path(path.parent, summary.details)
    if apart.exists():
        details = _json_in(apart)
        if digest(details) != summary.details:
            raise UnusableInput(f"{apart} is not the file that the decision {path.name} was made with.", _REMEDY)
        return details
    note(f"{apart} is missing, so {path.name} covers only the very changes it was given on. Commit all of .ropagate.")
    approved = {each.digest for each in summary.questions}
    same = [question for question in questions_of(changes) if _digest_of(question) in approved]
    found: dict[str, object] = {"changes": [DecidedChange.of(each) for question in same for each in question.changes]}
    return found | ({"standing": ()} if summary.leaves_some_open else {})


def _details_path(decisions: Path, name: str) -> Path:
    return decisions.parent / "fingerprints" / f"{name[:16]}.jsonl"


def _digest_of(question: Question) -> str:
    return digest(sorted(change.identity for change in question.changes))[:32]


def write_decision(folder: Path, decision: Decision, questions: Sequence[Question] = ()) -> Path:
    fields = decision.model_dump(mode="json", exclude_none=True)
    details = {name: fields.pop(name) for name in _DETAILS}
    summary = _Summary(
        questions=tuple(
            _Answered(id=each.id, summary=each.summary, changes=len(each.changes), digest=_digest_of(each))
            for each in questions
        ),
        details=digest(details),
        leaves_some_open=bool(decision.left_open),
    )
    write_whole(_details_path(folder, digest(details)), canonical_json(details) + b"\n")
    path = folder / f"{decision.decided_at:%Y-%m-%d}-{decision.id}.json"
    write_whole(path, _laid_out(fields | summary.model_dump(mode="json")).encode())
    return path


def _laid_out(fields: dict[str, object]) -> str:
    """One line for each field that says something, and for each item of a list."""

    def written(value: object) -> str:
        if not isinstance(value, list):
            return json.dumps(value, ensure_ascii=False)
        return "[\n" + ",\n".join(f"    {json.dumps(item, ensure_ascii=False)}" for item in value) + "\n  ]"

    return "{\n" + ",\n".join(f'  "{name}": {written(value)}' for name, value in fields.items() if value) + "\n}\n"
