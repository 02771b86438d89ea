"""The regulators' templates, the processor's record and the screening."""

import json
from dataclasses import replace

import pytest

from ropagate.privacy.policy.details import Details
from ropagate.privacy.screening import LARGE_SCALE_ROWS
from ropagate.reports.record.build import Provenance, build_record
from ropagate.review import flow_status
from ropagate.review.flow_status import FlowStatuses
from tests.projects import DbtProject
from tests.reports.record.test_formats import all_text, csv_rows
from tests.reports.record.test_record import entry, gap_fields, said
from tests.reports.records import NOW, analysis_of, record_of, shop

TERMS = {"select": "audience", "purpose": "Mail", "legal_basis": "consent", "retention": 30, "transfer": "none"}
FLAGS = {name: True for name, field in Details.model_fields.items() if field.annotation == bool | None}
DATES = {"created": "2021-02-03", "updated": "2024-05-06"}
TEXTS = {name: f"my-{name}" for name in Details.model_fields if name not in FLAGS | DATES}
WHOLE = {
    **TEXTS,
    **FLAGS,
    **DATES,
    "retention": "3 years after the account closes",
    "longer_retention_reason": "my-reason",
    "transfer": ["US:scc", "India", "JP"],
    "recipients": [{"name": "Mailer", "processor": True, "contract": "my-contract"}],
}


def policy(**keys):
    whole = {"controller": {"name": "Example Shop", "email": "a@example.org"}, "security_measures": "Locks"}
    return json.dumps(whole | {"activities": {"news": TERMS | {"data_subjects": "buyers"} | keys}})


@pytest.mark.parametrize("format", ["text", "csv", "html", "xlsx", "json"])
def test_every_optional_field_is_in_every_format(format):
    text = " ".join(all_text(record_of(shop(policy(**WHOLE))), format).split())
    expected = [*TEXTS.values(), *DATES.values(), WHOLE["retention"], "my-contract", "my-reason", "JP", "IN", "US"]
    assert [each for each in expected if each not in text] == []


def test_of_several_transfers_only_the_one_without_a_safeguard_is_a_gap():
    record = record_of(shop(policy(transfer=WHOLE["transfer"], recipients=WHOLE["recipients"])))
    assert said(record, "news", "Transfers outside the EEA") == [
        "to India (IN), with no safeguard recorded (see gaps)",
        "to Japan (JP), under an adequacy decision",
        "to United States of America (US), under standard contractual clauses",
    ]
    assert said(record, "news", "Recipients")[0] == "Mailer (processor)"


def test_a_processors_entry_asks_only_what_article_30_2_does():
    nothing = dict.fromkeys(("purpose", "legal_basis", "retention", "data_subjects"))
    record = record_of(shop(policy(**nothing, on_behalf_of="Client Ltd")))
    assert gap_fields(entry(record, "news")) == {"processing", "on_behalf_of"}
    row = csv_rows(record)[0]
    assert (row["Controller"], row["Processor"]) == ("Client Ltd", "Example Shop, a@example.org")
    assert "Article 30(2)" in all_text(record, "html")


def screened(sql="select email from {people}", rows=None, **keys):
    other = {"unique_id": "source.shop.crm.leads", "source_name": "crm"}
    analysis = analysis_of(shop(policy(**keys)).source("leads", {"phone": "phone"}, **other).model("audience", sql))
    tables = {uid: replace(table, row_count=rows) for uid, table in analysis.tables.items()}
    found = entry(build_record(FlowStatuses(replace(analysis, tables=tables)), Provenance(NOW)), "news")
    return [each.code for each in found.screening.criteria], "impact_assessment" in gap_fields(found)


@pytest.mark.parametrize(
    ("given", "criteria", "is_gap"),
    [
        ({"automated_decisions": "None"}, [], False),
        ({"impact_assessment_required": True}, [], True),
        ({"sql": "select diagnosis from {people}"}, ["special_data"], True),
        ({"automated_decisions": "Refuses credit"}, ["automated_decisions"], True),
        ({"data_subjects": "schoolchildren"}, ["vulnerable_subjects"], False),
        ({"data_subjects": "minors", "rows": LARGE_SCALE_ROWS}, ["vulnerable_subjects", "large_scale"], True),
        ({"data_subjects": "miners", "rows": LARGE_SCALE_ROWS, "large_scale": False}, [], False),
        (
            {"sql": "select len(email) as lead_score, phone from {people}, {leads}"},
            ["scoring", "combined_sources"],
            True,
        ),
        ({"scoring": True, "monitoring": True, "dpia_required": False}, ["scoring", "monitoring"], True),
        ({"scoring": True, "monitoring": True, "dpia": "DPIA-4"}, ["scoring", "monitoring"], False),
    ],
    ids=str,
)
def test_an_activity_is_screened_for_an_impact_assessment(given, criteria, is_gap):
    assert screened(**given) == (criteria, is_gap)


def test_alike_flows_are_bound_once_and_not_each_for_itself(monkeypatch):
    project = DbtProject().policy(policy(select="*"))
    for number in range(10):
        project.source(f"s{number}", {"email": "email"})
    project.model("hub", " union all ".join(f"select email from {{s{number}}}" for number in range(10)))
    for number in range(30):
        project.model(f"m{number}", "select email from {hub}")
    calls, bind = [], flow_status.bind
    monkeypatch.setattr(flow_status, "bind", lambda *given: calls.append(given) or bind(*given))
    statuses = FlowStatuses(analysis_of(project))
    assert len(build_record(statuses, Provenance(NOW)).flows) == 320
    assert (len(calls), len({id(alike.group.bindings) for alike in statuses.groups})) == (10, 1)


def test_a_rule_that_is_already_broken_is_a_gap_and_one_that_holds_is_none():
    rules = {
        "inside": {"categories": "identifier", "recipients": "outside", "reason": "Board decision"},
        "no-health": {"categories": "article_9", "select": "audience"},
    }
    text = json.dumps(json.loads(policy(recipients={"name": "Agency", "outside": True})) | {"rules": rules})
    record = record_of(shop(text))
    (gap,) = entry(record, "news").gaps
    assert "'inside' (Board decision) is broken by e-mail addresses in audience, going to Agency." in gap.message
    assert gap.message in csv_rows(record)[0]["Gaps"]


@pytest.mark.parametrize("format", ["text", "csv", "html", "xlsx", "json"])
def test_a_table_with_only_a_persons_key_is_listed_as_linked(format):
    record = record_of(shop(policy(select="*")).model("signups", "select id as person_id, plan from {people}"))
    (signups,) = [table for table in record.linked_tables if table.name == "signups"]
    assert (signups.keys, signups.activities, signups.review) == (("person_id",), ("news",), "not_reviewed")
    assert "signups" in all_text(record, format)
