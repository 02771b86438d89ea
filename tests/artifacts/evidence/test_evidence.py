import pytest
from pydantic import TypeAdapter

from ropagate.artifacts.evidence.gather import Evidence
from tests.artifacts.recorded import RELEASES, as_v2_preview, evidence_of, find_test, recorded, result_of

CUSTOMERS, FRAGILE, AFTER = (f"model.shop.{name}" for name in ("customers", "fragile", "after_fragile"))


def model_states(evidence):
    return {uid.split(".")[-1]: node.state for uid, node in evidence.nodes.items() if node.kind == "model"}


def joined(manifest_from, *results_from, release="1.12"):
    results = {f"run_results_{name}.json": recorded(name, release)["run_results.json"] for name in results_from}
    return {"manifest.json": recorded(manifest_from, release)["manifest.json"], **results}


def with_freshness(release):
    return recorded("build", release) | {"sources.json": recorded("freshness", release)["sources.json"]}


@pytest.mark.parametrize("release", [*RELEASES, "v2"])
def test_a_build_with_errors_and_skips_reads_the_same_in_every_version(release):
    evidence = evidence_of(as_v2_preview(with_freshness("1.12")) if release == "v2" else with_freshness(release))
    assert model_states(evidence) == {
        **dict.fromkeys(["customers", "contacts", "orders"], "built"),
        "fragile": "errored",
        "after_fragile": "skipped",
        "reachable": "not_run",
    }
    tests = ["unique_customers", "accepted_values_contacts_id", "accepted_values_contacts_email", "not_null_after"]
    assert [find_test(evidence.nodes, name).state for name in tests] == ["passed", "warned", "failed", "skipped"]
    assert evidence.sources["source.shop.raw.customers"].freshness == "stale"
    assert evidence.sources["source.shop.raw.orders"].freshness == "fresh"
    # Later releases leave out a source whose query fails.
    assert evidence.sources["source.shop.raw.missing"].freshness == (
        "errored" if release in RELEASES[:-1] else "not_checked"
    )
    mailer = evidence.exposures["exposure.shop.mailer"]
    assert (mailer.failed, mailer.stale) == ((AFTER, FRAGILE), ("source.shop.raw.customers",))


@pytest.mark.parametrize("command", ["parse", "ls", "freshness", "compile", "generate"])
def test_commands_that_build_nothing_leave_every_node_not_run(command):
    evidence = evidence_of(recorded(command))
    assert {node.state for node in evidence.nodes.values() if node.kind != "operation"} == {"not_run"}
    assert evidence.exposures["exposure.shop.mailer"].unconfirmed == (AFTER,)


@pytest.mark.parametrize(
    ("command", "unique_id", "state"),
    [
        ("run", CUSTOMERS, "built"),
        ("run", "seed.shop.countries", "not_run"),
        ("test", CUSTOMERS, "not_run"),
        ("test", "unit_test.shop.customers.keeps_the_customer", "passed"),
        ("seed", "seed.shop.countries", "built"),
        ("snapshot", "snapshot.shop.customer_history", "built"),
        ("run-operation", CUSTOMERS, "not_run"),
        ("clone", CUSTOMERS, "cloned"),
        ("retry", FRAGILE, "built"),
        ("empty", CUSTOMERS, "built_empty"),
    ],
)
def test_each_command_shows_only_what_it_ran(command, unique_id, state):
    assert evidence_of(recorded(command)).nodes[unique_id].state == state


@pytest.mark.parametrize(("rows", "populated"), [(0, []), (1, ["seed.shop.countries"])])
def test_an_empty_build_populates_only_the_seeds_that_it_loads(rows, populated):
    artifacts = recorded("empty")
    result_of(artifacts, "seed.shop.countries")["adapter_response"]["rows_affected"] = rows
    assert [uid for uid, node in evidence_of(artifacts).nodes.items() if node.populated] == populated


@pytest.mark.parametrize(
    ("status", "state"),
    [("partial success", "partial"), ("no-op", "no_op"), ("Reused", "reused"), ("teleported", "unknown")],
)
def test_rarer_statuses_keep_their_own_state(status, state):
    artifacts = recorded("run")
    result_of(artifacts, CUSTOMERS)["status"] = status
    assert evidence_of(artifacts).nodes[CUSTOMERS].state == state


