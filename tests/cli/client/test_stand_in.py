import gzip

import pytest

from ropagate.artifacts.decode import decode_text
from ropagate.artifacts.load import load_artifacts
from ropagate.cli.client.bundle import pack
from ropagate.errors import UnusableInput

START = b'{"metadata": {"env": {"TOKEN": "s3cret"}}'


@pytest.mark.parametrize(
    "broken",
    [
        b"",
        START,
        START[:-5],
        START + b",\n\n  s3cret: 1}",
        START + b",\ns3cret: 1}",
        START + b"}",
        b"s3cret, and more",
        b"<html>s3cret</html>",
        b"PK\x03\x04s3cret",
        b"\x01\x02\x03\0s3cret",
        gzip.compress(START + b"}")[:-12],
        START.decode().encode("utf-16"),
        b"[" * 3000 + b'"s3cret"',
    ],
    ids=range(13),
)
def test_an_unreadable_file_is_replaced_by_one_with_the_same_fault_and_no_content(broken):
    with pytest.raises(UnusableInput) as real:
        load_artifacts({"manifest.json": broken})
    sent = pack({"manifest.json": broken}, {}).files
    with pytest.raises(UnusableInput) as seen_by_service:
        load_artifacts(sent)
    assert str(seen_by_service.value) == str(real.value)
    [data] = sent.values()
    assert "s3cret" not in (decode_text(data, "sent") if data.startswith(b"\x1f\x8b\x08") else repr(data))
