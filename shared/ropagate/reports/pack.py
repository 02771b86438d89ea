"""The auditor's pack: one ZIP archive of the record, the policy, the decisions and the log, tied by digests."""

import hashlib
import io
import json
import zipfile
import zlib
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Literal, Protocol, TypeVar

from pydantic import BaseModel, TypeAdapter, ValidationError

from ropagate.artifacts.decode import decode_text
from ropagate.artifacts.limits import MAX_FOLDER_BYTES
from ropagate.digest import hashes_of
from ropagate.errors import RopagateError, UnusableInput
from ropagate.privacy.policy.bundle import POLICY_NAME, POLICY_NAMES, scrub_bundle
from ropagate.privacy.policy.file import read_policy
from ropagate.privacy.policy.model import Policy, Strict
from ropagate.reports.escape import one_line
from ropagate.reports.inventory import signatures_of
from ropagate.reports.record.build import policy_digest
from ropagate.reports.record.formats.by_name import render_record
from ropagate.reports.record.model import Record, Signature
from ropagate.review.answers import Answer
from ropagate.review.decisions import Decision

_INDEX, _RECORD, _LOG, _ANSWERS = "pack.json", "record.json", "audit.jsonl", "answers.json"
_POLICY, _DECISIONS = "policy/", "decisions/"
_README = b"""\
record.html, record.xlsx and record.json are the record of processing activities (GDPR Article 30).
policy/ holds the policy that it was made from, and decisions/ each reviewer's decision.
answers.json and audit.jsonl, where they are present, hold the answers to open items and the hash-chained log.
pack.json gives the SHA-256 of every other file. Its own SHA-256 is the pack's digest.

To check all of this with no network:  ropagate audit verify PACK.zip --hash DIGEST
"""

Model = TypeVar("Model", bound=BaseModel)


class BrokenPack(RopagateError):
    exit_code = 1

    def __init__(self, cause: str) -> None:
        super().__init__(cause, "Do not rely on this pack. Ask for it again, and compare the two.")


class _Index(Strict):
    format_version: Literal[1] = 1
    project: str
    files: dict[str, str]


class _Stated(BaseModel):
    """What record.json says of the other files. Its other keys may differ between releases."""

    provenance: dict[str, Any]
    policy_digest: str
    decisions: list[Signature]


class _Seal(Protocol):
    project: str
    entries: int
    head: str


@dataclass(frozen=True, slots=True)
class Pack:
    content: bytes
    digest: str


@dataclass(frozen=True, slots=True)
class CheckedPack:
    project: str
    digest: str
    files: int
    decisions: int
    # Of the log. None in a pack that was made with files only.
    entries: int | None
    head: str | None


def make_pack(
    record: Record,
    policy: Mapping[str, bytes] | Policy,
    decisions: Iterable[Decision],
    answers: Iterable[Answer] = (),
    log: bytes | None = None,
) -> Pack:
    """`policy` is its files where they are at hand. With a log, the record's provenance must name a hash of it."""
    files = {"README.txt": _README} | {
        f"record.{kind}": render_record(record, kind) for kind in ("html", "xlsx", "json")
    }
    if isinstance(policy, Policy):
        files[_POLICY + POLICY_NAME] = policy.model_dump_json(indent=2, exclude_defaults=True).encode() + b"\n"
    else:
        # A classifier's export may hold sample values.
        files |= {_POLICY + name: data for name, data in scrub_bundle(policy).items()}
    for number, decision in enumerate(sorted(decisions, key=lambda each: (each.decided_at, each.id)), 1):
        name = f"{_DECISIONS}{number:04}-{decision.decided_at:%Y-%m-%d}.json"
        files[name] = decision.model_dump_json(indent=2, exclude_none=True).encode() + b"\n"
    if answered := list(answers):
        files[_ANSWERS] = TypeAdapter(list[Answer]).dump_json(answered, indent=2, exclude_none=True) + b"\n"
    if log is not None:
        files[_LOG] = log
    index = _Index(project=record.project, files=hashes_of(files)).model_dump_json(indent=2).encode() + b"\n"
    output = io.BytesIO()
    with zipfile.ZipFile(output, "w") as archive:
        for name, data in ({_INDEX: index} | files).items():
            member = zipfile.ZipInfo(name, (*record.provenance.generated_at.timetuple()[:3], 0, 0, 0))
            member.external_attr = 0o644 << 16
            archive.writestr(member, data, zipfile.ZIP_DEFLATED)
    return Pack(output.getvalue(), hashlib.sha256(index).hexdigest())


