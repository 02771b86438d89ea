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
    branches = "{% if target.name == 'dev' %}email{% else %}{{ env_var('X') ~ 'hunter2' }} plan{% endif %}"
    raw_code = f"select {branches} as v {FROM}"
    project = DbtProject().source("people", PEOPLE).model("a", "select plan as v from {people}", raw_code=raw_code)
    cache = SimpleNamespace(get=(blobs := {}).get, put=blobs.__setitem__)
    cold, warm = (analyse(project.project(), PolicyBundle(), cache) for _ in range(2))
    assert warm == cold
    assert cold.blind_spots and cold.tables["model.shop.a"].on_targets
    assert "hunter2" not in repr(cold) + repr(list(map(unpacked, blobs.values())))
