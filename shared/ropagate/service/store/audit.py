"""The hash-chained log, and its export: one entry a line, then a seal that gives their number and the last hash."""

import re
from collections.abc import Iterable, Mapping
from datetime import datetime
from typing import Literal

import msgspec
from pydantic import BaseModel, ConfigDict, ValidationError
from pydantic_core import to_jsonable_python

from ropagate.digest import canonical_json, digest
from ropagate.errors import RopagateError, UnusableInput
from ropagate.service.schemas import AuditEntry
from ropagate.service.store.items import ProjectItem, sortable

# Keeps an entry well under the size of a table item.
_MAX_LISTED_FINGERPRINTS = 1000


class BrokenChain(RopagateError):
    exit_code = 1

    def __init__(self, cause: str) -> None:
        super().__init__(cause, "Do not rely on this file. Export the log again and compare the two.")


class Seal(BaseModel):
    model_config = ConfigDict(extra="forbid")

    format_version: Literal[1] = 1
    type: Literal["seal"] = "seal"
    project: str
    entries: int
    head: str


def next_entry(
    head: ProjectItem, at: datetime, kind: str, actor: str, reason: str, details: Mapping[str, object]
) -> AuditEntry:
    fields = {
        "format_version": 1,
        "project": head.project,
        "sequence": head.audit_length + 1,
        "at": sortable(at),
        "type": kind,
        "actor": actor,
        "reason": reason,
        "details": to_jsonable_python(details),
        "previous": head.audit_hash,
    }
    return AuditEntry.model_validate(fields | {"hash": digest(fields)})


def name_changes(fingerprints: list[str]) -> dict[str, object]:
    listed = fingerprints[:_MAX_LISTED_FINGERPRINTS]
    return {"count": len(fingerprints), "digest": digest(fingerprints), "fingerprints": listed}


def write_export(head: ProjectItem, entries: Iterable[AuditEntry]) -> bytes:
    seal = Seal(project=head.project, entries=head.audit_length, head=head.audit_hash)
    sealed = [entry for entry in entries if entry.sequence <= seal.entries]
    return b"".join(canonical_json(line.model_dump(mode="json")) + b"\n" for line in (*sealed, seal))


def verify_export(text: str, known_hash: str | None = None) -> Seal:
    """Anyone can compute a whole new chain. Only a hash that was noted down elsewhere shows that nobody did."""
    lines = [(number, line) for number, line in enumerate(re.split(r"\r\n?|\n", text), 1) if line.strip()]
    if not any('"previous"' in line or '"seal"' in line for _, line in lines):
        raise UnusableInput("This is not an audit export.", "Make one with: ropagate audit export --project NAME")
    chain: list[AuditEntry] = []
    for number, line in lines[:-1]:
        chain.append(_checked_entry(number, line, chain[-1] if chain else None))
    seal = _checked_seal(lines[-1][1], chain)
    if known_hash and known_hash.strip().lower() not in {entry.hash for entry in chain}:
        raise BrokenChain("No entry has the hash that you gave: the log was rewritten or cut short.")
    return seal


def _checked_entry(number: int, line: str, previous: AuditEntry | None) -> AuditEntry:
    try:
        fields = msgspec.json.decode(line)
        entry = AuditEntry.model_validate(fields)
    except (msgspec.DecodeError, UnicodeError, ValidationError):
        raise BrokenChain(f"Line {number} is not an audit entry.") from None
    del fields["hash"]
    if digest(fields) != entry.hash:
        raise BrokenChain(f"Line {number} was edited: entry {entry.sequence} does not match its hash.")
    expected = previous.sequence + 1 if previous else 1
    if entry.sequence != expected:
        raise BrokenChain(f"Line {number} holds entry {entry.sequence}, not {expected}: one was dropped or moved.")
    if entry.previous != (previous.hash if previous else ""):
        raise BrokenChain(f"Line {number} does not follow from the entry before it: one of them was replaced.")
    return entry


def _checked_seal(line: str, chain: list[AuditEntry]) -> Seal:
    try:
        seal = Seal.model_validate_json(line)
    except ValidationError:
        raise BrokenChain("The last line is not the seal: the file was cut short or added to.") from None
    if seal.entries != len(chain):
        raise BrokenChain(f"The seal counts {seal.entries} entries, but the file holds {len(chain)}.")
    if chain and (seal.project, seal.head) != (chain[-1].project, chain[-1].hash):
        raise BrokenChain("The seal does not match the last entry: one of them was replaced.")
    return seal
