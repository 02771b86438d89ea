import json

import pytest

from tests.projects import PEOPLE, DbtProject, ropagate

POLICY = "activities: {crm: {select: ['*'], retention_days: %s, retention_from: [closed_at, joined_at]}}"
TEST = "ropagate_retention_history"


def crm(days=365):
    project = DbtProject().source("people", PEOPLE | {"joined_at": None})
    project.model("history", "select email, joined_at from {people}", kind="snapshot")
    return project.model("log", "select email from {people}", config={"materialized": "incremental"}).policy(
        POLICY % days
    )


def export(project, folder):
    result = ropagate("export", project.write(folder / "target"), "--to", "retention-tests", "-o", folder / "tests")
    assert result.exit_code == 0, result.stderr
    return {path.stem: path.read_text() for path in (folder / "tests").iterdir()}, result.stderr


def after_run(project, code, status="pass", failures=0, **arguments):
    project.model(TEST, "select 1 from {history}", kind="test", raw_code=code, compiled_code="select 1")
    result = {
        "unique_id": f"test.shop.{TEST}",
        "status": status,
        "failures": failures,
        "timing": [{"name": "execute", "started_at": "2026-03-30T09:00:00Z", "completed_at": "2026-03-30T09:00:01Z"}],
        "thread_id": "1",
        "execution_time": 1,
        "adapter_response": {},
        "message": None,
    }
    metadata = {"dbt_schema_version": "https://schemas.getdbt.com/dbt/run-results/v6.json", "dbt_version": "1.10.0"}
    results = {"metadata": metadata, "results": [result], "elapsed_time": 1, "args": {"which": "build"} | arguments}
    project.extra_files["run_results.json"] = json.dumps(results).encode()
    return project


def recorded(project, folder):
    target = project.write(folder / "later")
    [activity] = json.loads(ropagate("record", target, "--format", "json").stdout)["activities"]
    gaps = [
        gap["message"] for gap in activity["gaps"] if gap["field"] == "retention_from" and "history" in gap["message"]
    ]
    return " ".join(ropagate("record", target).stdout.split()), gaps


def test_each_table_with_the_column_gets_a_test_and_a_lasting_one_without_is_named(tmp_path):
    tests, notes = export(crm(), tmp_path)
    assert set(tests) == {TEST, "ropagate_retention_raw_people"}
    assert "log gets no test. Name the column" in notes
    assert "email" not in tests[TEST]


def test_a_column_with_a_shorter_period_is_tested_apart(tmp_path):
    project = crm().model(
        "history", "select * from {people}", kind="snapshot", columns={"email": {"retention_days": 30}}
    )
    first, second = export(project, tmp_path)[0][TEST].split("\n   or ")
    assert ("-365" in first, "-30" in second, '"email") }} is not null' in second) == (True, True, True)


def test_a_models_own_meta_outranks_its_activity_and_a_missing_column_is_said(tmp_path):
    project = crm()
    project.nodes["history"]["meta"] = {"retention_from": "DBT_VALID_TO"}
    project.nodes["log"]["meta"] = {"retention_from": "seen_at"}
    tests, notes = export(project, tmp_path)
    assert '"dbt_valid_to"' in tests[TEST]
    assert "names seen_at, and it has no such column" in notes


def test_a_second_export_removes_its_own_stale_tests_and_no_others(tmp_path):
    export(project := crm(), tmp_path)
    (tmp_path / "tests/mine.sql").write_text("select 1")
    del project.nodes["history"]
    assert set(export(project, tmp_path)[0]) == {"mine", "ropagate_retention_raw_people"}


@pytest.mark.parametrize(
    ("run", "words", "gap"),
    [
        ({}, "history: checked on 2026-03-30", None),
        ({"status": "fail", "failures": 3}, "history: overdue: 3 rows on 2026-03-30", "is overdue"),
        ({"status": "pass", "failures": 3}, "history: overdue: 3 rows", "is overdue"),
        ({"status": "skipped"}, "not checked", "do not show that its test ran"),
        ({"status": "error"}, "not checked", "do not show that its test ran"),
        ({"empty": True}, "not checked", "do not show that its test ran"),
        ({"status": "success", "which": "generate"}, "not checked", "do not show that its test ran"),
    ],
)
def test_the_record_says_only_what_the_run_shows(run, words, gap, tmp_path):
    text, gaps = recorded(after_run(crm(), export(crm(), tmp_path)[0][TEST], **run), tmp_path)
    assert words in text
    assert [gap in each for each in gaps] == ([True] if gap else [])


@pytest.mark.parametrize(
    ("days", "edit", "counts"),
    [
        (365, lambda code: code.replace("\n", "\r\n  ").replace("select", "SELECT"), True),
        (30, str, False),
        (365, lambda code: code + " and false", False),
    ],
    ids=["formatted", "period shortened", "edited"],
)
def test_a_result_counts_only_for_the_test_that_the_policy_asks_for(days, edit, counts, tmp_path):
    text, gaps = recorded(after_run(crm(days), edit(export(crm(), tmp_path)[0][TEST])), tmp_path)
    assert ("history: checked on" in text, not gaps) == (counts, counts)


@pytest.mark.parametrize(
    ("config", "status", "words"),
    [
        ({"warn_if": ">100", "error_if": ">100"}, "pass", "not checked"),
        ({"warn_if": ">100", "severity": "WARN"}, "pass", "not checked"),
        ({"warn_if": ">100"}, "pass", "history: checked on"),
        ({"error_if": ">100", "warn_if": "> 0"}, "pass", "history: checked on"),
        ({"warn_if": ">100", "error_if": ">100"}, "fail", "history: overdue"),
    ],
)
def test_a_pass_counts_only_if_one_overdue_row_would_have_shown(config, status, words, tmp_path):
    project = after_run(crm(), export(crm(), tmp_path)[0][TEST], status)
    project.nodes[TEST]["config"] |= config
    text, gaps = recorded(project, tmp_path)
    assert (words in text, not gaps) == (True, "checked on" in words)


def test_a_lasting_table_without_a_test_is_a_gap(tmp_path):
    [gap] = recorded(crm(), tmp_path)[1]
    assert gap.startswith("history outlives a rebuild, and its retention is not checked. Run `ropagate export")
