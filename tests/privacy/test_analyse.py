import pytest

from ropagate.privacy.analyse import analyse
from ropagate.privacy.policy.bundle import read_bundle
from tests.projects import PEOPLE, DbtProject


def shop(**people):
    return DbtProject().source("people", PEOPLE | people)


def analysed(project):
    return analyse(project.project(), read_bundle(project.files()))


def table(project, name):
    return next(each for each in analysed(project).tables.values() if each.name in (name, f"raw.{name}"))


def held(project, name):
    return {(flow.column, flow.category, flow.form) for flow in table(project, name).flows}


@pytest.mark.parametrize(
    ("first", "second", "form"),
    [
        ("email", "v", "raw"),
        ("lower(email)", "v", "derived"),
        ("md5(email)", "left(v, 4)", "pseudonymised"),
        ("lower(email)", "sha256(v)", "pseudonymised"),
        ("count(email)", "v + 1", "aggregated"),
    ],
)
def test_a_form_never_widens_again_downstream(first, second, form):
    project = shop().model("a", f"select {first} as v from {{people}}").model("b", f"select {second} as w from {{a}}")
    assert held(project, "b") == {("w", "email", form)}


def test_the_most_exposed_route_wins_and_is_the_path_that_is_kept():
    project = shop().model("hashed", "select md5(email) as v from {people}")
    project.model("clear", "select email as v from {people}")
    project.model("both", "select v from {hashed} union all select v from {clear}")
    analysis = analysed(project)
    (flow,) = analysis.tables["model.shop.both"].flows
    assert flow.form == "raw"
    assert [hop.table for hop in analysis.path(flow)] == ["raw.people", "clear", "both"]


@pytest.mark.parametrize(
    ("key", "form"),
    [
        ("plan", "aggregated"),
        ("plan_id", "aggregated"),
        ("id is null", "aggregated"),
        ("id", "derived"),
        ("md5(id)", "derived"),
        ("id || '-' || plan", "derived"),
        ("concat_ws('-', id, plan)", "derived"),
        ("lower(email)", "derived"),
        ("manager_person_id", "derived"),
    ],
)
def test_a_count_is_a_statistic_unless_it_is_by_person(key, form):
    project = shop(plan_id=None, manager_person_id=None).model("a", f"select {key} as k, diagnosis from {{people}}")
    project.model("b", "select count(diagnosis) as n from {a} group by k")
    assert held(project, "b") == {("n", "health", form)}


def test_an_average_of_counts_by_person_is_a_statistic():
    sql = "with c as (select id, count(diagnosis) as n from {people} group by id) select avg(n) as n from c"
    assert held(shop().model("a", sql), "a") == {("n", "health", "aggregated")}


@pytest.mark.parametrize("catalog", [True, False])
def test_a_mark_on_a_plain_copy_marks_the_column_that_it_copies(catalog):
    project = DbtProject().source("people", {"id": None, "mail": None} if catalog else {}, catalog=catalog)
    project.model("base", "select * from {people}")
    project.model("staged", "select mail as email from {base}", columns={"email": "email"})
    project.model("sibling", "select mail from {people}")
    (flow,) = table(project, "sibling").flows
    assert (flow.origin, flow.form) == (("source.shop.raw.people", "mail", "email"), "raw")


def test_a_databricks_tag_beside_meta_is_a_mark():
    project = DbtProject().source("people", {"mail": None})
    project.nodes["people"]["columns"]["mail"]["databricks_tags"] = {"pii_type": "email"}
    assert held(project, "people") == {("mail", "email", "raw")}


def test_a_mark_on_a_computed_column_stays_there():
    project = DbtProject().source("people", {"a": None, "b": None})
    project.model("staged", "select a || b as email from {people}", columns={"email": "email"})
    assert held(project, "people") == set()
    assert held(project, "staged") == {("email", "email", "raw")}


@pytest.mark.parametrize("mark", ["email", {"pii": True}])
def test_a_mark_that_repeats_what_arrives_does_not_make_a_hash_raw(mark):
    project = shop().model("a", "select md5(email) as h from {people}", columns={"h": mark})
    assert held(project, "a") == {("h", "email", "pseudonymised")}


