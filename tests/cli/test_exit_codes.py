"""Exit code 1 means "review required" and 0 "passed", so nothing else may end in either."""

import json
import os
import subprocess
import sys
from datetime import UTC, datetime
from pathlib import Path

import pytest
from click.testing import CliRunner

from ropagate.cli.main import main
from ropagate.service.store.audit import next_entry, write_export
from ropagate.service.store.items import ProjectItem
from tests.projects import PEOPLE, DbtProject, ropagate

NOT_UTF8 = os.fsdecode(b"caf\xe9")
READERS = ["trace", "suggest", "evidence", "record", "where --category email", "explain staged.email", "check --base"]


def shop():
    return DbtProject().source("people", PEOPLE).model("staged", "select * from {people}")


@pytest.fixture
def base(tmp_path):
    return shop().write(tmp_path / "base")


@pytest.fixture
def check(tmp_path, base):
    head = shop().model("mailing", 'select email as "почта" from {staged}').write(tmp_path / "head")
    return ["check", str(head), "--base", str(base)]


def read(command, target):
    words = command.split()
    return ropagate(*words, *([target] if words[-1] == "--base" else []), target)


def run_into(stdout, arguments):
    command = [sys.executable, "-m", "ropagate", *map(str, arguments)]
    return subprocess.run(command, stdout=stdout, stderr=subprocess.PIPE, text=True, check=False)


def fail_with(monkeypatch, error):
    def compare(*_):
        raise error

    monkeypatch.setattr("ropagate.cli.files.compare.compare", compare)


def test_a_bug_has_its_own_code_and_tells_its_place_but_not_its_text(check, monkeypatch):
    fail_with(monkeypatch, ValueError("md5(email || 'pepper')"))
    result = ropagate(*check)
    assert (result.exit_code, result.stdout) == (4, "")
    assert all(words in result.stderr for words in ("a bug in ropagate", "files/compare.py", "ValueError"))
    assert "pepper" not in result.stderr


@pytest.mark.parametrize(
    ("error", "code", "words"),
    [
        (KeyboardInterrupt(), 130, "Interrupted"),
        (MemoryError(), 2, "not enough memory"),
        (PermissionError(13, "Permission denied", "target"), 2, "target cannot be used: Permission denied"),
    ],
)
def test_what_stops_a_command_from_outside_is_no_verdict(check, monkeypatch, error, code, words):
    fail_with(monkeypatch, error)
    result = ropagate(*check)
    assert result.exit_code == code
    assert words in result.stderr


def test_a_reader_that_leaves_early_does_not_change_the_exit_code(base):
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer) as closed:
        result = run_into(closed, ["validate", base])
    assert (result.returncode, result.stderr) == (0, "")


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="there is no device that is always full")
def test_a_result_that_cannot_be_written_is_an_error(base):
    with Path("/dev/full").open("w") as full:
        result = run_into(full, ["validate", base])
    assert result.returncode == 2
    assert "No space left" in result.stderr


@pytest.mark.parametrize("encoding", ["ascii", "cp1252", "cp437"])
def test_text_fits_an_old_code_page_and_markdown_stays_utf8(check, encoding):
    text = CliRunner(charset=encoding).invoke(main, check)
    assert text.exit_code == 1
    assert r"staged.email -> mailing.\u043f" in text.stdout
    markdown = CliRunner(charset=encoding).invoke(main, [*check, "--format", "markdown"])
    assert "staged.email → mailing.почта" in markdown.stdout_bytes.decode()


def test_json_escapes_what_a_terminal_would_obey(tmp_path):
    name = "é\x9b2J\u202e"
    printed = ropagate("trace", DbtProject().source("people", {name: "email"}).write(tmp_path), "--format", "json")
    assert r"é\u009b2J\u202e" in printed.stdout
    assert name in json.loads(printed.stdout)["nodes"]["source.shop.raw.people"]["columns"]


def test_an_argument_in_another_encoding_is_refused_unless_it_names_a_file(check, tmp_path):
    result = ropagate("accept", *check[1:], "--reason", NOT_UTF8)
    assert (result.exit_code, "not UTF-8" in result.stderr) == (2, True)
    folder = shop().write(tmp_path / NOT_UTF8)
    (folder / "manifest.json").rename(folder / f"{NOT_UTF8}.json")
    assert "caf\ufffd.json" in ropagate("validate", folder, "--format", "json").stdout


@pytest.mark.parametrize("command", READERS)
@pytest.mark.parametrize("name", ["catalog.json", "ropagate.yml"])
@pytest.mark.parametrize("put", [Path.mkdir, lambda path: path.symlink_to("gone")], ids=["folder", "broken link"])
def test_a_failed_copy_does_not_pass_for_an_absent_file(base, command, name, put):
    (base / name).unlink(missing_ok=True)
    put(base / name)
    result = read(command, base)
    assert result.exit_code == 2
    assert f"{name} cannot be read" in result.stderr


@pytest.mark.parametrize("command", [*READERS, "validate", "init"])
def test_a_path_that_the_system_refuses_is_unusable_input(command):
    assert read(command, "x" * 5000).exit_code == 2


def test_an_unset_variable_does_not_compare_a_build_with_itself(check, monkeypatch):
    monkeypatch.chdir(check[1])
    assert ropagate("check", ".", "--base", "").exit_code == 2
    assert "the same folder" in ropagate("check", ".", "--base", check[1]).stderr
    assert ropagate(*check).stderr == ""


def test_a_gate_with_no_marks_says_so(tmp_path):
    folders = [DbtProject().source("people", {"email": None}).write(tmp_path / name) for name in ("head", "base")]
    result = ropagate("check", folders[0], "--base", folders[1])
    assert result.exit_code == 0
    assert "No column is marked" in result.stderr


def test_validate_says_when_there_is_no_manifest(base):
    (base / "manifest.json").unlink()
    assert "no manifest" in ropagate("validate", base).stderr


def test_a_mistyped_command_gets_a_hint():
    result = ropagate("chek")
    assert result.exit_code == 2
    assert "Did you mean 'check'?" in result.stderr


def test_an_audit_export_verifies_with_any_line_ends_but_not_against_an_empty_hash(tmp_path):
    entry = next_entry(ProjectItem(project="shop"), datetime.now(UTC), "build", "ci", "", {})
    log = write_export(ProjectItem(project="shop", audit_length=1, audit_hash=entry.hash), [entry])
    (tmp_path / "log").write_bytes(log.replace(b"\n", b"\r"))
    codes = [ropagate("audit", "verify", tmp_path / "log", "--hash", each).exit_code for each in (entry.hash, "")]
    assert codes == [0, 2]


def test_decisions_that_cannot_be_listed_do_not_pass_for_none(base):
    (base / ".ropagate").mkdir()
    (base / ".ropagate/decisions").touch()
    result = ropagate("record", base)
    assert result.exit_code == 2
    assert "decisions cannot be read" in result.stderr
