"""Tables that are joined to health data, and documents that are marked as a whole."""

import pytest

from ropagate.privacy.policy.model import Obligations
from ropagate.review.deciding import decide
from ropagate.review.decisions import Outcome
from ropagate.review.verdict import judge
from tests.projects import DbtProject
from tests.review.test_decisions import NOW
from tests.review.test_gate import changes, stopped, told

ILL = "(select person_id, count(*) as times from {visits} where diagnosis in ('a', 'b') group by 1)"
WIDE = f"select p.email, p.orders, v.times from {{people}} p left join {ILL} v on v.person_id = p.id"
SPELLED_OUT = "select v.person_id, c.label from {visits} v join {codes} c on c.code = v.diagnosis where c.is_chronic"
RULE = """
activities:
  ads: {select: [below], recipients: [{name: Advertiser, outside: true}]}
rules:
  inside: {categories: [article_9], recipients: outside}
"""


def clinic(sql, below="select email from {wide}"):
    project = DbtProject().source("people", {"id": None, "email": "email", "orders": None, "profile": "free_text"})
    project.source("visits", {"person_id": None, "diagnosis": "health"})
    project.source("codes", dict.fromkeys(("code", "label", "is_chronic")))
    return project.model("wide", sql).model("below", below) if sql else project


def test_an_outer_join_to_patients_may_not_become_an_inner_one():
    assert stopped(clinic(WIDE), clinic(WIDE.replace("left join", "join"))) == [("shaping_added", "wide")]


def test_a_rule_forbids_that_although_the_outer_join_broke_it_already():
    base, head = (clinic(sql).policy(RULE) for sql in (WIDE, WIDE.replace("left join", "join")))
    assert ("rule_broken", "forbid", "below") in told(base, head)


def test_the_outer_join_may_go_but_not_its_filter():
    assert not stopped(clinic(WIDE), clinic("select email, orders from {people}"))
    assert stopped(clinic(WIDE), clinic(WIDE.replace(" where diagnosis in ('a', 'b')", "")))


@pytest.mark.parametrize(
    ("sql", "old", "new"),
    [
        (WIDE, "diagnosis in ('a', 'b')", "(diagnosis = 'b' or diagnosis = 'a')"),
        (SPELLED_OUT, "c.code = v.diagnosis", "v.diagnosis = c.code"),
        (SPELLED_OUT.replace("join", "left join"), "c.code = v.diagnosis", "v.diagnosis = c.code"),
        (
            SPELLED_OUT,
            "{codes} c on c.code = v.diagnosis where c.is_chronic",
            "(select code as diagnosis, label from {codes} where is_chronic) c using (diagnosis)",
        ),
    ],
)
def test_a_column_that_a_join_fills_is_the_same_however_the_join_is_written(sql, old, new):
    assert old in sql
    assert not stopped(*(clinic(each, "select 1 as one") for each in (sql, sql.replace(old, new))))


def test_a_count_of_other_things_is_an_ordinary_filter_beside_an_outer_join_to_patients():
    wide = WIDE.replace("{people} p", "(select id, email, count(*) as orders from {people} group by 1, 2) p")
    assert not stopped(*(clinic(wide, f"select email from {{wide}} where orders > {least}") for least in (1, 0)))


def of_profile(part, below="select v from {wide}"):
    return clinic(f"select {part} as v from {{people}}", below)


@pytest.mark.parametrize("part", ["profile ->> 'search'", "cast(profile as text)", "profile"])
def test_another_part_of_a_marked_document_is_asked_about(part):
    assert ("logic_changed", "wide") in stopped(of_profile("profile ->> 'page'"), of_profile(part))


def test_less_of_it_is_not_nor_the_same_part_from_another_model():
    assert not stopped(of_profile("profile"), of_profile("profile ->> 'page'"))
    assert not stopped(of_profile("profile", "select v ->> 'page' as v from {wide}"), of_profile("profile ->> 'page'"))


def test_an_approval_of_one_part_does_not_cover_another():
    terms = Obligations(purpose="Count", legal_basis="consent", retention_days=30, transfer="none")
    page, search = (changes(clinic(""), of_profile(f"profile ->> '{key}'")) for key in ("page", "search"))
    approval = decide(page, Outcome.APPROVED, reviewer="dpo", reason="Ok", now=NOW, obligations=terms)
    assert not judge(search, [approval], NOW).passes


def test_what_an_outer_join_counts_can_move_into_an_ephemeral_model():
    apart = clinic("").model("ill", ILL[1:-1], config={"materialized": "ephemeral"})
    apart.model("wide", WIDE.replace(ILL, "{ill}")).model("below", "select email from {wide}")
    assert not stopped(clinic(WIDE), apart)
