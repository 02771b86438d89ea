"""The gate, where only settings, tests or declarations change."""

import pytest

from tests.projects import PEOPLE, DbtProject
from tests.review.test_gate import EPHEMERAL, changes, shop, stopped, told, uncompiled


def granted(schema, grantee, written):
    grants, unrendered = ({"grants": {"select": [name]}} for name in (grantee, written))
    return shop(schema).model("a", "select email from {people}", config=grants, unrendered_config=unrendered)


def test_a_grantee_that_the_target_names_is_no_new_recipient_on_another_target():
    by_target = "{{ target.name }}_reader"
    base = granted("prod", "prod_reader", by_target)
    assert told(base, granted("ci", "ci_reader", by_target)) == []
    assert stopped(base, granted("ci", "ci_vendor", "{{ target.name }}_vendor")) == [("recipient_added", "a")]
    by_setting = (granted("ci", "nobody", f"{{{{ env_var('{name}') }}}}") for name in ("BI_ROLE", "VENDOR_ROLE"))
    assert stopped(*by_setting) == [("recipient_added", "a")]


def test_a_materialisation_that_the_target_picks_is_no_change_on_another_target():
    def project(schema, materialized):
        written = {"materialized": "{{ 'view' if target.name == 'prod' else 'table' }}"}
        config = {"materialized": materialized}
        return shop(schema).model("a", "select email from {people}", config=config, unrendered_config=written)

    assert told(project("prod", "view"), uncompiled(project("ci", "table"), "a")) == []


def test_an_ephemeral_model_grants_nothing():
    grants = {"grants": {"select": ["analysts"]}}
    base = shop().model("a", "select email from {people}", config=grants)
    head = shop().model("inner", "select email from {people}", config=EPHEMERAL | grants)
    assert told(base, head.model("a", "select email from {inner}", config=grants)) == []


def test_declaring_a_key_changes_no_form():
    def project(config):
        keyed = shop().model("a", "select plan, email from {people}", config=config)
        return keyed.model("b", "select plan, count(email) as n from {a} group by 1")

    assert told(project({}), project({"unique_key": "plan"})) == []


def test_a_source_may_be_renamed_but_another_systems_table_is_a_new_origin():
    def project(source, schema):
        identity = {"unique_id": f"source.shop.{source}.people", "relation_name": f"warehouse.{schema}.people"}
        declared = DbtProject().source("people", PEOPLE, source_name=source, schema=schema, **identity)
        return declared.model("a", "select email from {people}")

    assert told(project("eu", "eu"), project("europe", "eu")) == [("renamed", "record", "europe.people")]
    assert stopped(project("eu", "eu"), project("us", "us")) == [("flow_added", "a")]


def test_declaring_a_models_table_as_a_source_puts_no_data_to_use():
    def project():
        return shop().model("a", "select email from {people}")

    twin = {"schema": "analytics", "identifier": "a", "relation_name": "warehouse.analytics.a"}
    assert told(project(), project().source("again", {"email": None}, **twin)) == []


@pytest.mark.parametrize(("table", "action"), [("people", "review"), ("plans", "notify")])
def test_a_macro_for_another_warehouse_is_asked_about_where_personal_data_may_pass_it(table, action):
    def project(body):
        made = shop().source("plans", {"email": None}).model("a", f"select md5(email) as code from {{{table}}}")
        made.nodes["a"]["depends_on"]["macros"] = ["macro.shop.hide"]
        made.macro("hide", "{{ adapter.dispatch('hide')(value) }}", "default__hide")
        return made.macro("default__hide", "md5({{ value }})").macro("snowflake__hide", body)

    assert told(project("sha2({{ value }})"), project("{{ value }}")) == [("blind_spot", action, "")]


def test_a_model_that_moves_into_an_activitys_folder_is_said_to_have_moved():
    def project(folder):
        vendor = "{select: ['path:models/vendor'], recipients: [{name: Vendor, outside: true}]}"
        return shop().model("a", "select email from {people}", folder=folder).policy(f"activities: {{sold: {vendor}}}")

    causes = {each.cause.summary for each in changes(project("marts"), project("vendor")) if each.action == "review"}
    assert causes == {"a is moved or tagged otherwise."}