@pytest.mark.parametrize(
    ("command", "arguments", "state"),
    [
        ("build", {"which": "rpc"}, "built"),
        ("generate", {"which": "rpc"}, "unknown"),
        ("generate", {"which": "rpc", "rpc_method": "docs.generate"}, "not_run"),
    ],
)
def test_under_an_unknown_command_success_needs_the_warehouses_answer(command, arguments, state):
    artifacts = recorded(command, "1.0")
    artifacts["run_results.json"]["args"] = arguments
    assert evidence_of(artifacts).nodes[CUSTOMERS].state == state


def test_the_newest_real_result_wins_and_says_where_it_came_from():
    evidence = evidence_of(joined("full-parse", "retry", "build", "full-parse"))
    assert [run.command for run in evidence.runs] == ["build", "build", "compile"]
    sources = {uid: (evidence.nodes[uid].state, evidence.nodes[uid].artifact) for uid in (CUSTOMERS, FRAGILE)}
    assert sources == {CUSTOMERS: ("built", "run_results_build.json"), FRAGILE: ("built", "run_results_retry.json")}
    assert evidence.nodes[FRAGILE].invocation_id == evidence.runs[1].invocation_id != evidence.runs[0].invocation_id


def test_a_catalog_from_another_invocation_is_told_apart():
    evidence = evidence_of(recorded("build") | recorded("generate-no-compile"))
    assert {record.name: record.command for record in evidence.artifacts} == {
        "catalog.json": "",
        "manifest.json": "build",
        "run_results.json": "build",
    }


@pytest.mark.parametrize(
    ("manifest", "results", "release"),
    [*(("generate", "build", release) for release in RELEASES), ("full-parse", "empty", "1.12")]
    + [(manifest, "build", "1.12") for manifest in ("full-parse", "parse", "test")],
)
def test_results_stay_attached_to_unchanged_code_in_a_later_manifest(manifest, results, release):
    alone = evidence_of(recorded(results, release)).nodes
    later = evidence_of(joined(manifest, results, release=release)).nodes
    assert {uid: node.state for uid, node in later.items()} == {uid: node.state for uid, node in alone.items()}


@pytest.mark.parametrize("has_sql", [True, False])
@pytest.mark.parametrize("manifest", ["edit-parsed", "edit-compiled"])
def test_results_are_never_attached_to_a_model_edited_since(manifest, has_sql):
    artifacts = joined(manifest, "before-edit")
    for result in artifacts["run_results_before-edit.json"]["results"]:
        result["compiled_code"] = result["compiled_code"] if has_sql else None
    evidence = evidence_of(artifacts)
    assert [name for name, state in model_states(evidence).items() if state != "built"] == [
        "after_fragile",
        "reachable",
    ]
    assert "changed since" in evidence.nodes[AFTER].note


@pytest.mark.parametrize("fields", [["compiled_code"], ["raw_code", "compiled_code"]])
@pytest.mark.parametrize("unique_id", [FRAGILE, CUSTOMERS, "model.shop.contacts"])
def test_different_sql_outranks_a_shared_invocation_id(unique_id, fields):
    artifacts = recorded("before-edit")
    for field in fields:
        artifacts["manifest.json"]["nodes"][unique_id][field] += " limit 1"
    assert evidence_of(artifacts).nodes[unique_id].state == "not_run"


@pytest.mark.parametrize(
    ("raw", "ran", "now"),
    [
        ("select '{{ run_started_at }}' as day", "select '2026-01-01' as day", "select '2026-01-02' as day"),
        ("-- it's run {{ invocation_id }}\nselect 1", "-- it's run a1\nselect 1", "-- it's run b2\nselect 1"),
        ("select 1 from {{ ref('a') }}", 'select 1 from "db"."prod"."a"', 'select 1 from "db"."ci"."a"'),
        ("{{ config(post_hook='analyze {{ this }} now') }} select '{{ x }}'", "select 'a'", "select 'b'"),
        ("{% set x %}a{% endset %}select '{{ x }}'{% if y %}, 2{% endif %}", "select 'a'", "select 'b'"),
    ],
    ids=["a date", "a comment", "a deferred parent", "braces in config", "blocks"],
)
def test_what_dbt_renders_anew_is_no_change(raw, ran, now):
    artifacts = joined("full-parse", "run")
    artifacts["run_results.json"] = artifacts.pop("run_results_run.json")
    artifacts["manifest.json"]["nodes"][CUSTOMERS] |= {"raw_code": raw, "compiled_code": now}
    result_of(artifacts, CUSTOMERS)["compiled_code"] = ran
    assert evidence_of(artifacts).nodes[CUSTOMERS].state == "built"


