import gzip
import json
import re
from dataclasses import replace

import pytest

from ropagate.review.changes import ChangeKind
from tests.example import second_project
from tests.example.expectation import Expectation
from tests.example.gate import assert_verdict
from tests.example.project_files import POLICY, edited
from tests.example.record import declared_runs, record
from tests.example.recordings import read_recordings
from tests.example.scenario import PRODUCTION, Scenario, read_scenarios
from tests.example.story import SHIPPED, STORY

SCENARIOS = read_scenarios()


def test_the_archive_holds_exactly_the_runs_that_are_declared(recordings):
    runs = declared_runs()
    assert [name for key, (name, _) in runs.items() if key not in recordings] == [], "Run `make example`."
    assert recordings.keys() == runs.keys(), "Run `make example`."


def test_a_recording_goes_stale_with_anything_that_dbt_reads():
    run = Scenario("unedited", exit=0).head
    others = [
        replace(run, files=edited(run.files, {"orders.sql": {"(append)": " "}})),
        replace(run, job="slim"),
        replace(run, after=replace(PRODUCTION, job="first run")),
        replace(run, dbt="1.9"),
    ]
    assert run.key not in [other.key for other in others]
    assert replace(run, files=edited(run.files, {POLICY: None})).key == run.key


def test_an_edit_that_no_longer_applies_is_refused():
    with pytest.raises(ValueError, match="exactly once"):
        edited(PRODUCTION.files, {"orders.sql": {"text that is not there": ""}})


def test_the_scenarios_expect_every_kind_of_change_and_no_unknown_one():
    lines = [line for scenario in SCENARIOS for line in scenario.changes or ()]
    of_pull_requests = {*ChangeKind} - {ChangeKind.EXISTING, ChangeKind.REVIEW_DUE}
    assert {kind for line in lines for kind in Expectation.parse(line).kinds} == {"any", *of_pull_requests}


@pytest.mark.parametrize("name", STORY)
def test_the_demo_ships_the_current_recording(name, recordings):
    assert (SHIPPED / name / POLICY).read_text(encoding="utf-8") == STORY[name].files[POLICY], "Run `make example`."
    recording = recordings[STORY[name].key]
    assert len(recording) == 4
    for file, data in recording.items():
        shipped = json.loads(gzip.decompress((SHIPPED / name / f"{file}.gz").read_bytes()))
        assert shipped["metadata"] == json.loads(data)["metadata"]


def test_the_demo_ships_its_second_project_as_it_is_now():
    assert second_project.is_current(), "Run `make example`."


def test_the_shipped_artifacts_name_no_machine_or_user():
    texts = [gzip.decompress(path.read_bytes()) for path in SHIPPED.glob("*/*.gz")]
    assert len(texts) == 9
    assert [found for text in texts for found in re.findall(rb'/(?:tmp|home|Users|var)/|"user_id": "', text)] == []


@pytest.mark.deployed
def test_real_dbt_run_afresh_gives_the_same_verdict(tmp_path):
    [scenario] = [each for each in SCENARIOS if each.name == "slim CI leaves a star downstream uncompiled"]
    archive = tmp_path / "fresh.tar.xz"
    assert record(scenario.runs, archive)
    assert_verdict(scenario, read_recordings(archive), tmp_path)