def is_pack(data: bytes) -> bool:
    return data.startswith(b"PK\x03\x04")


def check_pack(data: bytes, verify_log: Callable[[str], _Seal], known_hash: str | None = None) -> CheckedPack:
    """`known_hash` is the pack's digest or a hash of its log. Anyone can make a whole new pack; only that shows it."""
    files = _unpacked(data)
    digest = hashlib.sha256(files[_INDEX]).hexdigest()
    index = _read(_Index, files, _INDEX)
    _check_digests(index, {name: data for name, data in files.items() if name != _INDEX})
    record = _read(_Stated, files, _RECORD)
    decisions = [_read(Decision, files, name) for name in files if name.startswith(_DECISIONS)]
    if policy_digest(_policy_in(files)) != record.policy_digest:
        raise BrokenPack("The policy is not the one that the record was made from.")
    signed = set(signatures_of(decisions))
    for signature in record.decisions:
        if signature not in signed:
            raise BrokenPack(f"The record's decision {one_line(signature.id)} is not among the decisions, or differs.")
    seal, hashes = None, {digest}
    if _LOG in files or record.provenance.get("audit_head"):
        text = decode_text(_file(files, _LOG), _LOG)
        seal = verify_log(text)
        entries = [json.loads(line) for line in text.splitlines() if line.strip()][:-1]
        _check_against_log(record, decisions, entries)
        hashes |= {entry["hash"] for entry in entries}
    if known_hash and known_hash.strip().lower() not in hashes:
        raise BrokenPack("Neither the pack nor an entry of its log has the hash that you gave: it is another pack.")
    return CheckedPack(
        index.project, digest, len(files), len(decisions), seal.entries if seal else None, seal.head if seal else None
    )


def _unpacked(data: bytes) -> dict[str, bytes]:
    """In memory only. The pack may have been unpacked and packed again, which adds folders."""
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            members = [member for member in archive.infolist() if not member.is_dir()]
            if _INDEX not in {member.filename for member in members}:
                raise UnusableInput(
                    f"This archive has no {_INDEX} at its top, so it is no pack.",
                    "Give the file as `ropagate record --format pack` wrote it.",
                )
            if sum(member.file_size for member in members) > MAX_FOLDER_BYTES:
                raise UnusableInput("The pack is too large to check.", "Check that it is the file you meant.")
            files = {member.filename: archive.read(member) for member in members}
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, RuntimeError, ValueError):
        raise BrokenPack("The archive is damaged, cut short or encrypted.") from None
    if len(files) < len(members):
        raise BrokenPack("The archive holds two files of the same name.")
    return files


def _file(files: Mapping[str, bytes], name: str) -> bytes:
    if name not in files:
        raise BrokenPack(f"{one_line(name)} is missing.")
    return files[name]


def _read(kind: type[Model], files: Mapping[str, bytes], name: str) -> Model:
    try:
        return kind.model_validate_json(_file(files, name))
    except ValidationError:
        raise BrokenPack(f"{one_line(name)} cannot be read: it was edited, or written by a later release.") from None


def _check_digests(index: _Index, files: Mapping[str, bytes]) -> None:
    found = hashes_of({name: _file(files, name) for name in index.files})
    for name in files:
        if name not in found:
            raise BrokenPack(f"{one_line(name)} was added: {_INDEX} does not list it.")
        if found[name] != index.files[name]:
            raise BrokenPack(f"{one_line(name)} was edited: it does not match its digest.")


def _policy_in(files: Mapping[str, bytes]) -> Policy:
    name = next((_POLICY + name for name in POLICY_NAMES if _POLICY + name in files), None)
    return read_policy(files[name], name) if name else Policy()


def _check_against_log(record: _Stated, decisions: Iterable[Decision], entries: list[dict[str, Any]]) -> None:
    if record.provenance.get("audit_head") not in [entry["hash"] for entry in entries]:
        raise BrokenPack("The log does not hold the hash that the record names: it is another log, or an older one.")
    if record.policy_digest not in [entry["details"].get("policy") for entry in entries]:
        raise BrokenPack("No build in the log had the record's policy.")
    logged = {
        (
            entry["actor"],
            entry["reason"],
            str(entry["details"].get("decision_id")),
            str(entry["details"].get("outcome")),
        )
        for entry in entries
    }
    for decision in decisions:
        if (decision.reviewer, decision.reason, decision.id, decision.outcome.value) not in logged:
            raise BrokenPack(f"The decision {one_line(decision.id)} is not in the log, or the log tells it otherwise.")
