import os

import pytest

from ropagate.cli.files import cache
from ropagate.cli.files.cache import DiskCache
from tests.caches import unpacked
from tests.projects import PEOPLE, DbtProject, ropagate
from tests.review.pull_requests import PullRequests


def check(head, base, folder):
    result = ropagate("check", head, "--base", base, "--format", "json", env={"ROPAGATE_CACHE_DIR": str(folder)})
    assert result.exit_code in (0, 1), result.stderr
    return result.exit_code, result.stdout


@pytest.fixture
def pull(tmp_path):
    project = DbtProject().source("people", PEOPLE)
    base = project.write(tmp_path / "base")
    hook = {"post-hook": [{"sql": "set salt = 'hunter2'"}]}
    project.model("hashes", "select md5(email || 'hunter2') x from {people}", config=hook, unrendered_config=hook)
    head = project.write(tmp_path / "head")
    return head, base


@pytest.mark.parametrize("seed", range(8))
def test_a_warm_check_equals_a_cold_one_through_any_series_of_edits(seed, tmp_path):
    pulls = PullRequests(seed)
    for _ in range(4):
        base = pulls.project.write(tmp_path / "base")
        pulls.edit()
        head = pulls.project.write(tmp_path / "head")
        assert check(head, base, "") == check(head, base, tmp_path / "cache") == check(head, base, tmp_path / "cache")


def test_damaged_files_are_ignored(pull, tmp_path):
    cold = check(*pull, tmp_path / "cache")
    files = list((tmp_path / "cache").iterdir())
    for path in files:
        path.write_bytes(path.read_bytes()[:-9])
    assert files
    assert check(*pull, tmp_path / "cache") == cold


def test_no_file_holds_a_literal(pull, tmp_path):
    head, _ = pull
    check(head, head, tmp_path / "cache")
    text = b"".join(unpacked(path.read_bytes()) for path in (tmp_path / "cache").iterdir())
    assert b"md5(email" in text
    assert b"hunter2" not in text


def test_a_warm_cache_lets_no_broken_artifact_through(pull, tmp_path):
    head, base = pull
    check(head, base, tmp_path / "cache")
    manifest = base / "manifest.json"
    manifest.write_text(manifest.read_text().replace('"columns"', '"kolumns"'))
    for _ in range(2):
        result = ropagate("check", head, "--base", base, env={"ROPAGATE_CACHE_DIR": str(tmp_path / "cache")})
        assert result.exit_code == 2


def test_a_full_cache_drops_what_was_used_longest_ago(tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "_MOST_FILES", 2)
    store = DiskCache(tmp_path)
    for key in ("read", "unread"):
        store.put(key, b"value")
    for path in tmp_path.iterdir():
        os.utime(path, (0, 0))
    store.get("read")
    store.put("new", b"value")
    assert [store.get(key) for key in ("read", "unread", "new")] == [b"value", None, b"value"]
