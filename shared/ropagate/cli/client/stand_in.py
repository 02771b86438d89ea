"""A file that cannot be read cannot be scrubbed. What is sent instead has its fault and none of its content."""

import gzip
import re

from ropagate.artifacts.documents import Unreadable, find_documents

_FAULTS = (b"", b"{}", b"<html>", b"version https://git-lfs", b"\x1f\x8b", b"PK\x03\x04", b"\0", b"[" * 2000)
_ANY_FAULT = b"The uploader could not read this file, and held it back."


def stand_in_for(broken: Unreadable) -> bytes:
    """The service then rejects the build in the words that `ropagate validate` would use for the real file."""
    for candidate in (*_FAULTS, *_faults_in_place(broken.error.cause)):
        verdict = next(find_documents({broken.name: candidate}), None)
        if isinstance(verdict, Unreadable) and verdict.error.cause == broken.error.cause:
            return candidate
    return _ANY_FAULT


def _faults_in_place(cause: str) -> list[bytes]:
    place = re.search(r"line (\d+), column (\d+)", cause)
    if not place:
        return []
    blanks = b"\n" * (int(place[1]) - 1) + b" " * (int(place[2]) - 1)
    start = b"[" + blanks.removeprefix(b" ") if blanks else b""
    return [gzip.compress(start + fault, mtime=0) for fault in (b'"', b"?")]
