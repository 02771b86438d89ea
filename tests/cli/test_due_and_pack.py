import hashlib
import io
import json
import zipfile
from datetime import UTC, datetime, timedelta

import pytest

from ropagate.aws.wiring import wiring
from ropagate.reports.pack import BrokenPack, check_pack, make_pack
from ropagate.reports.record.build import build_record
from ropagate.service.queries.inventory import inventory_of
from ropagate.service.store.audit import verify_export
from tests.projects import ropagate
from tests.service.driver import day, empty, service, shop  # noqa: F401

SIGNED = ("--reason", "Checked", "--reviewer", "dpo@example.org")


@pytest.fixture
def target(tmp_path):
    """With one standing approval."""
    head, base = shop("mailing").write(tmp_path / "head"), shop().write(tmp_path / "base")
    assert ropagate("accept", head, "--base", base, "--standing", *SIGNED).exit_code == 0
    return head


def due(target):
    return json.loads(ropagate("due", target, "--format", "json").stdout)


def test_a_due_review_is_completed_with_files_and_renews_a_standing_approval(target, tmp_path):
    (file,) = (target / ".ropagate/decisions").iterdir()
    then = datetime.now(UTC) - timedelta(days=400)
    dates = {"decided_at": then.isoformat(), "expires_at": (then + timedelta(days=1000)).isoformat()}
    file.write_text(json.dumps(json.loads(file.read_text()) | dates))
    shop("mailing").model("more", "select lower(email) as e from {people}").write(target)
    check = ("check", target, "--base", shop("mailing").write(tmp_path / "base"))
    assert (due(target)["activities"][0]["status"], ropagate(*check).exit_code) == ("due", 1)
    assert "due since" in ropagate("record", target).stdout
    assert "ended on" in ropagate("due", target).stdout
    assert "Did you mean 'marketing'" in ropagate("due", target, "--done", "marketting", *SIGNED).stderr
    assert ropagate("due", target, "--done", "marketing", "--renew", *SIGNED).exit_code == 0
    assert (due(target)["activities"][0]["status"], ropagate(*check).exit_code) == ("not_due", 0)


def repacked(data, edit, *, reindex=False):
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        files = {name: archive.read(name) for name in archive.namelist()}
    edit(files)
    if reindex:
        digests = {name: hashlib.sha256(content).hexdigest() for name, content in files.items() if name != "pack.json"}
        files["pack.json"] = json.dumps(json.loads(files["pack.json"]) | {"files": digests}).encode()
    output = io.BytesIO()
    with zipfile.ZipFile(output, "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return output.getvalue()


def swapping(old, new, *prefixes):
    def edit(files):
        files.update({name: data.replace(old, new) for name, data in files.items() if name.startswith(prefixes)})

    return edit


def test_a_pack_verifies_until_any_part_of_it_is_touched(target, tmp_path):
    pack = tmp_path / "pack.zip"
    digest = ropagate("record", target, "--output", pack).stderr.split("--hash`: ")[1][:64]
    whole = pack.read_bytes()
    told = json.loads(ropagate("audit", "verify", pack, "--hash", digest, "--format", "json").stdout)
    assert (told["intact"], told["decisions"], told["head"]) == (True, 1, None)
    for data, cause in [
        (whole[:-50], "cut short"),
        (repacked(whole, swapping(b"consent", b"contract", "record.html")), "record.html was edited"),
        (repacked(whole, lambda files: files.pop("record.xlsx")), "record.xlsx is missing"),
        (repacked(whole, lambda files: files.update(extra=b"")), "extra was added"),
        (repacked(whole, swapping(b"365", b"36", "policy/"), reindex=True), "policy is not the one"),
        (repacked(whole, swapping(b"Checked", b"Other", "decisions/"), reindex=True), "not among the decisions"),
        (repacked(whole, swapping(b"Checked", b"Other", "decisions/", "record"), reindex=True), "another pack"),
    ]:
        pack.write_bytes(data)
        result = ropagate("audit", "verify", pack, "--hash", digest)
        assert (result.exit_code, cause in result.stderr) == (1, True), result.stderr


def test_the_log_vouches_for_the_record_the_policy_and_the_decisions(service):  # noqa: F811
    earlier = service.fetch("audit/export").data
    service.approve(service.main(shop("mailing"), commit_time=day(1)))
    log, held = service.fetch("audit/export").data, inventory_of(wiring().service, service.project)
    record = build_record(held.statuses, held.provenance)
    parts = (record, held.statuses.analysis.policy, held.statuses.decisions)
    pack = make_pack(*parts, log=log).content
    checked = check_pack(pack, verify_export, verify_export(earlier.decode()).head)
    assert (checked.head, checked.decisions) == (record.provenance.audit_head, 1)
    for data, cause in [
        (make_pack(*parts, log=earlier).content, "an older one"),
        (make_pack(*parts).content, "audit.jsonl is missing"),
        (repacked(pack, swapping(b"Needed.", b"Other.", "decisions/", "record"), reindex=True), "tells it otherwise"),
    ]:
        with pytest.raises(BrokenPack, match=cause):
            check_pack(data, verify_export)