def test_a_mark_on_a_field_follows_that_field_alone():
    project = DbtProject().source("people", {"who.ssn": "national_id"}, catalog=False)
    project.listed("people", {"who": "STRUCT(ssn VARCHAR, city VARCHAR)"}).model("a", "select who as w from {people}")
    project.model("b", "select w.ssn as x, w.city as y, w from {a}")
    assert held(project, "b") == {("x", "national_id", "raw"), ("w", "national_id", "raw")}


def test_a_mark_on_an_ephemeral_model_starts_flows_only_in_relations():
    project = DbtProject().source("people", {"a": None})
    project.model(
        "e", "select upper(a) as n from {people}", columns={"n": "name"}, config={"materialized": "ephemeral"}
    )
    project.model("b", "select n from {e}")
    assert [(flow.node, flow.form) for flow in analysed(project).flows()] == [("model.shop.b", "raw")]


def test_nodes_that_share_a_relation_share_their_marks():
    project = DbtProject().source("people", {"email": "email"})
    project.model(
        "loader", "select 'x' || 1 as email", schema="raw", alias="people", relation_name="warehouse.raw.people"
    )
    project.model("a", "select email from {loader}")
    assert held(project, "a") == {("email", "email", "raw")}


def test_a_claim_of_anonymity_ends_a_flow_and_remembers_it():
    claim = {"decade": {"gdpr_anonymised": "Groups of 50 or more"}}
    project = shop().model("a", "select left(email, 1) as decade from {people}", columns=claim)
    project.model("b", "select * from {a}")
    assert held(project, "b") == set()
    assert [flow.category for flow in table(project, "a").columns["decade"].ended] == ["email"]


def test_declaring_a_column_not_personal_ends_no_flow():
    project = shop().model("a", "select email from {people}", columns={"email": {"pii": False}})
    assert held(project, "a") == {("email", "email", "raw")}


def test_a_flag_on_a_node_with_no_personal_column_is_assumed_of_all_not_dismissed():
    project = DbtProject().source("people", {"id": {"pii": False}, "note": None}, meta={"contains_pii": True})
    assert held(project, "people") == {("note", "unspecified", "assumed")}
    assert [finding.code for finding in analysed(project).findings] == ["mark_names_no_column"]


def test_a_flag_for_health_data_is_not_explained_by_an_e_mail_column():
    project = DbtProject().source("people", {"email": "email", "note": None}, meta={"gdpr_category": "health"})
    assert ("note", "health", "assumed") in held(project, "people")


def test_a_flag_on_a_model_is_explained_by_the_flows_that_reach_it():
    project = shop().model("a", "select id, email from {people}", meta={"contains_pii": True})
    assert held(project, "a") == {("email", "email", "raw")}


def test_a_mark_on_a_column_that_the_sql_does_not_make_is_reported():
    project = shop().model("a", "select id from {people}", columns={"mail": "email"})
    assert [(each.code, each.column) for each in analysed(project).findings] == [("mark_on_missing_column", "mail")]


def test_a_pattern_marks_a_column_that_only_the_sql_names():
    project = DbtProject().source("people", {}, catalog=False).model("base", "select * from {people}")
    project.model("a", "select work_email as contact from {base}").policy("marks: {columns: {'*_email': email}}")
    assert held(project, "a") == {("contact", "email", "raw")}


def test_a_pattern_marks_a_new_column_that_a_stale_catalog_lacks():
    project = shop().model("a", "select id, plan || score as work_email from {people}").listed("a", ["id"])
    assert held(project.policy("marks: {columns: {'*_email': email}}"), "a") == {("work_email", "email", "raw")}


def test_data_that_an_incremental_model_shifts_between_its_own_columns_is_followed():
    sql = "select email as a, '' as b, '' as c from {people} union all select '', a, b from {this}"
    project = shop().model("m", sql, config={"materialized": "incremental"})
    analysis = analysed(project)
    flows = analysis.tables["model.shop.m"].flows
    assert [flow.column for flow in flows] == ["a", "b", "c"]
    assert [hop.column for hop in analysis.path(flows[-1])] == ["email", "a", "b", "c"]


def test_shaping_passes_downstream_but_a_filter_on_a_statistic_shapes_nothing():
    project = shop().model("sick", "select id from {people} where diagnosis = 'asthma'")
    project.model("below", "select id from {sick}")
    project.model("big_plans", "select plan from {people} group by plan having count(email) > 10")
    assert table(project, "below").shaped_by == ("health",)
    assert table(project, "big_plans").shaped_by == ()
