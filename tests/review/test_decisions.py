from datetime import UTC, datetime, timedelta

import pytest

from ropagate.errors import UnusableInput
from ropagate.privacy.policy.bundle import read_bundle
from ropagate.privacy.policy.model import Obligations
from ropagate.review.build import Build
from ropagate.review.deciding import decide
from ropagate.review.decisions import Outcome
from ropagate.review.flow_status import Answer, FlowStatuses
from ropagate.review.gate import compare
from ropagate.review.verdict import judge
from tests.projects import PEOPLE, DbtProject

NOW = datetime(2026, 6, 1, tzinfo=UTC)
LATER = NOW + timedelta(days=1)
POLICY = (
    "activities: {mail: {select: ['path:models/mail'], purpose: Send news, legal_basis: consent, transfer: none%s}}"
)
COMPLETE = POLICY % ", retention_days: 30"


def adding(sql="select email from {people}", name="list", policy=COMPLETE, exposure=None, **fields):
    base, head = (DbtProject().source("people", PEOPLE).policy(policy) for _ in range(2))
    head.model(name, sql, **{"folder": "mail"} | fields)
    if exposure:
        head.exposure(exposure, name)
    return compare(*(Build(each.project(), read_bundle(each.files())) for each in (base, head)))


def approval(comparison, outcome=Outcome.APPROVED, **options):
    return decide(comparison.changes, outcome, **{"reviewer": "dpo", "reason": "Agreed", "now": NOW} | options)


def test_an_approval_covers_its_own_change_until_it_expires():
    decision = approval(adding(), expires_at=LATER)
    assert judge(adding().changes, [decision], NOW).passes
    assert not judge(adding().changes, [decision], LATER).passes
    assert not judge(adding(name="other").changes, [decision], NOW).passes


@pytest.mark.parametrize("standing", [False, True])
def test_an_approval_of_a_list_does_not_cover_it_on_another_key(standing):
    sql = "select email from {people} where id in (select id from {people} where diagnosis = 'flu')"
    decision = approval(adding(sql), standing=standing, obligations=Obligations(article_9_condition="explicit_consent"))
    pending = judge(adding(sql.replace("where id", "where score")).changes, [decision], NOW).pending
    assert "email" in [change.column for change in pending]
    assert judge(adding(sql).changes, [decision], NOW).passes


def test_the_latest_decision_counts_and_outranks_a_standing_approval():
    rejection = approval(adding(), Outcome.REJECTED)
    standing = approval(adding(name="other"), standing=True, now=LATER)
    assert judge(adding().changes, [standing, rejection], LATER).rejected
    assert judge(adding().changes, [approval(adding(), now=LATER), rejection], LATER).passes


def test_an_approval_needs_a_reason_and_complete_obligations_but_a_rejection_only_a_reason():
    incomplete = adding(policy=POLICY % "")
    with pytest.raises(UnusableInput, match="--retention-days"):
        approval(incomplete)
    with pytest.raises(UnusableInput, match="reason"):
        approval(adding(), reason=" ")
    assert approval(incomplete, Outcome.REJECTED).outcome == "rejected"


@pytest.mark.parametrize(
    ("later", "is_covered"),
    [
        ({"sql": "select upper(email) as e from {people}"}, True),
        ({"sql": "select md5(email) as e from {people}"}, True),
        ({"sql": "select email from {people}"}, False),
        ({"sql": "select upper(full_name) as n from {people}"}, False),
        ({"sql": "select md5(email) as e from {people}", "folder": "ads"}, False),
        ({"sql": "select md5(email) as e from {people}", "exposure": "mailer"}, False),
        ({"sql": "select md5(email) as e from {people}", "columns": {"e": {"retention_days": 3650}}}, False),
        ({"sql": "dbt.ref({people})", "language": "python"}, False),
    ],
)
def test_a_standing_approval_covers_the_same_use_at_that_form_or_narrower(later, is_covered):
    standing = approval(adding("select lower(email) as e from {people}"), standing=True)
    assert judge(adding(name="other", **later).changes, [standing], LATER).passes is is_covered


def entry_of(comparison, **history):
    return next(
        each for each in FlowStatuses(comparison.analysis, **history).entries() if each.flow.node == "model.shop.list"
    )


def test_a_supplied_value_holds_until_the_declared_one_changes():
    decision = approval(adding(policy=POLICY % ""), obligations=Obligations(retention_days=7))
    entry = entry_of(adding(policy=POLICY % ""), decisions=[decision])
    assert (entry.state, entry.bindings[0].obligations.retention_days) == ("reviewed", 7)
    assert entry.bindings[0].sources["retention_days"] == "decision"
    assert entry_of(adding(), decisions=[decision]).bindings[0].obligations.retention_days == 30


def test_a_decision_on_shaping_shows_in_the_ledger():
    comparison = adding("select id from {people} where diagnosis = 'flu'")
    (implied,) = comparison.analysis.tables["model.shop.list"].implied
    assert FlowStatuses(comparison.analysis).entry(implied).status == "not_reviewed"
    decision = approval(comparison, obligations=Obligations(article_9_condition="explicit_consent"))
    assert FlowStatuses(comparison.analysis, [decision]).entry(implied).state == "reviewed"


def test_an_answer_fills_gaps_and_approves_nothing():
    given = Obligations(retention_days=7, purpose="Another purpose")
    answer = Answer(activity="mail", category="email", obligations=given, reviewer="dpo", reason="r", answered_at=NOW)
    entry = entry_of(adding(policy=POLICY % ""), answers=[answer])
    assert (entry.state, entry.status) == ("documented", "not_reviewed")
    assert (entry.bindings[0].obligations.retention_days, entry.bindings[0].obligations.purpose) == (7, "Send news")
