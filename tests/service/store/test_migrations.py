"""The sample of format 1, on the in-memory ports: a migration may die at any call, or meet another."""

import json
import zipfile
from contextlib import suppress
from itertools import count
from pathlib import Path

import pytest

from ropagate.aws.table import _row
from ropagate.service.store.migrations import m002_reviews_by_date
from tests.compatibility.story import shop
from tests.service.in_memory import MemoryDriver

SAMPLE = Path(__file__).parents[2] / "compatibility" / "format_1"


@pytest.fixture(autouse=True)
def in_several_parts(monkeypatch):
    monkeypatch.setattr(m002_reviews_by_date, "_AT_ONCE", 3)


def restored():
    service = MemoryDriver()
    for item in map(json.loads, (SAMPLE / "items.jsonl").read_text().splitlines()):
        service.ports.table.put(row := _row(item))
        if "version" in item:
            service.ports.table.versions[row.key] = int(item["version"]["N"])
    with zipfile.ZipFile(SAMPLE / "objects.zip") as archive:
        for key in archive.namelist():
            service.ports.bucket.put(key, archive.read(key))
    return service


def all_of(service):
    reviews = service.get("/api/reviews", order="date")["items"]
    builds = [each["status"] for each in service.get("builds")["items"]]
    return reviews, builds, service.get("decisions"), service.audit()


def at_write(service, position, mishap):
    """Runs the mishap, with the write as its argument, in place of the write at that position."""
    writes, struck = count(), []
    for port, name in ((service.ports.table, "transact"), (service.ports.bucket, "put")):

        def write(*arguments, real=getattr(port, name)):  # noqa: B008
            if next(writes) != position:
                return real(*arguments)
            struck.append(position)
            return mishap(lambda: real(*arguments))

        setattr(port, name, write)
    return struck


def die_before(service, write):
    raise ConnectionError


def die_after(service, write):
    write()
    raise ConnectionError


def be_overtaken(service, write):
    service.get("")
    write()


@pytest.mark.parametrize("mishap", [die_before, die_after, be_overtaken])
def test_a_migration_ends_the_same_whatever_happens_at_any_write(mishap):
    clean = all_of(restored())
    assert clean[3] == [json.loads(line) for line in (SAMPLE / "audit.jsonl").read_text().splitlines()[:-1]]
    for position in count():
        service = restored()
        struck = at_write(service, position, lambda write, service=service: mishap(service, write))
        with suppress(ConnectionError):
            service.fetch("")
        assert all_of(service) == clean
        if not struck:
            break
    assert position > 5


def test_old_reviews_are_found_by_outcome_and_decider():
    closed = restored().get("/api/reviews", order="date", decided_by="officer@example.com")["items"]
    assert [(each["status"], each["approved_count"] > 0) for each in closed] == [
        ("rejected", False),
        *[("approved", True)] * 2,
    ]


def test_a_review_that_was_pending_raises_no_second_task_and_decides_old_and_new_builds():
    service = restored()
    old = service.build("pending", "branch")
    service.messages()
    new = service.push(shop("mailing", "care"), "care")
    assert (new["review_id"], service.news()) == (old["review_id"], [])
    service.approve(new, obligations={"retention_days": 30, "article_9_condition": "explicit_consent"})
    assert (service.status(old), service.status(new)) == ("passed", "passed")


def test_an_old_approval_can_be_revoked_and_never_lapses():
    service = restored()
    approved = service.build("approved", "branch")
    service.travel(days=4000)
    assert service.status(approved) == "passed"
    assert (service.revoke(approved)["status"], service.status(approved)) == ("pending", "review_required")
