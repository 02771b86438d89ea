"""Approvals that are refused, answers to open items, and reviews that fall due."""

import json
from datetime import UTC, datetime, timedelta

import pytest

from ropagate.errors import UnusableInput
from ropagate.privacy.policy.file import read_obligations
from ropagate.reports.record.build import Provenance, build_record
from ropagate.review.answering import answer_item, effect_of
from ropagate.review.deciding import decide
from ropagate.review.decisions import Outcome
from ropagate.review.due import due_dates, progress_of, review_again
from ropagate.review.existing_breaches import existing_breaches
from ropagate.review.flow_status import FlowStatuses
from ropagate.review.standing import standing_approvals, with_end_dates
from ropagate.review.verdict import judge
from tests.projects import PEOPLE, DbtProject
from tests.reports.records import analysis_of
from tests.review.test_gate import changes

NOW = datetime(2026, 6, 1, tzinfo=UTC)
TERMS = {"purpose": "Send news", "legal_basis": "consent", "retention": 90, "transfer": "none"}
CEILING = {"categories": {"email": {"max_retention_days": "1 year"}}}
COLLECTED = {"gdpr_category": "email", "legal_basis": "contract", "retention": "1 year", "purpose": "Take orders"}


def day(number):
    return NOW + timedelta(number)


def project(terms=TERMS, *, name="news", email="email", policy=None, **models):
    made = DbtProject().source("people", PEOPLE | {"email": email, "phone": "phone", "offence": "criminal"})
    for model, columns in models.items():
        made.model(model, f"select {columns} from {{people}}", folder="news")
    return made.policy(json.dumps({"activities": {name: {"select": "path:models/news"} | terms}} | (policy or {})))


def adding(columns="email", table="a", **options):
    return changes(project(**options), project(**options, **{table: columns}))


def approve(asked, supplied=None, now=NOW, **options):
    given = read_obligations(supplied or {})
    return decide(asked, Outcome.APPROVED, reviewer="dpo", reason="Agreed", now=now, obligations=given, **options)


@pytest.mark.parametrize(
    ("columns", "terms", "cause", "cure"),
    [
        ("diagnosis, email", {}, "needs a condition", {"article_9_condition": "explicit consent"}),
        ("diagnosis || full_name as both", {}, "needs a condition", {"article_9_condition": "explicit consent"}),
        ("offence", {}, "needs a law", {"authorising_law": "Section 7"}),
        ("email", {"transfer": "US"}, "US has no mechanism", {"transfer": "US:scc"}),
        ("email", {"transfer": ["CA", "VN"]}, "VN has no mechanism", {"transfer": ["CA", "VN:scc"]}),
        ("email", {"transfer": "IN:adequacy"}, "not on the adequacy list", {"transfer": "none"}),
        ("email || phone as both", {"retention": 366}, "ceiling is 1 year", {"retention": 365}),
        ("email", {"retention": "two years after closing"}, "ceiling is 1 year", {"retention": "a year after closing"}),
        ("email", {"retention": "until not needed"}, "names no period", {"retention": 30}),
    ],
)
def test_an_approval_is_refused_until_the_decision_mends_what_is_unmet(columns, terms, cause, cure):
    options = {"terms": TERMS | terms, "policy": CEILING}
    asked = adding(columns, **options)
    with pytest.raises(UnusableInput, match=cause):
        approve(asked)
    statuses = FlowStatuses(analysis_of(project(**options, a=columns)), [approve(asked, cure)])
    assert {each.state for each in statuses.entries() if each.flow.node == "model.shop.a"} == {"reviewed"}


def test_a_decision_cannot_itself_supply_an_unmet_value():
    for supplied in ({"retention": 400}, {"transfer": "US"}):
        with pytest.raises(UnusableInput, match="complete obligations"):
            approve(adding(policy=CEILING), supplied)


def test_a_ceiling_that_drops_ends_a_standing_approval_and_the_word_reviewed():
    decision, lower = approve(adding(), standing=True), {"categories": {"email": {"max_retention_days": 30}}}
    assert judge(adding(table="b"), [decision], NOW).passes
    assert not judge(adding(table="b", policy=lower), [decision], NOW).passes
    statuses = FlowStatuses(analysis_of(project(policy=lower, a="email")), [decision])
    assert progress_of(statuses.groups).reviewed == 0


