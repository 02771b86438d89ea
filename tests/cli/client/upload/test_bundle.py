import gzip

import pytest

from ropagate.artifacts.load import load_artifacts
from ropagate.cli.client.upload.bundle import pack
from ropagate.errors import UnusableInput
from ropagate.privacy.policy.bundle import read_bundle, scrub_bundle
from tests.cli.client.builds import POLICY, shop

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
def test_an_unreadable_file_is_refused_as_validate_would_and_with_none_of_its_content(broken):
    with pytest.raises(UnusableInput) as real:
        load_artifacts({"manifest.json": broken})
    with pytest.raises(UnusableInput) as refusal:
        pack({"manifest.json": broken}, {})
    assert str(refusal.value) == str(real.value)
    assert "s3cret" not in str(refusal.value)


@pytest.mark.parametrize("save", [gzip.compress, lambda data: data.decode().encode("utf-16")])
def test_files_mean_the_same_to_the_service_however_they_were_saved(save):
    clean = shop().files()
    saved = {name: save(data) for name, data in clean.items()}
    sent = pack(saved, scrub_bundle(saved))
    assert load_artifacts(sent).project == load_artifacts(clean).project
    assert read_bundle(sent) == read_bundle({"ropagate.yml": POLICY.encode()})


def test_two_different_manifests_stay_two():
    other = gzip.compress(shop("email").files()["manifest.json"])
    with pytest.raises(UnusableInput, match="manifest"):
        load_artifacts(pack(shop().files() | {"manifest.json.gz": other}, {}))