def test_a_result_that_cannot_be_matched_to_code_says_so():
    artifacts = as_v2_preview(recorded("build") | {"manifest.json": recorded("full-parse")["manifest.json"]})
    artifacts["run_results.json"]["args"].pop("empty")
    node = evidence_of(artifacts).nodes[CUSTOMERS]
    assert node.state == "built"
    assert "cannot confirm that this is the code that ran" in node.note
    assert "do not say whether it ran with --empty" in node.note


@pytest.mark.parametrize("wrapper", ["where false limit 0", "limit 0"])
@pytest.mark.parametrize("shown_in", ["manifest.json", "run_results.json"])
@pytest.mark.parametrize(("command", "state"), [("empty", "built_empty"), ("build", "built")])
def test_on_v2_only_the_sql_shows_an_empty_build(command, state, shown_in, wrapper):
    sql = {uid: node.get("compiled_code") or "" for uid, node in recorded(command)["manifest.json"]["nodes"].items()}
    artifacts = as_v2_preview(recorded(command))
    artifacts["run_results.json"]["args"] = {"command": "build", "which": "build"}
    if shown_in == "run_results.json":
        artifacts["manifest.json"] = as_v2_preview(recorded("compile"))["manifest.json"]
    for result in artifacts["run_results.json"]["results"]:
        holder = result if shown_in == "run_results.json" else artifacts[shown_in]["nodes"].get(result["unique_id"], {})
        holder["compiled_code"] = sql.get(result["unique_id"], "").replace("where false limit 0", wrapper)
    node = evidence_of(artifacts).nodes[CUSTOMERS]
    assert (node.state, node.populated, "--empty" in node.note) == (state, state == "built", False)


def test_results_of_another_project_are_counted_and_not_attached():
    artifacts = recorded("run")
    result_of(artifacts, CUSTOMERS)["unique_id"] = "model.other.customers"
    evidence = evidence_of(artifacts)
    assert (evidence.runs[0].unmatched, evidence.nodes[CUSTOMERS].state) == (1, "not_run")


def test_wall_clock_and_node_times_are_separate_figures():
    artifacts = recorded("seed")
    results = artifacts["run_results.json"]
    results["elapsed_time"] = 3.0
    for result in results["results"]:
        result["execution_time"] = 2.0
    (run,) = evidence_of(artifacts).runs
    assert (run.wall_clock_seconds, run.summed_node_seconds) == (3.0, 2.0 * len(results["results"]))


def test_adapter_responses_keep_only_query_ids_and_row_counts():
    artifacts = recorded("run")
    result_of(artifacts, CUSTOMERS)["adapter_response"] = {"_message": "secret", "query_id": "q-1", "rows_affected": 9}
    evidence = evidence_of(artifacts)
    assert (evidence.nodes[CUSTOMERS].query_id, evidence.nodes[CUSTOMERS].rows_affected) == ("q-1", 9)
    assert "secret" not in repr(evidence)


def test_an_exposure_stands_on_the_failed_tests_of_its_parents():
    artifacts = recorded("build")
    artifacts["manifest.json"]["exposures"]["exposure.shop.mailer"]["depends_on"]["nodes"] = ["model.shop.contacts"]
    (failed,) = evidence_of(artifacts).exposures["exposure.shop.mailer"].failed
    assert failed.startswith("test.shop.accepted_values_contacts_email")


def test_evidence_survives_storage():
    evidence, adapter = evidence_of(as_v2_preview(with_freshness("1.12"))), TypeAdapter(Evidence)
    assert adapter.validate_json(adapter.dump_json(evidence)) == evidence