def test_a_processor_needs_no_basis_of_its_own_but_answers_for_transfers():
    serving = {"on_behalf_of": "Client Ltd"}
    assert approve(adding("diagnosis", terms=serving | {"transfer": "none"})).outcome == "approved"
    with pytest.raises(UnusableInput, match=r"missing: transfer\."):
        approve(adding("diagnosis", terms=serving))


def test_another_purpose_than_at_collection_is_shown_and_the_decision_says_why_it_is_compatible():
    asked = adding(email=COLLECTED)
    assert asked[0].bindings[0].collected_for == ("Take orders",)
    assert approve(asked).compatibility == "Agreed"
    assert approve(asked, compatibility="Customers expect it").compatibility == "Customers expect it"
    assert approve(adding(email=COLLECTED | {"purpose": "send news."})).compatibility is None
    both = {"news": {"select": "path:models/news"} | TERMS, "orders": {"select": "source:raw", "purpose": "Sell"}}
    assert adding(policy={"activities": both})[0].bindings[0].collected_for == ("Sell",)


def answered(statuses, values, category="email", when=0):
    given = read_obligations(values)
    return answer_item(statuses, "news", category, given, reviewer="dpo", reason="Tax law", now=day(when))


def open_codes(statuses, activity="news"):
    return {each.code for item in statuses.open_items() if item.activity == activity for each in item.problems}


def in_record(statuses):
    (entry,) = build_record(statuses, Provenance(NOW)).activities
    terms = {(use.obligations.legal_basis, use.obligations.retention_days) for use in entry.uses}
    return terms, [gap.field for use in entry.uses for gap in use.gaps]


def test_one_answer_holds_for_three_categories_whatever_their_origin_states():
    statuses = FlowStatuses(analysis_of(project({}, email=COLLECTED, a="email, full_name, phone")))
    assert "unconfirmed_legal_basis" in open_codes(statuses)
    statuses = statuses.after(*(answered(statuses, TERMS, category) for category in ("email", "name", "phone")))
    assert (in_record(statuses), open_codes(statuses)) == (({("consent", 90)}, []), set())


def test_so_does_what_an_approval_supplies():
    options = {"terms": {}, "email": COLLECTED}
    decision = approve(adding("email, phone", **options), TERMS)
    assert in_record(FlowStatuses(analysis_of(project(**options, a="email, phone")), [decision])) == (
        {("consent", 90)},
        [],
    )


def test_a_later_answer_corrects_an_earlier_one():
    statuses = FlowStatuses(analysis_of(project({}, a="email")))
    statuses = statuses.after(answered(statuses, TERMS | {"retention": "9 years after closing"}))
    statuses = statuses.after(answered(statuses, {"retention": 9}, when=1))
    assert in_record(statuses) == ({("consent", 9)}, [])
    assert statuses.by_activity["news"][0][1].obligations.retention_criterion is None


@pytest.mark.parametrize(("values", "days"), [({}, 730), ({"retention": 200}, 200), ({"retention": 500}, 500)])
def test_longer_retention_than_at_the_origin_is_a_gap_that_a_shorter_period_or_a_reason_closes(values, days):
    statuses = FlowStatuses(analysis_of(project(TERMS | {"retention": 730}, email=COLLECTED, a="email")))
    assert (in_record(statuses)[1], open_codes(statuses)) == (["retention_days"], {"retention_over_origin"})
    answer = answered(statuses, values)
    assert (in_record(statuses.after(answer)), open_codes(statuses.after(answer))) == (({("consent", days)}, []), set())
    assert answer.obligations.longer_retention_reason == (None if days == 200 else "Tax law")


def test_an_answer_stands_in_for_a_stated_value_only_until_that_changes():
    def stating(days):
        return FlowStatuses(analysis_of(project(TERMS | {"retention": days}, policy=CEILING, a="email")))

    answer = answered(stating(400), {"retention": 30})
    assert open_codes(stating(400).after(answer)) == set()
    assert open_codes(stating(500).after(answer)) == {"retention_over_ceiling"}


