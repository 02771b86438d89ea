import json

import pytest

from ropagate.aws.wiring import wiring
from ropagate.digest import digest
from ropagate.local.stack import LocalStack
from ropagate.service.ports import Key
from tests.projects import ropagate
from tests.service.driver import Driver, shop


@pytest.fixture(scope="module")
def lines():
    """The stack is closed by the time that a test runs, so verifying has no service to ask."""
    with LocalStack(pump=False) as stack:
        service = Driver(stack)
        service.main(shop())
        service.approve(service.main(shop("mailing")), reason="Für Kunden\u2028nötig.")
        exported = ropagate("audit", "export", "--project", "shop")
    assert exported.exit_code == 0
    return exported.stdout.split("\n")[:-1]


def verify(tmp_path, lines, *options, encoding="utf-8"):
    (tmp_path / "audit.jsonl").write_text("\r\n".join(lines), encoding=encoding)
    return ropagate("audit", "verify", tmp_path / "audit.jsonl", *options)


def rehashed(line, **changes):
    entry = json.loads(line) | changes
    del entry["hash"]
    return json.dumps(entry | {"hash": digest(entry)})


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_an_export_verifies_however_it_was_saved(lines, tmp_path, encoding):
    result = verify(tmp_path, lines, "--format", "json", "--hash", json.loads(lines[2])["hash"], encoding=encoding)
    assert json.loads(result.stdout) == {"intact": True, "project": "shop", "entries": 6} | {
        "head": json.loads(lines[-2])["hash"]
    }


def test_a_decision_is_logged_with_who_why_and_on_what(lines):
    entry = json.loads(lines[4])
    assert (entry["type"], entry["actor"]) == ("review.decided", "officer@example.com")
    assert entry["reason"] == "Für Kunden\u2028nötig."
    details = entry["details"]
    assert len(details["files"]["manifest.json"]) == len(details["policy"]) == 64
    assert details["analyser_version"]
    assert details["changes"]["count"] == len(details["changes"]["fingerprints"]) == 1


TAMPERING = {
    "edited": (lambda old: [*old[:4], old[4].replace("officer", "someone"), *old[5:]], "Line 5 was edited"),
    "edited and hashed again": (lambda old: [*old[:4], rehashed(old[4], actor="x"), *old[5:]], "Line 6 does not"),
    "last edited and hashed again": (lambda old: [*old[:5], rehashed(old[5], actor="x"), old[6]], "seal does not"),
    "first dropped": (lambda old: old[1:], "Line 1 holds entry 2"),
    "dropped": (lambda old: old[:2] + old[3:], "Line 3 holds entry 4"),
    "last dropped": (lambda old: old[:5] + old[6:], "counts 6 entries"),
    "reordered": (lambda old: [old[0], old[2], old[1], *old[3:]], "Line 2 holds entry 3"),
    "truncated": (lambda old: old[:4], "cut short"),
    "cut inside a line": (lambda old: [*old[:3], old[3][:50]], "cut short"),
    "key given twice": (lambda old: [*old[:4], '{"actor":"boss",' + old[4][1:], *old[5:]], "Line 5 was edited"),
    "inner key given twice": (lambda old: [old[0].replace('"details":{', '"details":{"base":1,'), *old[1:]], "twice"),
    "seal's key given twice": (lambda old: [*old[:6], '{"entries":1,' + old[6][1:]], "Line 7 was edited"),
    "garbled": (lambda old: [old[0], "{", *old[2:]], "Line 2 is not"),
}


@pytest.mark.parametrize(("tamper", "found"), TAMPERING.values(), ids=TAMPERING)
def test_tampering_is_found_and_located(lines, tmp_path, tamper, found):
    result = verify(tmp_path, tamper(lines))
    assert (result.exit_code, found in result.stderr) == (1, True), result.stderr


def test_a_log_that_was_cut_and_sealed_anew_lacks_the_hash_that_was_kept(lines, tmp_path):
    seal = json.loads(lines[-1])
    forged = [*lines[:3], json.dumps(seal | {"entries": 3, "head": json.loads(lines[2])["hash"]})]
    assert verify(tmp_path, forged).exit_code == 0
    assert verify(tmp_path, forged, "--hash", seal["head"]).exit_code == 1


@pytest.mark.parametrize("text", ["", "<html>Sign in</html>"])
def test_another_kind_of_file_is_unusable(tmp_path, text):
    assert verify(tmp_path, [text]).exit_code == 2


def test_an_entry_that_was_deleted_from_the_table_fails_the_export(service, tmp_path):
    wiring().service.table.delete(Key("AUDIT#shop", f"{2:012}"))
    result = ropagate("audit", "export", "--project", "shop", "-o", tmp_path / "audit.jsonl")
    assert (result.exit_code, "counts 2 entries" in result.stderr) == (1, True)
