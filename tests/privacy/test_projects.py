"""Marks, keys and rules cross from one dbt project to another."""

import pytest

from ropagate.artifacts.load import load_artifacts
from ropagate.errors import UnusableInput
from ropagate.privacy.analyse import Analyser, analyse
from ropagate.privacy.flows.tracing import trace_marks
from ropagate.privacy.policy.bundle import read_bundle
from ropagate.privacy.projects.publish import publish
from ropagate.privacy.projects.together import settled
from ropagate.review.build import Build
from ropagate.review.gate import compare
from ropagate.review.questions import questions_of
from ropagate.review.stored import dump_published, load_published
from tests.projects import PEOPLE, DbtProject

TERMS = "legal_basis: contract, retention_days: 30, transfer: none, article_9_condition: health_care"
CARE = f"activities:\n  care: {{select: ['*'], purpose: Care, {TERMS}}}\n"
ADS = f"activities:\n  ads: {{select: ['*'], purpose: Ads, recipients: [{{name: Adverts, outside: true}}], {TERMS}}}\n"
RULE = "rules:\n  health-stays-inside: {categories: [article_9], recipients: outside}\n"


def pharmacy(columns="email, plan", policy=CARE, rest=""):
    project = DbtProject(schema="pharmacy").source("people", PEOPLE).policy(policy)
    return project.model("patients", f"select {columns} from {{people}} {rest}")


def reading(project, schema, table):
    place = {"schema": schema, "identifier": table, "relation_name": f"warehouse.{schema}.{table}"}
    return project.source(f"{schema}_{table}", {}, catalog=False, **place)


def growth(columns="*", policy=ADS, schema="pharmacy"):
    project = reading(DbtProject(schema="growth").policy(policy), schema, "patients")
    return project.model("audience", f"select {columns} from {{{schema}_patients}}")


def builds(**projects):
    loaded = {}
    for name, project in projects.items():
        files = {file: data.replace(b"shop", name.encode()) for file, data in project.files().items()}
        artifacts = {file: data for file, data in files.items() if file.endswith(".json")}
        loaded[name] = load_artifacts(artifacts).project, read_bundle(files)
    return {name: Build(loaded[name][0], rules) for name, rules in settled(loaded).items()}


def analysis(name, **projects):
    build = builds(**projects)[name]
    return analyse(build.project, build.rules)


def held(table):
    return {(flow.column, flow.category, str(flow.form)) for flow in table.flows}


def audience(**projects):
    return analysis("growth", **projects).tables["model.growth.audience"]


def questions(name, base, head):
    found = questions_of(compare(builds(**base)[name], builds(**head)[name]).changes)
    return [each for each in found if each.action in ("review", "forbid")]


def test_category_form_and_columns_cross_by_a_source():
    table = audience(pharmacy=pharmacy("md5(email) as code, left(full_name, 1) as initial, plan"), growth=growth())
    assert held(table) == {("code", "email", "pseudonymised"), ("initial", "name", "derived")}
    assert list(table.columns) == ["code", "initial", "plan"]


def test_shaping_and_a_persons_key_cross():
    table = audience(pharmacy=pharmacy("id as who", rest="where diagnosis = 'asthma'"), growth=growth())
    assert table.shaped_by == ("health",)
    assert table.linked


def test_origin_and_purpose_are_those_of_the_first_project_in_a_chain():
    last = reading(DbtProject(schema="sales"), "growth", "audience").model("leads", "select * from {growth_audience}")
    tables = analysis("sales", sales=last, growth=growth("email as contact"), pharmacy=pharmacy()).tables
    assert held(tables["model.sales.leads"]) == {("contact", "email", "raw")}
    column = tables["source.sales.raw.growth_audience"].columns["contact"]
    assert (column.came_from, column.collected_for) == (("pharmacy: raw.people.email",), ("Care",))


def test_a_cycle_ends_and_each_side_has_the_others_data():
    first = reading(pharmacy(), "growth", "audience")
    first.model("patients", "select email as x from {people} union all select x from {growth_audience}")
    second = growth().source("leads", {"phone": "phone"})
    second.model("audience", "select x from {pharmacy_patients} union all select phone from {leads}")
    both = {("x", "email", "raw"), ("x", "phone", "raw")}
    assert held(audience(pharmacy=first, growth=second)) == both
    assert held(analysis("pharmacy", pharmacy=first, growth=second).tables["model.pharmacy.patients"]) == both


def test_a_second_claim_to_a_table_is_reported_and_clears_no_mark():
    found = analysis("growth", pharmacy=pharmacy(), other=pharmacy("'' as email"), growth=growth())
    assert held(found.tables["model.growth.audience"]) == {("email", "email", "raw")}
    assert "ambiguous_upstream" in [finding.code for finding in found.findings]


@pytest.mark.parametrize(
    ("said", "schema", "is_linked"),
    [
        ("{exclude: [pharmacy]}", "pharmacy", False),
        ("{projects: [finance]}", "pharmacy", False),
        ("{projects: [pharmacy]}", "pharmacy", True),
        ("{}", "pharmacy_ci", False),
        ("{names: {warehouse.pharmacy_ci: warehouse.pharmacy}}", "pharmacy_ci", True),
    ],
)
def test_the_policy_picks_projects_and_maps_names(said, schema, is_linked):
    assert bool(held(audience(pharmacy=pharmacy(), growth=growth("*", f"upstream: {said}", schema)))) == is_linked


