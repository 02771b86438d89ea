"""Puts a scenario's recordings before the command line, and compares its answer with the one declared."""

import json
from pathlib import Path

from click.testing import CliRunner, Result

from ropagate.cli.main import main
from tests.example.expectation import Expectation
from tests.example.project_files import POLICY
from tests.example.recordings import Recording
from tests.example.runs import Run
from tests.example.scenario import Scenario

# The start of every salt in jobs.yml, and a string that stands in a model's SQL.
_SECRETS = ("example-salt-of", "asthma")


def assert_verdict(scenario: Scenario, recordings: dict[str, Recording], folder: Path) -> None:
    result = _check(scenario, recordings, folder)
    assert result.exit_code in (scenario.exit if isinstance(scenario.exit, list) else [scenario.exit]), result.output
    assert scenario.says in result.output
    assert [secret for secret in _SECRETS if secret in result.output] == []
    if scenario.changes is not None:
        _assert_changes([Expectation.parse(line) for line in scenario.changes], json.loads(result.stdout)["changes"])


def _assert_changes(expected: list[Expectation], changes: list[dict]) -> None:
    found = "\n".join("{action} {kind} {node} {column}".format_map(change) for change in changes)
    assert expected or not changes, f"Nothing changed, yet the gate reports:\n{found}"
    for expectation in expected:
        assert any(map(expectation.is_met_by, changes)), f"No {expectation} among:\n{found}"
    for change in changes:
        if change["action"] == "review":
            assert any(each.concerns(change) for each in expected), f"Needless review of {change['node']}:\n{found}"


def _check(scenario: Scenario, recordings: dict[str, Recording], folder: Path) -> Result:
    base = _write(scenario.base, recordings, folder / "base")
    if scenario.accepted_head:
        head = _write(scenario.accepted_head, recordings, folder / "head")
        accepted = _ropagate("accept", head, "--base", base, "--reason", "The provider needs it")
        assert accepted.exit_code == 0, accepted.output
    head = _write(scenario.head, recordings, folder / "head")
    return _ropagate("check", head, "--base", base, "--format", "json")


def _write(run: Run, recordings: dict[str, Recording], folder: Path) -> str:
    assert run.key in recordings, "The recording is stale: run `make example`."
    folder.mkdir(exist_ok=True)
    for earlier in folder.glob("*.json"):
        earlier.unlink()
    for name, data in recordings[run.key].items():
        (folder / name).write_bytes(data)
    if POLICY in run.files:
        (folder / POLICY).write_text(run.files[POLICY], encoding="utf-8")
    return str(folder)


def _ropagate(*arguments: str) -> Result:
    return CliRunner().invoke(main, arguments, catch_exceptions=False)
