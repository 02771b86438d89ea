import pytest

from ropagate.artifacts.model import NodeKind, RelationName
from tests.artifacts.recorded import RELEASES, as_v2_preview, evidence_of, find_test, project_of, recorded, result_of
from tests.projects import PEOPLE, DbtProject

CUSTOMERS = "model.shop.customers"


def model(**fields):
    return DbtProject().model("m", "select 1", **fields).project().nodes["model.shop.m"]


def source(**fields):
    return DbtProject().source("people", PEOPLE, **fields).project().nodes["source.shop.raw.people"]


@pytest.mark.parametrize("release", RELEASES)
def test_every_version_is_read_into_the_same_project(release):
    project = project_of(recorded("generate", release))
    nodes = project.nodes
    customers, contacts, orders = (nodes[f"model.shop.{name}"] for name in ("customers", "contacts", "orders"))
    raw = nodes["source.shop.raw.customers"]
    assert (project.name, project.adapter) == ("shop", "duckdb")
    assert {column.name: column.meta for column in raw.columns} == {"id": {}, "email": {"gdpr_category": "email"}}
    assert (raw.meta, raw.yaml_file) == ({"owner": "crm"}, "models/schema.yml")
    assert "env_var" in customers.raw_code
    assert "planted-salt" in customers.compiled_code
    assert (customers.parents, customers.yaml_file) == ((raw.unique_id,), "models/schema.yml")
    assert (contacts.relation.schema, contacts.relation.identifier) == ("analytics", "contact_list")
    assert contacts.hooks == ("select 1",)
    assert nodes["snapshot.shop.customer_history"].relation.schema == "history"
    assert (raw.keys, customers.keys, orders.keys, contacts.keys) == (("id",), ("id",), ("id",), ())
    assert orders.foreign_keys == {"customer_id": customers.unique_id}
    assert customers.foreign_keys == {}
    assert [node for node in nodes.values() if node.stores_failures] == [find_test(nodes, "accepted_values_contacts_e")]
    assert nodes["operation.shop.shop-on-run-start-0"].raw_code == "create schema if not exists raw"
    assert project.exposures["exposure.shop.mailer"].parents == ("model.shop.after_fragile",)
    assert list(project.catalog[customers.unique_id].columns) == ["id", "email", "email_hash"]


def test_unit_tests_and_functions_are_nodes():
    artifacts = recorded("build")
    manifest = artifacts["manifest.json"]
    manifest["functions"] = {
        "function.shop.f": manifest["nodes"]["model.shop.customers"] | {"resource_type": "function"}
    }
    nodes = project_of(artifacts).nodes
    assert nodes["unit_test.shop.customers.keeps_the_customer"].kind is NodeKind.UNIT_TEST
    assert nodes["function.shop.f"].kind is NodeKind.FUNCTION


@pytest.mark.parametrize("kept", [("manifest.json", "run_results.json"), ("manifest.json",)])
def test_the_store_failures_flag_shows_with_or_without_run_results(kept):
    artifacts = {name: artifact for name, artifact in recorded("store-failures").items() if name in kept}
    assert find_test(project_of(artifacts).nodes, "unique_customers_id").stores_failures


@pytest.mark.parametrize(
    ("config", "stores"),
    [
        ({"store_failures_as": "view"}, True),
        ({"store_failures": True, "store_failures_as": "ephemeral"}, False),
        ({"store_failures": False}, False),
    ],
)
def test_a_tests_own_config_outranks_the_flag(config, stores):
    artifacts = recorded("store-failures")
    find_test(artifacts["manifest.json"]["nodes"], "unique_customers_id")["config"] |= config
    assert find_test(project_of(artifacts).nodes, "unique_customers_id").stores_failures is stores


@pytest.mark.parametrize(
    ("written", "parts"),
    [
        ('"my.db"."a ""b"""."T"', ("my.db", 'a "b"', "T")),
        ("`my-project`.`sales`.`events_*`", ("my-project", "sales", "events_*")),
        ("`my-project.sales.t`", ("my-project", "sales", "t")),
        ("[db].[dbo].[a b]", ("db", "dbo", "a b")),
        ("sales.t", ("warehouse", "sales", "t")),
        (None, ("warehouse", "analytics", "m")),
    ],
)
def test_relation_name_outranks_the_alias(written, parts):
    assert model(relation_name=written).relation == RelationName(*parts)


def test_a_snapshot_is_also_known_by_its_target_schema():
    project = DbtProject().model("s", "select 1", kind="snapshot", config={"target_schema": "history"}).project()
    assert project.nodes["snapshot.shop.s"].other_relations == (RelationName("warehouse", "history", "s"),)