def test_an_answer_cannot_send_data_where_a_rule_forbids_and_a_later_rule_finds_an_earlier_answer():
    free = FlowStatuses(analysis_of(project({}, a="email")))
    rules = {"rules": {"home": {"categories": "email", "transfer": "outside_eea"}}}
    ruled = FlowStatuses(analysis_of(project({}, policy=rules, a="email")))
    with pytest.raises(UnusableInput, match="'home' forbids"):
        answered(ruled, {"transfer": ["DE", "US:scc"]})
    assert list(existing_breaches(ruled.after(answered(ruled, {"transfer": "DE"})))) == []
    (breach,) = existing_breaches(ruled.after(answered(free, {"transfer": "US:scc"})))
    assert (breach.activity, breach.countries) == ("news", ("US",))


def test_the_effect_of_an_answer_tells_a_new_question_from_a_value_that_was_not_applied():
    statuses = FlowStatuses(analysis_of(project({"purpose": "Send news"}, a="email")))
    effect = effect_of(statuses, answered(statuses, {"legal_basis": "legitimate interests"}))
    told = [[each.field for each in part] for part in (effect.closed, effect.opened, effect.remaining)]
    assert (told, effect.not_applied) == ([["legal_basis"], ["balancing_test"], ["retention_days", "transfer"]], ())
    assert effect_of(statuses, answered(statuses, {"purpose": "Other"})).not_applied == ("purpose",)


def test_answers_follow_a_renamed_activity_but_go_to_no_other():
    def under(answer, **options):
        return open_codes(FlowStatuses(analysis_of(project(a="email", **options)), answers=[answer]), "letter")

    news = {"purpose": "Send news"}
    answer = answered(FlowStatuses(analysis_of(project(news, a="email"))), TERMS)
    assert under(answer, terms=news, name="letter") == set()
    assert under(answer, terms=news | {"select": "a"}, name="letter") == set()
    assert "missing_legal_basis" in under(answer, terms={"purpose": "Sell the list"}, name="letter")
    untraced = answer.model_copy(update={"trace": None})
    assert under(untraced, terms=news | {"formerly": "news"}, name="letter") == set()
    twins = {"activities": {name: {"select": "a"} | news for name in ("news", "letter")}}
    beside = answered(FlowStatuses(analysis_of(project(a="email", policy=twins))), TERMS)
    assert "missing_legal_basis" in under(beside, terms=news, name="letter")


def test_an_activity_falls_due_after_a_year_and_says_what_changed():
    statuses = FlowStatuses(analysis_of(project(a="email")))
    assert due_dates(statuses, day(900))["news"].status == "never_reviewed"
    assert due_dates(statuses, day(900), {"news": NOW})["news"].status == "due"
    statuses = statuses.after(approve(adding()))
    assert [due_dates(statuses, day(days))["news"].status for days in (364, 365)] == ["not_due", "due"]
    statuses = statuses.after(review_again(statuses, ["news"], reviewer="dpo", reason="Checked", now=day(370)))
    due = due_dates(statuses, day(371))["news"]
    assert (due.status, due.due_at, due.changes, due.progress.is_complete) == ("not_due", day(735), (), True)
    later = project(TERMS | {"retention": 30, "review_every": "6 months"}, name="letter", a="email", b="phone")
    due = due_dates(FlowStatuses(analysis_of(later), statuses.decisions), day(552))["letter"]
    assert (due.status, due.progress.reviewed, due.progress.flows) == ("due", 1, 2)
    assert due.changes == (
        "Data: added phone numbers (raw).",
        "Tables: added b.",
        "Retention: added 30 days; removed 90 days.",
    )


@pytest.mark.parametrize(("is_renewed", "end"), [(False, 365), (True, 725)])
def test_a_standing_approval_ends_when_its_activity_falls_due_unless_it_is_renewed(is_renewed, end):
    statuses = FlowStatuses(analysis_of(project(a="email")))
    policy, signed = statuses.analysis.policy, {"reviewer": "dpo", "reason": "Checked"}
    standing = approve(adding(), standing=True, now=day(100))
    decisions = [
        review_again(statuses, ["news"], **signed, now=NOW),
        standing,
        review_again(statuses, ["news"], **signed, now=day(360), renews=[standing.id] * is_renewed),
    ]
    (listed,) = standing_approvals(decisions, policy, day(400))
    assert (listed.category, listed.ends_at, listed.has_ended) == ("email", day(end), not is_renewed)
    dated, later = with_end_dates(decisions, policy), adding(table="b")
    assert [judge(later, dated, day(days)).passes for days in (end - 1, end)] == [True, False]
    assert judge(adding(), dated, day(end)).passes
