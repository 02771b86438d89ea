import subprocess
import sys

import pytest

from ropagate.privacy.policy.model import Obligations
from ropagate.reports.record.fields import activity_facts, summary_facts
from ropagate.review.flow_status import Answer
from tests.projects import PEOPLE, DbtProject
from tests.reports.records import NOW, POLICY, decision, key_of, record_of, shop


def entry(record, name):
    return next(each for each in record.activities if each.name == name)


def said(record, name, label):
    return [line.text for line in activity_facts(entry(record, name))[label]]


def gap_fields(activity):
    return {gap.field for gap in activity.gaps}


def test_an_entry_has_every_field_of_article_30():
    record = record_of(shop())
    expected = {
        "Purpose": ["Send the monthly newsletter"],
        "Data subjects": ["subscribers"],
        "Categories of data": ["e-mail addresses"],
        "Legal basis": ["consent, Art. 6(1)(a)"],
        "Recipients": ["Mail provider (outside the organisation)", "mailer (exposure)"],
        "Transfers outside the EEA": ["to United States of America (US), under standard contractual clauses"],
        "Retention": ["2 years (730 days)"],
        "Security measures": ["Encryption at rest"],
        "Review": ["2 flows not reviewed"],
    }
    assert {label: said(record, "newsletter", label) for label in expected} == expected
    assert entry(record, "newsletter").uses[0].forms == ("raw", "pseudonymised")
    assert entry(record, "newsletter").gaps == record.gaps == ()


def test_a_table_that_is_only_shaped_by_a_category_holds_it():
    (use,) = entry(record_of(shop()), "reminders").uses
    assert (use.category.id, use.forms, use.tables) == ("health", ("shaped",), ("diabetics",))


def test_what_is_needed_and_missing_is_a_gap():
    record = record_of(shop())
    fields = {"retention_days", "article_9_condition", "data_subjects", "impact_assessment"}
    assert gap_fields(entry(record, "reminders")) == fields
    assert said(record, "reminders", "Retention") == ["GAP: not recorded"]
    assert said(record, "newsletter", "Article 9 condition") == []


def test_a_reviewers_answer_closes_a_gap_and_approves_nothing():
    given = Obligations(retention_days=30)
    answer = Answer(
        activity="reminders", category="health", obligations=given, reviewer="r", reason="r", answered_at=NOW
    )
    (use,) = entry(record_of(shop(), answers=[answer]), "reminders").uses
    assert use.obligations.retention_days == 30
    assert use.sources["retention_days"] == ("decision",)
    assert use.review == {"not_reviewed": 1}


def test_a_basis_taken_from_the_origin_is_a_gap_until_the_use_is_approved():
    collected = {"email": {"gdpr_category": "email", "gdpr_legal_basis": "contract"}}
    project = shop(POLICY.replace("legal_basis: consent", "")).source("people", PEOPLE | collected)
    assert said(record_of(project), "newsletter", "Legal basis") == ["contract, Art. 6(1)(b) (see gaps)"]
    approved = decision("approved", key_of("audience", "email"), key_of("audience", "email_hash"))
    assert entry(record_of(project, decisions=[approved]), "newsletter").gaps == ()


def test_data_that_no_activity_selects_has_its_own_section():
    outside = record_of(shop()).outside_activities
    assert outside.tables == ("raw.people",)
    assert [use.category.id for use in outside.uses] == ["health", "email", "name"]
    assert "activity" in gap_fields(outside)


def test_terms_that_differ_between_tables_are_each_shown_with_their_source():
    project = shop().model(
        "bounces",
        "select email from {people}",
        columns={"email": {"gdpr_category": "email", "gdpr_retention_days": 30}},
    )
    uses = entry(record_of(project.exposure("mailer", "audience", "bounces")), "newsletter").uses
    assert {(use.tables, use.obligations.retention_days, use.sources["retention_days"]) for use in uses} == {
        (("audience",), 730, ("activity",)),
        (("bounces",), 30, ("column",)),
    }


def test_a_table_in_two_activities_is_in_both_entries_and_once_in_the_appendix():
    record = record_of(shop(POLICY + "  research: {select: [audience], legal_basis: public_task}\n"))
    assert entry(record, "research").tables == entry(record, "newsletter").tables == ("audience",)
    assert [table.activities for table in record.tables if table.name == "audience"] == [("newsletter", "research")]


