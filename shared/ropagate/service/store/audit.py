"""The hash-chained log, and its export: one entry a line, then a seal that gives their number and the last hash."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from datetime import datetime
from itertools import accumulate
from typing import Any, Literal

import msgspec
from pydantic import BaseModel, ConfigDict, ValidationError
from pydantic_core import to_jsonable_python

from ropagate.digest import canonical_json, digest
from ropagate.errors import RopagateError, UnusableInput
from ropagate.service.schemas.projects import AuditEntry
from ropagate.service.store.items import ProjectItem, sortable

# Keeps an entry well under the size of a table item.
_MAX_LISTED_FINGERPRINTS = 1000
_MAX_LISTED_BYTES = 16 * 1024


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
    item: ProjectItem, at: datetime, kind: str, actor: str, reason: str, details: Mapping[str, object]
) -> AuditEntry:
    fields = {
        "format_version": 1,
        "project": item.project,
        "sequence": item.audit_length + 1,
        "at": sortable(at),
        "type": kind,
        "actor": actor,
        "reason": reason,
        "details": to_jsonable_python(details),
        "previous": item.audit_hash,
    }
    return AuditEntry.model_validate(fields | {"hash": digest(fields)})


def name_changes(fingerprints: list[str]) -> dict[str, object]:
    listed = fingerprints[:_MAX_LISTED_FINGERPRINTS]
    return {"count": len(fingerprints), "digest": digest(fingerprints), "fingerprints": listed}


def name_terms(name: str, terms: Sequence[BaseModel]) -> dict[str, object]:
    """As many as fit. The decision itself has them all, and the digest vouches for those."""
    whole = [each.model_dump(mode="json") for each in terms]
    fitting = sum(size <= _MAX_LISTED_BYTES for size in accumulate(len(canonical_json(each)) for each in whole))
    rest = {f"{name}_count": len(whole), f"{name}_digest": digest(whole)} if fitting < len(whole) else {}
    return {name: whole[:fitting], **rest}


def write_export(item: ProjectItem, entries: Iterable[AuditEntry]) -> bytes:
    seal = Seal(project=item.project, entries=item.audit_length, head=item.audit_hash)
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
    _refuse_repeated_keys(*lines[-1])
    seal = _checked_seal(lines[-1][1], chain)
    if known_hash and known_hash.strip().lower() not in {entry.hash for entry in chain}:
        raise BrokenChain("No entry has the hash that you gave: the log was rewritten or cut short.")
    return seal


def _refuse_repeated_keys(number: int, line: str) -> None:
    """The hash covers the last value of a key, and a person or another parser may read the first."""

    def check(pairs: list[tuple[str, Any]]) -> None:
        if len(dict(pairs)) < len(pairs):
            raise BrokenChain(f"Line {number} was edited: it gives a key twice.")

    # A line that is no JSON is reported by what reads it next.
    with suppress(ValueError, RecursionError):
        json.loads(line, object_pairs_hook=check)


def _checked_entry(number: int, line: str, previous: AuditEntry | None) -> AuditEntry:
    _refuse_repeated_keys(number, line)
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
