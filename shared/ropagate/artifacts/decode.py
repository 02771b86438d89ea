"""Turns a file, however it was saved, into text or JSON."""

import codecs
import gc
import io
import json
import math
import re
from typing import Any, cast

import msgspec
from isal import igzip, isal_zlib

from ropagate.artifacts import limits
from ropagate.errors import UnusableInput

GZIP_ERRORS = (OSError, EOFError, cast(type[Exception], isal_zlib.error))

_GZIP = b"\x1f\x8b"
_ZIP = b"PK\x03\x04"
# UTF-32's little-endian mark starts with UTF-16's, so it comes first.
_BYTE_ORDER_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_SURROGATE = re.compile(rb"\\u[dD][89a-fA-F]")
# An escaped backslash, a surrogate pair, or half of one.
_ESCAPES = re.compile(rb"\\(?:\\|ud[89ab]\w\w\\ud[c-f]\w\w|(?P<lone>ud[89a-f]\w\w))", re.IGNORECASE)
_CONTAINERS = frozenset((dict, list))
_ALL_BUT_SEPARATORS = bytes(set(range(256)) - set(b",[{"))
_MAX_DIGITS = 19
_BATCH = 250
# Manifests unpack to about twelve times their size.
_USUAL_RATIO = 15
_FETCH_AGAIN = "Copy or download it again, or write it afresh with the tool that made it."


def decode_text(data: bytes, name: str) -> str:
    with limits.memory_for(name):
        return to_utf8(data, name).decode()


def to_utf8(data: bytes, name: str) -> bytes:
    """Unpacked and without a byte-order mark. A clean file comes back as it is, with no copy made."""
    limits.check_size(len(data), name)
    if data.startswith(_GZIP):
        data = _gunzip(data, name)
    if data.startswith(_ZIP):
        raise UnusableInput(f"{name} is a zip archive or a workbook.", "Unpack it, or save it as plain text.")
    if encoding := _wide_encoding(data):
        data = _recode(data, encoding, name)
    data = data.removeprefix(codecs.BOM_UTF8)
    if b"\0" in data:
        raise UnusableInput(f"{name} is not a text file.", _FETCH_AGAIN)
    return data if _is_utf8(data) else data.decode("cp1252", errors="replace").encode()


def parse_json(text: bytes, name: str) -> Any:
    """`text` comes from `to_utf8`."""
    if len(text.translate(None, _ALL_BUT_SEPARATORS)) > limits.MAX_JSON_VALUES:
        raise UnusableInput(
            f"{name} holds more than the limit of {limits.MAX_JSON_VALUES:,} JSON values.",
            "Check that it is the file you meant; if it is, split the dbt project.",
        )
    try:
        value = msgspec.json.decode(text)
    except (msgspec.DecodeError, RecursionError):
        value = _parse_leniently(text, name)
    # Only the lenient parser makes floats of long integers.
    largest = max(map(abs, _check_nesting(value, name)), default=0)
    return value if largest < 10 ** (_MAX_DIGITS - 1) else _parse_leniently(text, name)


def _parse_leniently(text: bytes, name: str) -> Any:
    """Slower, but it reads what Python writes and strict JSON forbids, and tells where a fault is."""
    try:
        return json.loads(
            _without_lone_surrogates(text), parse_int=_integer, parse_float=_finite, parse_constant=_finite
        )
    except RecursionError:
        raise _too_deep(name) from None
    except json.JSONDecodeError as error:
        raise _not_json(text, name, error) from None


def _gunzip(data: bytes, name: str) -> bytes:
    try:
        with igzip.IGzipFile(fileobj=io.BytesIO(data)) as stream:
            # What unpacks unusually far is measured before it is kept, so that a bomb costs little memory.
            most_kept, kept = _USUAL_RATIO * len(data), []
            while chunk := stream.read(limits.MEGABYTE):
                limits.check_size(stream.tell(), f"{name}, unpacked,")
                kept += [chunk] if stream.tell() <= most_kept else []
            if stream.tell() <= most_kept:
                return b"".join(kept)
            stream.seek(0)
            return stream.read()
    except GZIP_ERRORS:
        raise UnusableInput(f"{name} is a damaged or truncated gzip file.", _FETCH_AGAIN) from None


def _wide_encoding(data: bytes) -> str | None:
    for mark, encoding in _BYTE_ORDER_MARKS:
        if data.startswith(mark):
            return encoding
    # Without a mark, UTF-16 shows by the zero byte in each ASCII character.
    zeros = [index for index, byte in enumerate(data[:4]) if byte == 0]
    return "utf-16-le" if zeros == [1, 3] else "utf-16-be" if zeros == [0, 2] else None


def _recode(data: bytes, encoding: str, name: str) -> bytes:
    try:
        return data.decode(encoding).encode()
    except UnicodeError:
        raise UnusableInput(f"{name} is damaged or truncated {encoding.upper()} text.", _FETCH_AGAIN) from None


def _is_utf8(data: bytes) -> bool:
    try:
        return data.isascii() or bool(data.decode())
    except UnicodeDecodeError:
        return False


def _without_lone_surrogates(text: bytes) -> bytes:
    """dbt lets half an emoji through, which no UTF-8 file or stream will take."""
    if not _SURROGATE.search(text):
        return text
    return _ESCAPES.sub(lambda escape: rb"\ufffd" if escape["lone"] else escape[0], text)


def _integer(digits: str) -> float | None:
    """Later writers take 64 bits at most."""
    return int(digits) if len(digits) < _MAX_DIGITS else _finite(digits)


def _finite(digits: str) -> float | None:
    """dbt writes NaN and Infinity, which are not JSON."""
    number = float(digits)
    return number if math.isfinite(number) else None


def _not_json(text: bytes, name: str, error: json.JSONDecodeError) -> UnusableInput:
    start = text[:1000].lstrip()
    if not start:
        return UnusableInput(f"{name} is empty.", _FETCH_AGAIN)
    if start.startswith(b"<"):
        return UnusableInput(
            f"{name} is an HTML or XML page, not JSON.",
            "A download probably saved an error or sign-in page: check its address and credentials.",
        )
    if start.startswith(b"version https://git-lfs"):
        return UnusableInput(f"{name} is a Git LFS pointer, not JSON.", "Run `git lfs pull`.")
    place = f"line {error.lineno}, column {error.colno}"
    if error.msg.startswith("Unterminated") or re.fullmatch(r"[\w.\\-]*\s*", error.doc[error.pos :]):
        return UnusableInput(f"{name} is not valid JSON: it is truncated at {place}.", _FETCH_AGAIN)
    return UnusableInput(f"{name} is not valid JSON at {place}.", _FETCH_AGAIN)


def _check_nesting(value: Any, name: str) -> list[int]:
    """Returns the integers that it meets. It goes batch by batch, as one batch stays in the processor's cache."""
    integers: list[int] = []
    pending = [(0, [value])]
    while pending:
        depth, batch = pending.pop()
        if depth == limits.MAX_NESTING and any(type(each) in _CONTAINERS for each in batch):
            raise _too_deep(name)
        integers += [each for each in batch if type(each) is int]
        held = gc.get_referents(*batch)  # all that the lists and dicts hold, three times as fast as a loop
        pending += [(depth + 1, held[start : start + _BATCH]) for start in range(0, len(held), _BATCH)]
    return integers


def _too_deep(name: str) -> UnusableInput:
    return UnusableInput(
        f"{name} is nested deeper than the limit of {limits.MAX_NESTING} levels.",
        "Check that it is the file you meant, and flatten any such `meta`.",
    )