def test_an_activity_without_marked_data_keeps_its_entry():
    record = record_of(
        shop(POLICY + "  pricing: {select: [plans], purpose: Set prices, recipients: [{name: Board}]}\n")
    )
    assert said(record, "pricing", "Purpose") == ["Set prices"]
    assert said(record, "pricing", "Recipients") == ["Board (inside the organisation)"]
    assert said(record, "pricing", "Legal basis") == ["GAP: not recorded"]


@pytest.mark.parametrize(
    ("transfer", "words"),
    [
        ("JP", "to Japan (JP), under an adequacy decision"),
        ("DE", "none: Germany (DE) is in the EEA"),
        ("IN", "to India (IN), with no safeguard recorded (see gaps)"),
    ],
)
def test_a_transfer_without_a_mechanism_is_a_gap_only_where_one_is_needed(transfer, words):
    record = record_of(shop(POLICY.replace("transfer: none", f"transfer: {{country: {transfer}}}")))
    assert said(record, "reminders", "Transfers outside the EEA") == [words]


def test_undecided_and_rejected_flows_are_labelled():
    rejected = decision("rejected", key_of("audience", "email"))
    record = record_of(shop(), decisions=[rejected], pending=[key_of("audience", "email_hash")])
    assert said(record, "newsletter", "Review") == [
        "1 flow rejected",
        "1 flow undecided",
        "last decision: rejected by dpo@example.org, 2026-03-31",
    ]


def test_an_ephemeral_model_holds_nothing():
    project = shop().model("step", "select email from {people}", config={"materialized": "ephemeral"})
    assert [table.name for table in record_of(project).tables] == ["audience", "diabetics", "raw.people"]


def test_a_blind_spot_names_the_personal_data_that_it_reads():
    record = record_of(shop().model("opaque", "select ((( from {audience}"))
    assert [(spot.table, spot.categories) for spot in record.blind_spots] == [("opaque", ("email",))]
    assert {flow.form for flow in record.flows if flow.table == "opaque"} == {"assumed"}


def test_data_that_is_claimed_anonymous_is_listed_with_the_reason():
    claim = {"domain": {"gdpr_anonymised": "Only large providers"}}
    record = record_of(
        shop().model("domains", "select split_part(email, '@', 2) as domain from {people}", columns=claim)
    )
    assert [(each.table, each.categories, each.reason) for each in record.claimed_anonymous] == [
        ("domains", ("email",), "Only large providers")
    ]


def test_a_claim_that_the_trace_is_wrong_is_listed_apart_from_claims_of_anonymity():
    claim = {"n": {"gdpr_not_personal": "Always 1"}}
    record = record_of(shop().model("ones", "select sign(len(email) + 1) as n from {people}", columns=claim))
    assert ([each.reason for each in record.claimed_not_personal], record.claimed_anonymous) == (["Always 1"], ())


def test_a_reason_for_another_purpose_is_shown_only_for_the_data_that_was_approved():
    project = shop(POLICY + "  orders: {select: 'source:raw', purpose: Sell}\n")
    project.model("audience", "select email, full_name from {people}")
    approved = decision("approved", key_of("audience", "email")).model_copy(update={"compatibility": "Opted in"})
    record = record_of(project, decisions=[approved])
    assert said(record, "newsletter", "Collected for") == ["Sell — for e-mail addresses, names"]
    why = ["Opted in — for e-mail addresses", "not recorded — for names"]
    assert said(record, "newsletter", "Why that is compatible") == why


def test_an_unmarked_project_is_not_called_clean():
    record = record_of(DbtProject().source("people", {"email": None}))
    assert [gap.field for gap in record.gaps] == ["controller"]
    assert summary_facts(record)["Personal data"][0].tone == "gap"


def test_the_api_can_import_the_record_without_the_heavy_libraries():
    code = (
        "import sys, ropagate.reports.record.build, ropagate.reports.record.formats.by_name;"
        "import ropagate.reports.where.data;"
        "print([name for name in ('sqlglot', 'networkx', 'jinja2', 'xlsxwriter') if name in sys.modules])"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout == "[]\n"