def test_excluding_a_project_whose_marks_count_is_asked_about():
    base = {"pharmacy": pharmacy(), "growth": growth()}
    assert questions("growth", base, base | {"growth": growth(policy=f"{ADS}upstream: {{exclude: [pharmacy]}}")})


def test_reading_more_of_another_project_is_one_question_with_both_purposes():
    base = {"pharmacy": pharmacy(), "growth": growth("plan")}
    (question,) = questions("growth", base, base | {"growth": growth("plan, email")})
    assert "Adverts" in question.summary
    assert {binding.collected_for for change in question.changes for binding in change.bindings} == {("Care",)}


def test_an_upstream_pull_request_shows_the_recipients_downstream():
    base = {"pharmacy": pharmacy("plan"), "growth": growth()}
    (question,) = questions("pharmacy", base, base | {"pharmacy": pharmacy("plan, email")})
    assert "Adverts" in question.summary


def test_a_column_that_the_other_project_does_not_read_reaches_nobody_there():
    base = {"pharmacy": pharmacy("plan"), "growth": growth("plan")}
    (question,) = questions("pharmacy", base, base | {"pharmacy": pharmacy("plan, email")})
    assert "Adverts" not in question.summary


def test_a_pull_request_is_not_blamed_for_what_another_project_merged():
    base = {"pharmacy": pharmacy("plan"), "growth": growth()}
    head = {"pharmacy": pharmacy("plan, email"), "growth": growth().model("one", "select 1 as x")}
    assert questions("growth", base, head) == []
    assert questions("pharmacy", {"pharmacy": pharmacy()}, {"pharmacy": pharmacy(), "growth": growth()}) == []


@pytest.mark.parametrize("edited", ["pharmacy", "growth"])
def test_the_upstream_projects_rule_holds_whichever_side_completes_the_route(edited):
    head = {"pharmacy": pharmacy("plan, diagnosis", CARE + RULE), "growth": growth()}
    earlier = pharmacy("plan", CARE + RULE) if edited == "pharmacy" else growth("plan")
    assert [each.action for each in questions(edited, head | {edited: earlier}, head)] == ["forbid"]


def test_the_downstream_projects_rule_holds_against_an_upstream_pull_request():
    base = {"pharmacy": pharmacy("plan"), "growth": growth(policy=ADS + RULE)}
    found = questions("pharmacy", base, base | {"pharmacy": pharmacy("plan, diagnosis")})
    assert [each.action for each in found] == ["forbid"]


def test_controller_and_rules_are_stated_once():
    central = pharmacy(policy=f"{CARE}{RULE}controller: {{name: Example Ltd}}")
    policy = analysis("growth", pharmacy=central, growth=growth(policy="upstream: {policy_from: pharmacy}")).policy
    assert (policy.controller.name, list(policy.rules)) == ("Example Ltd", ["pharmacy: health-stays-inside"])
    with pytest.raises(UnusableInput, match="not known here"):
        analysis("growth", growth=growth(policy="upstream: {policy_from: pharmacy}"))


def test_a_summary_holds_no_sql_and_is_stored_whole():
    build = builds(pharmacy=pharmacy("md5(email || 'hunter2') as code", CARE + RULE))["pharmacy"]
    summary = publish(Analyser(trace_marks(build.project, build.rules)), "pharmacy")
    assert "hunter2" not in repr(summary)
    assert "md5" not in repr(summary)
    assert load_published(dump_published(summary)) == summary


@pytest.mark.parametrize("setting", ["exclude: [pharmacy]", "projects: [finance]"])
def test_excluding_a_project_is_asked_about_before_any_of_its_tables_is_read(setting):
    def alone(policy):
        return {"pharmacy": pharmacy(), "growth": growth(policy=policy, schema="elsewhere")}

    (question,) = questions("growth", alone(ADS), alone(f"{ADS}upstream: {{{setting}}}"))
    assert "Marks of another project would no longer count" in question.summary


def test_a_mapped_name_clears_no_mark():
    mapping = "upstream: {names: {warehouse.pharmacy: warehouse.nowhere}}"
    assert held(audience(pharmacy=pharmacy(), growth=growth("*", mapping))) == {("email", "email", "raw")}


@pytest.mark.parametrize(
    "tables",
    [
        "warehouse.pharmacy.patients",
        '"Warehouse"."PHARMACY"."patients" as p',
        "pharmacy.patients",
        "(select 1) as one cross join pharmacy.patients",
        "calendar as c,\n pharmacy.patients p",
    ],
)
@pytest.mark.parametrize("is_builder_first", [True, False])
def test_a_rule_holds_for_a_table_that_is_read_by_a_hard_coded_name(tables, is_builder_first):
    def company(*models):
        reader = DbtProject(schema="growth").policy(ADS).model("calendar", "select 1 as day")
        for sql in models:
            reader.model("audience", sql)
        projects = {"pharmacy": pharmacy("diagnosis", CARE + RULE), "growth": reader}
        return projects if is_builder_first else dict(reversed(projects.items()))

    (question,) = questions("growth", company(), company(f"select diagnosis from {tables}"))
    assert question.action == "forbid"


def test_a_dropped_consent_filter_names_who_gets_the_rows_in_another_project():
    def company(rest):
        return {
            "pharmacy": pharmacy("email", rest=rest).source("people", PEOPLE | {"opted_in": "consent"}),
            "growth": growth(),
        }

    (question,) = questions("pharmacy", company("where opted_in"), company(""))
    assert "Adverts (outside the organisation)" in question.summary
