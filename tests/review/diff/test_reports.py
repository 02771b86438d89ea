"""Reports on Article 9 data, which are harmless only while they are about groups."""

import pytest

from ropagate.privacy.policy.model import Obligations
from ropagate.review.deciding import decide
from ropagate.review.decisions import Outcome
from ropagate.review.questions import questions_of
from ropagate.review.verdict import judge
from tests.projects import PEOPLE, DbtProject
from tests.review.test_decisions import NOW
from tests.review.test_gate import changes, stopped, told

COUNTS = "select diagnosis, count(*) as heads from {people} group by diagnosis"
OF_ONE_ILLNESS = "select plan, count(*) as heads from {people} where diagnosis = 'flu' group by plan"
TERMS = Obligations(
    purpose="Report", legal_basis="consent", retention_days=30, transfer="none", article_9_condition="explicit_consent"
)


def shop(**models):
    project = DbtProject().source("people", PEOPLE)
    for name, sql in models.items():
        project.model(name, sql, **({"config": {"materialized": "ephemeral"}} if name == "inlined" else {}))
    return project


def by_person(sql):
    return sql.replace("select ", "select id as person_id, ").replace("group by ", "group by id, ")


@pytest.mark.parametrize("sql", [COUNTS, OF_ONE_ILLNESS])
def test_a_report_that_gains_a_persons_key_is_asked_about(sql):
    assert stopped(shop(report=sql), shop(report=by_person(sql))) == [("linked_added", "report")]
    assert not stopped(shop(report=by_person(sql)), shop(report=sql))


def test_a_key_beside_an_identifier_says_nothing_new():
    base, head = (shop(report=f"select {key} email, diagnosis from {{people}}") for key in ("", "id as person_id,"))
    assert not told(base, head)


@pytest.mark.parametrize("sql", [COUNTS, OF_ONE_ILLNESS])
def test_an_approved_report_may_not_become_a_list_of_people(sql):
    approval = decide(
        changes(shop(), shop(report=sql)), Outcome.APPROVED, reviewer="dpo", reason="Ok", now=NOW, obligations=TERMS
    )
    (question,) = questions_of(judge(changes(shop(), shop(report=by_person(sql))), [approval], NOW).pending)
    assert question.summary.endswith("does not cover it, as it differs in whether its rows lead to a person.")


AT_LEAST = {
    "having": {"report": f"{COUNTS} having count(*) >= 10"},
    "distinct": {"report": f"{COUNTS} having count(distinct id) >= 10"},
    "shaped": {"report": f"{OF_ONE_ILLNESS} having count(*) >= 10"},
    "outside": {"report": f"select * from ({COUNTS}) where heads >= 10"},
    "ephemeral": {"inlined": COUNTS, "report": "select * from {inlined} where heads >= 10"},
    "two models on": {"a": COUNTS, "b": "select * from {a}", "report": "select * from {b} where heads >= 10"},
    "window": {"report": "select diagnosis from {people} qualify count(*) over (partition by diagnosis) >= 10"},
}


@pytest.mark.parametrize("models", AT_LEAST.values(), ids=AT_LEAST)
def test_the_least_size_of_its_groups_may_not_fall_or_go(models):
    sql = models["report"]
    without = sql[: max(map(sql.rfind, (" having", " where heads", " qualify")))]
    for head in (sql.replace("10", "1"), without):
        assert stopped(shop(**models), shop(**models | {"report": head})) == [("condition_changed", "report")]


def test_a_least_size_may_come_or_be_written_elsewhere():
    assert not stopped(shop(report=COUNTS), shop(**AT_LEAST["having"]))
    assert not stopped(shop(**AT_LEAST["having"]), shop(**AT_LEAST["outside"]))
    assert not stopped(shop(**AT_LEAST["having"]), shop(**AT_LEAST["ephemeral"]))


def test_the_size_of_groups_of_ordinary_data_is_an_ordinary_filter():
    sql = "select full_name, count(*) as heads from {people} group by 1"
    assert told(shop(report=f"{sql} having count(*) > 1"), shop(report=sql)) == [("filter_dropped", "record", "report")]


@pytest.mark.parametrize("models", [each for name, each in AT_LEAST.items() if name != "window"])
@pytest.mark.parametrize(("test", "is_asked"), [(">= 20", False), ("> 9", False), ("> 8", True), ("<= 20", True)])
def test_a_least_size_may_rise(models, test, is_asked):
    head = models | {"report": models["report"].replace(">= 10", test)}
    assert bool(stopped(shop(**models), shop(**head))) == is_asked


def test_a_higher_least_size_of_another_count_is_no_rise():
    base, head = AT_LEAST["distinct"], {"report": f"{COUNTS} having count(*) >= 20"}
    assert stopped(shop(**base), shop(**head))


@pytest.mark.parametrize("name", ["having", "outside", "ephemeral", "window"])
def test_counting_a_constant_is_counting_rows(name):
    respelled = {model: sql.replace("count(*)", "count(1)") for model, sql in AT_LEAST[name].items()}
    assert not told(shop(**AT_LEAST[name]), shop(**respelled))


@pytest.mark.parametrize(("least", "passes"), [("20", True), ("5", False)])
def test_an_approval_survives_a_higher_least_size_only(least, passes):
    sql = AT_LEAST["having"]["report"]
    asked = changes(shop(), shop(report=sql))
    approval = decide(asked, Outcome.APPROVED, reviewer="dpo", reason="Ok", now=NOW, obligations=TERMS)
    assert judge(changes(shop(), shop(report=sql.replace("10", least))), [approval], NOW).passes == passes


TWO_SIZES = f"{COUNTS} having count(*) >= 20 union all {OF_ONE_ILLNESS} having count(*) >= 10"


@pytest.mark.parametrize("edits", [{"10": "2"}, {" having count(*) >= 10": ""}, {"20": "30", "10": "2"}])
def test_a_higher_least_size_elsewhere_does_not_make_up_for_one(edits):
    head = TWO_SIZES
    for old, new in edits.items():
        head = head.replace(old, new)
    assert stopped(shop(report=TWO_SIZES), shop(report=head)) == [("condition_changed", "report")]


def test_a_count_that_picks_people_may_not_rise():
    sql = "select email from {people} where diagnosis = 'flu' group by 1 having count(*) >= 1"
    assert stopped(shop(report=sql), shop(report=sql.replace(">= 1", ">= 6")))
