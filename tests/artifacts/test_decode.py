import codecs
import contextlib
import gzip
import tracemalloc

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ropagate.artifacts import limits
from ropagate.artifacts.decode import decode_text, parse_json, to_utf8
from ropagate.errors import UnusableInput

TEXT = '{"owner": "Équipe données €"}'


def read(data):
    return parse_json(to_utf8(data, "file.json"), "file.json")


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"])
def test_every_way_of_saving_gives_the_same_text(encoding, pack):
    assert decode_text(pack(TEXT.encode(encoding)), "file") == TEXT


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "is empty"),
        (codecs.BOM_UTF8 + b"\r\n", "is empty"),
        (b'{"salt": "secret', "truncated"),
        (b'{"salt": "secret", "a": tr', "truncated"),
        (b'{"salt": "secret",}', "not valid JSON at line 1, column"),
        (b"<!DOCTYPE html><title>secret</title>", "HTML"),
        (b"version https://git-lfs.github.com/spec/v1", "Git LFS"),
        (gzip.compress(b'{"salt": "secret"}')[:-6], "truncated gzip"),
        (TEXT.encode("utf-16")[:-1], "truncated UTF-16"),
        (b"PK\x03\x04secret", "zip archive"),
        (b"\x89PNG\0secret", "not a text file"),
        (b"[" * 100_000, "nested deeper"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_is_refused_by_name_and_cause_and_is_never_quoted(data, cause):
    with pytest.raises(UnusableInput, match=f"file.json.*{cause}") as refusal:
        read(data)
    assert "secret" not in str(refusal.value)


def test_what_python_writes_and_strict_json_forbids_is_read():
    assert read(b"[NaN, -Infinity, 1e999, %b, %d]" % (b"9" * 10_000, 2**70)) == [None, None, None, None, 2.0**70]
    assert read(rb'["x\ud83d", "\ud83d\ude00", "\\ud83d"]') == ["x\ufffd", "\U0001f600", "\\ud83d"]


def test_nesting_is_allowed_up_to_the_limit_and_no_further():
    at_limit = b"[" * limits.MAX_NESTING + b"1" + b"]" * limits.MAX_NESTING
    assert read(at_limit)
    with pytest.raises(UnusableInput, match="nested deeper"):
        read(b"[" + at_limit + b"]")


def test_a_gzip_bomb_is_refused_without_being_held_in_memory():
    bomb = gzip.compress(b" " * 10 * limits.MEGABYTE) * 100
    tracemalloc.start()
    try:
        with pytest.raises(UnusableInput, match="unpacked, holds more than the limit of 400 MB"):
            read(bomb)
        assert tracemalloc.get_traced_memory()[1] < 20 * limits.MEGABYTE
    finally:
        tracemalloc.stop()


def test_too_many_values_are_refused_before_they_are_parsed():
    with pytest.raises(UnusableInput, match="JSON values"):
        read(b"[" + b"[]," * (limits.MAX_JSON_VALUES // 2) + b"1]")


@given(st.sampled_from([b"", b"\x1f\x8b", codecs.BOM_UTF16, codecs.BOM_UTF32, b'{"a":']), st.binary(max_size=30))
def test_any_bytes_are_read_or_refused(start, rest):
    with contextlib.suppress(UnusableInput):
        assert "\0" not in decode_text(start + rest, "file")
        read(start + rest)
