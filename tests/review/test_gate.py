"""The gate's finer rules. tests/example has the whole table, on artifacts from real dbt."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ropagate.errors import UnusableInput
from ropagate.privacy.policy.bundle import read_bundle
from ropagate.review import stored
from ropagate.review.build import Build
from ropagate.review.gate import compare, first_baseline
from tests.projects import PEOPLE, DbtProject

EPHEMERAL = {"materialized": "ephemeral"}
INCREMENTAL = {"materialized": "incremental"}


def shop(schema="analytics", **people):
    return DbtProject(schema=schema).source("people", PEOPLE | {"opted_in": "consent"} | people)


def state(project):
    return project if isinstance(project, Build) else Build(project.project(), read_bundle(project.files()))


def changes(base, head):
    return compare(state(base), state(head)).changes


def told(base, head):
    return sorted((change.kind, change.action, change.table) for change in changes(base, head))


def stopped(base, head):
    return [(kind, table) for kind, action, table in told(base, head) if action == "review"]


def uncompiled(project, *names):
    for name in names:
        del project.nodes[name]["compiled_code"]
    return project


def test_logic_that_moves_to_a_parent_is_not_asked_about():
    base = shop().model("a", "select email from {people}").model("b", "select lower(email) as email from {a}")
    head = shop().model("a", "select lower(email) as email from {people}").model("b", "select email from {a}")
    assert told(base, head) == [("form_narrowed", "record", "a")]


def test_changed_logic_is_asked_about_once_where_it_changed():
    def project(length):
        return shop().model("a", f"select left(email, {length}) as v from {{people}}").model("b", "select v from {a}")

    assert stopped(project(1), project(40)) == [("logic_changed", "a")]


def test_switching_to_a_more_revealing_parent_column_is_a_change_of_logic():
    def project(column):
        staged = shop().model("a", "select left(email, 1) as short, left(email, 40) as long from {people}")
        return staged.model("b", f"select {column} as v from {{a}}")

    assert stopped(project("short"), project("long")) == [("logic_changed", "b")]


def test_a_view_that_becomes_ephemeral_changes_nothing_below_it():
    def project(materialized):
        staged = shop().model("a", "select lower(email) as v from {people}", config={"materialized": materialized})
        return staged.model("b", "select left(v, 3) as v from {a} where v <> ''")

    assert told(project("view"), project("ephemeral")) == []


def test_a_renamed_model_that_is_also_widened_is_stopped():
    base = shop().model("old", "select id, md5(email) as email from {people}")
    head = shop().model("new", "select id, email from {people}")
    assert stopped(base, head) == [("form_widened", "new")]


def test_an_unrelated_model_does_not_pass_for_one_that_was_deleted():
    base = shop().model("staged", "select * from {people}").model("old", "select id, email, plan from {staged}")
    head = shop().model("staged", "select * from {people}").model("new", "select email as lead, score from {people}")
    assert stopped(base, head) == [("flow_added", "new")]


def test_a_model_with_other_names_and_other_data_does_not_take_the_place_of_a_renamed_one():
    base = shop().model("mailing", "select email from {people}")
    head = shop().model("care", "select full_name from {people}").model("offers", "select email from {people}")
    assert stopped(base, head) == [("flow_added", "care")]


def test_one_deleted_model_excuses_one_new_one():
    base = shop().model("old", "select email from {people}")
    head = shop().model("one", "select email from {people}").model("two", "select email from {people}")
    assert [kind for kind, _ in stopped(base, head)] == ["flow_added"]


def test_renaming_the_model_and_column_that_carry_the_mark_is_only_recorded():
    def project(model, column):
        marked = shop().model(model, f"select id, plan || score as {column} from {{people}}", columns={column: "name"})
        return marked.model("below", f"select {column} as shown from {{{model}}}")

    assert told(project("a", "x"), project("b", "y")) == [("renamed", "record", "b")]


@pytest.mark.parametrize("catalog", [True, False])
def test_a_new_mark_excuses_the_flows_that_were_there_and_no_others(catalog):
    def project(columns):
        return DbtProject().source("people", columns, catalog=False).model("a", "select * from {people}")

    base, head = project({}), project({"phone": "phone"}).model("b", "select phone from {a}")
    if catalog:
        base.listed("people", ["phone"])
    assert told(base, head) == [("flow_added", "review", "b"), ("mark_added", "notify", "raw.people")]


def test_a_new_marked_source_column_that_a_star_picks_up_is_a_new_flow():
    base = shop().model("a", "select * from {people}")
    head = shop(phone="phone").model("a", "select * from {people}")
    assert stopped(base, head) == [("flow_added", "a")]


def test_a_mark_that_moves_from_a_copy_to_its_source_is_no_change():
    base = shop(mail=None).model("a", "select mail from {people}", columns={"mail": "email"})
    head = shop(mail="email").model("a", "select mail from {people}")
    assert told(base, head) == []


def test_naming_the_category_of_a_flag_is_no_weakening_but_the_reverse_is():
    vague, precise = (shop(phone=mark).model("a", "select phone from {people}") for mark in ({"pii": True}, "phone"))
    assert stopped(vague, precise) == []
    assert stopped(precise, vague) == [("mark_removed", "raw.people")]


def test_dropping_the_last_personal_column_of_a_flagged_model_stops_no_one():
    def project(columns):
        return shop().model("a", f"select {columns} from {{people}}", meta={"contains_pii": True})

    assert stopped(project("id, email"), project("id")) == []


def test_a_claim_of_anonymity_is_asked_again_when_its_column_changes():
    def project(length):
        claim = {"v": {"gdpr_anonymised": "One letter"}}
        return shop().model("a", f"select left(email, {length}) as v from {{people}}", columns=claim)

    assert told(project(1), project(1).model("b", "select v from {a}")) == []
    assert stopped(project(1), project(40)) == [("claim_added", "a")]


def test_reading_past_the_table_that_filters_on_consent_is_stopped():
    def project(parent):
        filtered = shop().model("agreed", "select * from {people} where opted_in")
        return filtered.model("mailing", f"select email from {{{parent}}}")

    assert stopped(project("agreed"), project("people")) == [("condition_changed", "mailing")]
    assert stopped(project("people"), project("agreed")) == []


def test_a_changed_condition_is_asked_about_once_and_its_order_is_not():
    def project(condition):
        return shop().model("a", f"select id from {{people}} where {condition}").model("b", "select id from {a}")

    base = project("diagnosis = 'asthma' and opted_in")
    assert told(base, project("opted_in and diagnosis = 'asthma'")) == []
    assert stopped(base, project("diagnosis = 'hiv' and opted_in")) == [("condition_changed", "a")]


def test_dropping_a_special_column_from_a_grouping_stops_no_one():
    base = shop().model("a", "select plan, diagnosis, count(*) as n from {people} group by 1, 2")
    head = shop().model("a", "select plan, count(*) as n from {people} group by 1")
    assert told(base, head) == [("flow_removed", "record", "a")]


def test_a_full_refresh_keeps_the_flows_of_the_incremental_branch():
    def project(sql):
        return shop().model("a", sql, config=INCREMENTAL, raw_code="the same Jinja")

    full = "select plan as v from {people}"
    later_run = project(full + " union all select email from {people} where email not in (select v from {this})")
    refreshed = compare(state(later_run), state(project(full)))
    assert refreshed.changes == ()
    assert changes(stored.load_build(stored.dump_build(refreshed.state)), later_run) == ()


def test_sql_carried_over_from_production_survives_builds_on_other_targets():
    def project(schema):
        return shop(schema).model("a", "select email from {people}").model("b", "select * from {a}")

    kept = state(project("prod"))
    for number in range(6):
        comparison = compare(kept, state(uncompiled(project(f"ci_{number}"), "a", "b")))
        assert comparison.changes == ()
        kept = comparison.state
    assert [flow.form for flow in comparison.analysis.tables["model.shop.b"].flows] == ["raw"]


def test_a_source_keeps_the_marks_of_its_table_when_ci_builds_that_table_elsewhere():
    def project(schema):
        loaded = DbtProject(schema=schema).model("people", "select 'x' || 1 as email", columns={"email": "email"})
        loaded.nodes["loader"] = loaded.nodes.pop("people")
        return loaded.source("people", {"email": None})

    assert stopped(project("raw"), project("ci").model("a", "select email from {people}")) == [("flow_added", "a")]


def test_a_changed_model_without_sql_is_unusable_and_named():
    head = uncompiled(shop().model("a", "select id, email from {people}"), "a")
    with pytest.raises(UnusableInput, match=r"no compiled SQL: a\..*dbt compile"):
        changes(shop().model("a", "select id from {people}"), head)


def test_a_first_baseline_with_nothing_compiled_is_unusable():
    with pytest.raises(UnusableInput, match="dbt compile"):
        first_baseline(state(uncompiled(shop().model("a", "select id from {people}"), "a")))


def test_a_python_model_has_one_fingerprint_before_and_after_it_is_in_the_catalog():
    def project():
        return shop().model("p", "dbt.ref({people})", language="python").model("below", "select * from {p}")

    planned, built = changes(shop(), project()), changes(shop(), project().listed("p", ["x", "y"]))
    assert {change.kind for change in planned} == {"blind_spot", "flow_added"}
    assert [change.fingerprint for change in planned] == [change.fingerprint for change in built]


def activity(name="mail", select="*", **values):
    declared = {"purpose": "Send news", "legal_basis": "consent", "retention_days": 30, "transfer": "none"} | values
    return f"  {name}: {{select: ['{select}'], {', '.join(f'{key}: {value}' for key, value in declared.items())}}}\n"


def governed(*activities):
    project = shop().model("a", "select email from {people}").model("b", "select email from {a}")
    return project.policy("activities:\n" + "".join(activities))


def test_one_edit_of_the_policy_is_one_change():
    (change,) = changes(governed(activity()), governed(activity(retention_days=90)))
    assert change.action == "review"
    assert "3 tables (activity mail), the retention changes from 30 days to 90 days" in change.summary


def test_a_renamed_activity_is_only_recorded_but_a_second_one_is_a_new_use():
    assert told(governed(activity()), governed(activity("newsletter"))) == [("renamed", "record", "")]
    both = governed(activity(), activity("ads", "b", purpose="Advertise"))
    assert stopped(governed(activity()), both) == [("obligation_changed", "b")]


def test_an_approval_does_not_survive_a_loosening_of_what_it_was_given_on():
    fingerprints = {
        change.fingerprint
        for days in (30, 3650)
        for change in changes(shop(), governed(activity(select="b", retention_days=days)))
        if change.table == "b"
    }
    assert len(fingerprints) == 2


names = st.sampled_from(["x", "base", "final_2", "people", "Staged"])


@given(
    ctes=st.lists(names, min_size=2, max_size=2, unique=True),
    alias=names,
    gap=st.sampled_from([" ", "\n    ", " /* a note */ ", " -- a note\n"]),
    shout=st.booleans(),
    schema=st.sampled_from(["analytics", "ci_17", "dev_a"]),
)
def test_layout_names_of_ctes_and_aliases_and_schemas_never_change_a_fingerprint(ctes, alias, gap, shout, schema):
    def project(one, two, alias, gap, shout, schema):
        sql = (
            f"with {one} as (select {alias}.id, lower({alias}.email) as mail, diagnosis from PARENT as {alias}), "
            f"{two} as (select id, left(mail, 3) as stem, md5(mail) as h from {one} where diagnosis = LITERAL) "
            f"select * from {two}"
        )
        sql = (sql.upper() if shout else sql).replace(" ", gap).replace("PARENT", "{a}").replace("LITERAL", "'flu'")
        return shop(schema).model("a", "select * from {people}").model("b", sql)

    def fingerprints(head):
        return sorted(change.fingerprint for change in changes(shop(), head))

    plain, restyled = project("p", "q", "r", " ", False, "analytics"), project(*ctes, alias, gap, shout, schema)
    assert fingerprints(restyled) == fingerprints(plain) != []
    assert changes(plain, restyled) == ()
