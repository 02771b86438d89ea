"""Columns that are filled only for people who consented, in tables that have a row for everyone."""

import pytest

from ropagate.privacy.policy.model import Obligations
from ropagate.review.deciding import decide
from ropagate.review.decisions import Outcome
from ropagate.review.verdict import judge
from tests.projects import PEOPLE, DbtProject
from tests.review.test_decisions import NOW
from tests.review.test_gate import changes, stopped

JOINED = "select p.id, VALUE as email from {people} p left join AGREED a on a.id = p.id"
UNITED = "select id, email from AGREED union all select id, VALUE from {people}"
MASKS = {
    "left join": (JOINED, "a.email", "p.email"),
    "fallback": (JOINED, "a.email", "coalesce(a.email, p.email)"),
    "beside another": (JOINED, "a.full_name, a.email", "a.full_name, p.email"),
    "right join": ("select VALUE as email from AGREED a right join {people} p on a.id = p.id", "a.email", "p.email"),
    "full join": (JOINED.replace("left", "full"), "a.email", "p.email"),
    "tested in the join": (JOINED.replace("AGREED", "{people}") + " and a.opted_in", "a.email", "p.email"),
    "by a list": (
        JOINED.replace("AGREED", "(select * from {people} where id in (select id from AGREED))"),
        "a.email",
        "p.email",
    ),
    "union": (UNITED, "null", "email"),
    "union of the others": (f"{UNITED} where not opted_in", "null", "email"),
}
KINDS = ["subquery", "ephemeral", "table"]


def shop(sql, value, kind):
    project = DbtProject().source("people", PEOPLE | {"opted_in": "consent"})
    agreed = "select * from {people} where opted_in"
    project.model("agreed", agreed, config={"materialized": "table" if kind == "table" else "ephemeral"})
    if sql:
        sql = sql.replace("AGREED", f"({agreed})" if kind == "subquery" else "{agreed}").replace("VALUE", value)
        project.model("mail", sql).model("below", "select * from {mail}")
    return project


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(("sql", "masked", "bare"), MASKS.values(), ids=MASKS)
def test_a_column_may_not_gain_the_values_of_others(sql, masked, bare, kind):
    assert stopped(shop(sql, masked, kind), shop(sql, bare, kind)) == [("condition_changed", "mail")]
    assert not stopped(shop(sql, bare, kind), shop(sql, masked, kind))


@pytest.mark.parametrize(("sql", "masked", "bare"), MASKS.values(), ids=MASKS)
def test_the_mask_can_move_into_an_ephemeral_model(sql, masked, bare):
    inline, apart = (shop(sql, masked, kind) for kind in KINDS[:2])
    assert not stopped(inline, apart)
    assert not stopped(apart, inline)


@pytest.mark.parametrize("kind", KINDS)
def test_it_can_become_a_filter_on_the_rows_or_lose_a_column(kind):
    assert not stopped(shop(JOINED, "a.email", kind), shop(JOINED.replace("left", ""), "p.email", kind))
    assert not stopped(shop(JOINED, "a.plan, p.email", kind), shop(JOINED, "p.email", kind))


def test_an_approval_of_a_masked_column_does_not_cover_the_bare_one():
    def new(sql, value):
        return changes(shop("", "", "table"), shop(sql, value, "table"))

    terms = Obligations(purpose="Mail", legal_basis="consent", retention_days=30, transfer="none")
    approval = decide(new(JOINED, "a.email"), Outcome.APPROVED, reviewer="dpo", reason="Ok", now=NOW, obligations=terms)
    assert judge(new(JOINED.replace("left", ""), "a.email"), [approval], NOW).passes
    assert not judge(new(JOINED, "p.email"), [approval], NOW).passes
