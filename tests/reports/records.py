"""A small shop with a policy, as a ledger and as a record."""

from datetime import UTC, datetime

from ropagate.privacy.analyse import analyse
from ropagate.privacy.policy.bundle import read_bundle
from ropagate.reports.record.build import Provenance, build_record
from ropagate.review.decisions import DecidedChange, Decision
from ropagate.review.flow_status import FlowStatuses
from tests.projects import PEOPLE, DbtProject

NOW = datetime(2026, 3, 31, 9, 30, tzinfo=UTC)

POLICY = """
controller: {name: Example Shop, email: privacy@example.org, dpo: {name: Privacy office}}
security_measures: [Encryption at rest]
activities:
  newsletter:
    select: ["exposure:mailer"]
    purpose: Send the monthly newsletter
    data_subjects: [subscribers]
    recipients: [{name: Mail provider, outside: true}]
    legal_basis: consent
    retention_days: 730
    transfer: {country: US, mechanism: standard_contractual_clauses}
  reminders:
    select: [diabetics]
    purpose: Remind patients
    legal_basis: contract
    transfer: none
"""


def shop(policy=POLICY):
    return (
        DbtProject()
        .source("people", PEOPLE)
        .model("audience", "select email, md5(email) as email_hash, plan from {people}")
        .model("diabetics", "select id from {people} where diagnosis = 'planted-literal'")
        .model("plans", "select plan from {people}")
        .exposure("mailer", "audience")
        .policy(policy)
    )


def analysis_of(project):
    return analyse(project.project(), read_bundle(project.files()))


def ledger_of(project, **said):
    return FlowStatuses(analysis_of(project), **said)


def record_of(project, **said):
    return build_record(ledger_of(project, **said), Provenance(NOW))


def key_of(table, column, origin="email", category="email"):
    return f"model.shop.{table}|{column}|source.shop.raw.people|{origin}|{category}"


def decision(outcome, *flows, reason="Covered by the sign-up form"):
    changes = (DecidedChange(fingerprint="f", flows=flows),)
    return Decision(
        id=outcome, outcome=outcome, reviewer="dpo@example.org", reason=reason, decided_at=NOW, changes=changes
    )