def test_an_external_source_is_read_by_its_name_in_the_manifest_and_in_results_alike():
    artifacts = recorded("run")
    location = artifacts["manifest.json"]["sources"]["source.shop.lake.countries"]["relation_name"]
    for holder in (artifacts["manifest.json"]["nodes"][CUSTOMERS], result_of(artifacts, CUSTOMERS)):
        holder["compiled_code"] = holder["compiled_code"].replace('"warehouse"."raw"."customers"', location)
    nodes = project_of(artifacts).nodes
    assert location == "read_csv('seeds/countries.csv')"
    assert str(nodes["source.shop.lake.countries"].relation) == "warehouse.lake.countries"
    assert nodes[CUSTOMERS].compiled_code.endswith('from "warehouse"."lake"."countries"')
    assert evidence_of(artifacts).nodes[CUSTOMERS].state == "built"


def test_a_location_that_two_sources_share_is_given_to_neither():
    project = DbtProject().source("a", PEOPLE, relation_name="'x.csv'").source("b", PEOPLE, relation_name="'x.csv'")
    nodes = project.model("m", "select 1 from {a}").project().nodes
    assert nodes["model.shop.m"].compiled_code == "select 1 from 'x.csv'"


def test_meta_is_merged_key_by_key_with_the_most_specific_winning():
    node = source(
        source_meta={"a": "source", "b": "source"},
        meta={"b": "table", "c": "table", "d": "table"},
        config={"meta": {"c": "config", "d": None}},
    )
    assert node.meta == {"a": "source", "b": "table", "c": "config", "d": "table"}


def test_grantees_come_from_every_privilege_and_from_authorised_views():
    config = {
        "grants": {"select": ["bi"], "+select": "crm", "roles/bigquery.dataViewer": ["group:all"], "insert": None},
        "grant_access_to": [{"project": "partner", "dataset": "shared"}],
    }
    assert model(config=config).grantees == ("bi", "crm", "group:all", "partner.shared")


def test_hooks_are_read_in_every_spelling():
    config = {"pre_hook": "one", "post-hook": [{"sql": "two"}, "three"], "post_hook": {"sql": "four"}}
    assert model(config=config).hooks == ("one", "two", "three", "four")


@pytest.mark.parametrize(
    ("fields", "keys"),
    [
        ({"config": {"unique_key": ['"Id"']}}, ("Id",)),
        ({"config": {"unique_key": ["id", "day"]}}, ()),
        ({"config": {"unique_key": "id || day"}}, ()),
        ({"constraints": [{"type": "primary_key", "columns": ["id"]}]}, ("id",)),
        ({"constraints": [{"type": "unique", "columns": ["id", "day"]}, {"type": "check", "columns": ["id"]}]}, ()),
    ],
)
def test_only_a_single_column_is_a_key(fields, keys):
    assert model(**fields).keys == keys


@pytest.mark.parametrize("to", ["source('raw', 'people')", "warehouse.raw.people"])
def test_a_foreign_key_constraint_names_its_node(to):
    constraints = [{"type": "foreign_key", "columns": ["person"], "to": to}]
    project = DbtProject().source("people", PEOPLE).model("m", "select 1 from {people}", constraints=constraints)
    assert project.project().nodes["model.shop.m"].foreign_keys == {"person": "source.shop.raw.people"}


def test_an_exposure_on_a_metric_reads_the_models_behind_it():
    artifacts = recorded("parse")
    manifest = artifacts["manifest.json"]
    manifest["exposures"]["exposure.shop.mailer"]["depends_on"]["nodes"] = ["metric.shop.reach"]
    manifest["metrics"] = {
        "metric.shop.reach": {"depends_on": {"nodes": ["semantic_model.shop.s", "metric.shop.reach"]}}
    }
    manifest["semantic_models"] = {"semantic_model.shop.s": {"depends_on": {"nodes": ["model.shop.contacts"]}}}
    assert project_of(artifacts).exposures["exposure.shop.mailer"].parents == ("model.shop.contacts",)


def test_another_projects_model_is_a_stub():
    assert model(original_file_path="", raw_code="", compiled_code=None).is_stub


def test_withheld_code_still_tells_an_edited_model_from_an_unchanged_one():
    before, after = (project_of(as_v2_preview(recorded(command))).nodes for command in ("before-edit", "edit-compiled"))
    assert [uid for uid in before if before[uid].raw_code != after[uid].raw_code] == ["model.shop.after_fragile"]


def test_windows_paths_are_read_with_slashes():
    node = model(original_file_path="models\\a\\m.sql", patch_path="shop://models\\a\\m.yml")
    assert (node.file, node.yaml_file) == ("models/a/m.sql", "models/a/m.yml")


@pytest.mark.parametrize(
    ("stats", "count"),
    [
        ({"row_count": {"value": 0, "include": True}}, 0),
        ({"num_rows": {"value": 3.0, "include": True}}, 3),
        ({"rows": {"value": "12"}}, 12),
        ({"row_count": {"value": 5, "include": False}}, None),
        ({"rows": {"value": "NaN"}}, None),
    ],
)
def test_row_counts_come_from_each_warehouses_statistics(stats, count):
    project = DbtProject().source("people", PEOPLE)
    project.catalog["source.shop.raw.people"]["stats"] = stats
    assert project.project().catalog["source.shop.raw.people"].row_count == count
