"""Writes a sample of all that users store: `python -m tests.compatibility.record FOLDER`.

Run it into a new folder when a format changes. The older samples stay, as users' data does.
"""

import json
import shutil
import sys
import tempfile
import zipfile
from pathlib import Path

from ropagate.local.stack import LocalStack
from tests.compatibility.story import clinic, outreach, shop
from tests.projects import ropagate
from tests.service.driver import Driver, day

RETENTION = {"retention_days": 30}
SHORT_LIVED = ("incoming/", "cache/", "exports/")


def play(service):
    """Leaves a moved baseline, and an approved, a pending and a rejected review."""
    service.main(shop(), build="first", revision="aaaaaaa1", commit_time=day(0))
    service.approve(service.push(shop("mailing"), "mailing"), obligations=RETENTION)
    service.main(shop("mailing"), build="second", revision="bbbbbbb2", commit_time=day(1))
    service.approve(service.push(shop("mailing", "greeting"), "greeting", build="approved"), obligations=RETENTION)
    pending = service.push(shop("mailing", "care"), "care", build="pending")
    service.act(pending, "comments", text="This needs an Article 9 condition.")
    service.reject(service.push(shop("mailing").exposure("ads", "mailing"), "ads", build="rejected"))


def play_company(stack):
    """Leaves two linked projects, and an approved review of the flows that cross."""
    reader = Driver(stack, "outreach")
    reader.main(outreach(), commit_time=day(0))
    Driver(stack, "clinic").main(clinic(), commit_time=day(0))
    stack.drain()
    review = reader.post("existing-reviews", activities=[]).json()["review"]
    reader.approve({"review_id": review["id"]}, obligations=RETENTION)
    reader.messages()


def record_service(folder):
    with LocalStack(pump=False) as stack:
        play_company(stack)
        service = Driver(stack)
        play(service)
        items = stack.client("dynamodb").scan(TableName=stack.env["ROPAGATE_TABLE"])["Items"]
        (folder / "items.jsonl").write_text("".join(json.dumps(item, sort_keys=True) + "\n" for item in items))
        with zipfile.ZipFile(folder / "objects.zip", "w", zipfile.ZIP_DEFLATED) as archive:
            for key in (each for each in service.objects() if not each.startswith(SHORT_LIVED)):
                archive.writestr(key, service.s3.get_object(Bucket=service.bucket, Key=key)["Body"].read())
        (folder / "audit.jsonl").write_bytes(service.fetch("audit/export").data)


def record_decision(folder):
    with tempfile.TemporaryDirectory() as scratch:
        head, base = shop("mailing", "greeting", "care").write(Path(scratch, "a")), shop().write(Path(scratch, "b"))
        flags = ["--reason", "Agreed", "--retention-days", "30", "--reviewer", "dpo@example.org", "--standing"]
        flags += ["--article-9-condition", "explicit_consent"]
        shutil.copy(ropagate("accept", head, "--base", base, *flags).stdout.strip(), folder / "decision.json")
        shutil.copytree(head / ".ropagate/fingerprints", folder / "fingerprints")


if __name__ == "__main__":
    sample = Path(sys.argv[1])
    sample.mkdir()
    record_service(sample)
    record_decision(sample)
