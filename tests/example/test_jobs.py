"""A scenario proves something only if its job really left the artifacts that the job's name promises."""

import json

import pytest

from tests.example.scenario import read_scenarios

SCENARIOS = {scenario.name: scenario for scenario in read_scenarios()}


@pytest.fixture
def compiled(recordings):
    def base_and_head(name):
        manifests = [json.loads(recordings[run.key]["manifest.json"]) for run in SCENARIOS[name].runs]
        return [{node["name"]: node.get("compiled_code") for node in each["nodes"].values()} for each in manifests]

    return base_and_head


@pytest.mark.parametrize(
    ("scenario", "model", "text"),
    [
        ("the build is in another schema", "customers", '"pull_request"'),
        ("the build has another salt", "newsletter_audience", "example-salt-of-ci"),
        ("the build has another run date", "customers", "2031-07-04"),
        ("the build has another database, schema, salt and run date", "customers", '"sandbox"."dev"'),
        ("the build is empty", "invoices", "where false limit 0"),
        ("the incremental filter appears", "orders", "max(ordered_at)"),
        ("a string changes in a macro that a macro calls", "customer_profiles", "'day'"),
        ("a number changes in a project variable", "customer_profiles", "40"),
    ],
)
def test_the_head_compiles_to_text_that_the_base_lacks(scenario, model, text, compiled):
    base, head = compiled(scenario)
    assert text in head[model]
    assert text not in base[model]


def test_a_full_refresh_compiles_without_the_incremental_branch(compiled):
    base, head = compiled("a full refresh does not drop the flows of an incremental branch")
    assert "delivery_address" in base["parcels"]
    assert "delivery_address" not in head["parcels"]


def test_slim_ci_compiles_only_what_changed_and_reads_its_parents_from_production(compiled):
    _, head = compiled("slim CI leaves a star downstream uncompiled")
    assert {name for name, code in head.items() if code} == {"customers", "int_customer_orders"}
    assert '"analytics"."stg_customers"' in head["customers"]


def test_slim_ci_does_not_compile_a_model_whose_column_meta_changed(compiled):
    _, head = compiled("slim CI sees a claim that is only in a column's meta")
    assert head["newsletter_audience"] is None


def test_the_upgrade_spans_two_releases_of_dbt(recordings):
    manifests = [json.loads(recordings[run.key]["manifest.json"]) for run in SCENARIOS["dbt is upgraded"].runs]
    assert [manifest["metadata"]["dbt_version"].rpartition(".")[0] for manifest in manifests] == ["1.9", "1.11"]
