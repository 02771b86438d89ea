"""What an earlier release stored must open whole, and its approvals must still count."""

import json
import shutil
import zipfile
from pathlib import Path

import pytest

from ropagate.local.stack import LocalStack
from tests.compatibility.story import clinic, shop
from tests.projects import ropagate
from tests.service.driver import Driver, day

SAMPLES = sorted(Path(__file__).parent.glob("format_*"))


@pytest.fixture(params=SAMPLES, ids=lambda folder: folder.name)
def sample(request):
    return request.param


@pytest.fixture
def restored(sample):
    with LocalStack(pump=False) as stack:
        service, table = Driver(stack), stack.client("dynamodb")
        for line in (sample / "items.jsonl").read_text().splitlines():
            table.put_item(TableName=stack.env["ROPAGATE_TABLE"], Item=json.loads(line))
        with zipfile.ZipFile(sample / "objects.zip") as archive:
            for key in archive.namelist():
                service.s3.put_object(Bucket=service.bucket, Key=key, Body=archive.read(key))
        yield service


def test_builds_reviews_and_the_record_open(restored):
    builds = {name: restored.build(name, "branch") for name in ("approved", "pending", "rejected")}
    assert [build["status"] for build in builds.values()] == ["passed", "review_required", "changes_rejected"]
    assert restored.baseline() == "second"
    assert "This needs an Article 9 condition." in json.dumps(restored.review(builds["pending"]))
    assert "officer@example.com" in json.dumps(restored.get("record", format="json"))
    assert restored.get("builds/second/evidence", scope="default")["nodes"]["model.shop.mailing"]["state"] == "not_run"
    nodes = restored.get("builds/pending/evidence", scope="branch")["nodes"]
    assert [nodes[f"model.shop.{name}"]["personal_data"] for name in ("mailing", "care")] == [["email"], ["health"]]


def test_unsent_messages_go_out_and_an_old_approval_covers_a_new_merge(restored):
    assert len(restored.tasks()) == 4
    merge = restored.main(shop("mailing", "greeting"), build="third", revision="ccccccc3", commit_time=day(2))
    assert (merge["status"], restored.baseline(), restored.tasks()) == ("passed", "third", [])


def test_an_old_review_can_be_decided_and_the_audit_chain_goes_on(restored, sample):
    pending = restored.build("pending", "branch")
    restored.approve(pending, obligations={"retention_days": 30, "article_9_condition": "explicit_consent"})
    assert restored.status(pending) == "passed"
    earlier = [json.loads(line) for line in (sample / "audit.jsonl").read_text().splitlines()[:-1]]
    assert restored.audit()[: len(earlier)] == earlier


@pytest.mark.parametrize("sample", SAMPLES[1:], ids=lambda folder: folder.name)
def test_projects_stay_linked_and_follow_the_next_merge(restored):
    def held():
        flows = Driver(restored.stack, "outreach").get("flows", table="audience")["items"]
        return {each["column"]: each["status"] for each in flows}

    assert held() == {"email": "approved"}
    builder = Driver(restored.stack, "clinic")
    builder.approve(builder.main(clinic("id, email, full_name"), commit_time=day(1)), obligations={"retention_days": 9})
    restored.stack.drain()
    assert held() == {"email": "approved", "full_name": "not_reviewed"}


def test_an_audit_export_verifies(sample):
    assert ropagate("audit", "verify", sample / "audit.jsonl").exit_code == 0


def test_a_decision_file_still_covers_each_of_its_changes(sample, tmp_path):
    head, base = shop("mailing", "greeting", "care").write(tmp_path / "head"), shop().write(tmp_path / "base")
    (head / ".ropagate/decisions").mkdir(parents=True)
    shutil.copy(sample / "decision.json", head / ".ropagate/decisions")
    details = next(sample.glob("fingerprints/*"), sample / "decision.json")
    if details.parent != sample:
        shutil.copytree(details.parent, head / ".ropagate/fingerprints")
    report = json.loads(ropagate("check", head, "--base", base, "--format", "json").stdout)
    decided = json.loads(details.read_text())["changes"]
    assert report["verdict"] == "passed"
    assert {each["fingerprint"] for each in report["changes"]} == {each["fingerprint"] for each in decided}
