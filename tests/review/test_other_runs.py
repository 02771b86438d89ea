"""Branches that this build did not compile, where they meet labelled unions, packages and variables."""

from types import SimpleNamespace

import pytest

from ropagate.privacy.analyse import analyse
from ropagate.privacy.policy.bundle import PolicyBundle
from tests.caches import unpacked
from tests.projects import PEOPLE, DbtProject
from tests.review.test_gate import stopped

FROM = "from {{ source('raw', 'people') }}"


def updates(label):
    sql = "select 'plan' as field, plan as value from {people} union all select 'name', full_name from {people}"
    optional = f"{{% if target.name == 'prod' %}}select 'mail' as field, email as value {FROM} union all{{% endif %}} "
    project = DbtProject().source("people", PEOPLE)
    project.model("updates", sql, raw_code=optional + sql.replace("from {people}", FROM))
    return project.model("picked", f"select value from {{updates}} where field = {label}") if label else project


@pytest.mark.parametrize(("label", "count"), [("'plan'", 0), ("('plan')", 0), ("'name'", 1), ("'mail'", 1)])
def test_a_filter_drops_the_branches_of_a_union_that_differs_by_target(label, count):
    assert stopped(updates(None), updates(label)) == [("flow_added", "picked")] * count


@pytest.mark.parametrize(("package", "asked"), [("shop", [("flow_added", "a")]), ("installed", [])])
def test_an_option_that_is_switched_off_is_asked_about_unless_it_is_a_packages(package, asked):
    def project(option):
        fields = {"raw_code": f"select plan {option} {FROM}", "package_name": package}
        return DbtProject().source("people", PEOPLE).model("a", "select plan from {people}", **fields)

    assert stopped(project(""), project("{% if var('wide', false) %}, email{% endif %}")) == asked


def test_the_cache_gives_the_same_flows_by_target_and_holds_no_word_of_unseen_code():
    unseen = "{% elif target.name == 'prod' %}{{ env_var('X') ~ 'hunter2' }} plan"
    branches = f"{{% if target.name == 'dev' %}}email{unseen}{{% else %}}plan{{% endif %}}"
    raw_code = f"select {branches} as v {FROM}"
    project = DbtProject().source("people", PEOPLE).model("a", "select plan as v from {people}", raw_code=raw_code)
    cache = SimpleNamespace(get=(blobs := {}).get, put=blobs.__setitem__)
    cold, warm = (analyse(project.project(), PolicyBundle(), cache) for _ in range(2))
    assert warm == cold
    assert cold.blind_spots and cold.tables["model.shop.a"].on_targets
    assert "hunter2" not in repr(cold) + repr(list(map(unpacked, blobs.values())))


def spots_and_columns(project):
    analysis = analyse(project.project(), PolicyBundle())
    columns = analysis.tables["model.shop.a"].columns
    return [spot.reason for spot in analysis.blind_spots], {name for name, each in columns.items() if each.flows}


FEW = "{% if var('few', false) %}limit 10{% endif %}"
IN_PRODUCTION = "{% if target.name == 'prod' %}, email{% endif %}"


def test_a_branch_is_traced_below_a_chain_of_ephemeral_models():
    project = DbtProject().source("people", PEOPLE)
    project.model("first", "select * from {people} where plan <> ')' -- )\n", config={"materialized": "ephemeral"})
    project.model("second", "select * from {first}", config={"materialized": "ephemeral"})
    project.model("a", "select plan from {second}", raw_code=f"select plan {IN_PRODUCTION} from {{{{ var('t') }}}}")
    assert spots_and_columns(project) == ([], {"email"})


def test_a_loop_keeps_the_space_that_parts_it_from_the_next_word():
    loop = "{% for each in var('columns') %}, {{ each }} {% endfor -%}"
    raw_code = f"select id {IN_PRODUCTION} {loop} {FROM}"
    project = DbtProject().source("people", PEOPLE).model("a", "select id , plan from {people}", raw_code=raw_code)
    assert spots_and_columns(project) == ([], {"email"})


@pytest.mark.parametrize(("pattern", "spots", "columns"), [("[ -]+", 0, {"e_mail"}), ("( +)+", 1, {"some_name"})])
def test_a_regular_expression_is_run_unless_it_may_not_end(pattern, spots, columns):
    branch = f"{{% if target.name == 'prod' %}}, email as {{{{ modules.re.sub('{pattern}', '_', 'e mail') }}}}"
    raw_code = f"select plan {branch}{{% endif %}} {FROM}"
    project = DbtProject().source("people", PEOPLE).model("a", "select plan from {people}", raw_code=raw_code)
    reasons, found = spots_and_columns(project)
    assert (bool(reasons), found) == (bool(spots), columns)


def test_decisions_that_are_not_turned_do_not_count_against_the_limit():
    options = "{% for n in range(100) %}{% if var('column_' ~ n, false) %}, {{ n }}{% endif %}{% endfor %}"
    raw_code = f"select plan {options} {IN_PRODUCTION} {FROM}"
    project = DbtProject().source("people", PEOPLE).model("a", "select plan from {people}", raw_code=raw_code)
    assert spots_and_columns(project) == ([], {"email"})


@pytest.mark.parametrize(("option", "asked"), [("", []), ("{% if var('wide', false) %} || email{% endif %}", ["a"])])
def test_a_flow_is_not_new_because_an_option_that_hid_it_is_gone(option, asked):
    def project(option):
        raw_code = f"select lower(full_name) {option} as v from {{{{ ref('stg') }}}} {FEW}"
        project = DbtProject().source("people", PEOPLE)
        project.model("stg", "select full_name, email from {people}", config={"materialized": "incremental"})
        return project.model("a", "select lower(full_name) as v from {stg}", raw_code=raw_code)

    hiding = project("{% if var('united', false) %} || not_there{% endif %}")
    assert sorted({node for _, node in stopped(hiding, project(option))}) == asked
