"""The builds that the samples were made from. Changing them would void the samples."""

from tests.projects import PEOPLE, DbtProject
from tests.service.links.company import Named

POLICY = """
gate: {decision_days: 36500}
activities:
  marketing:
    select: ["*"]
    purpose: Tell customers about offers
    data_subjects: [customers]
    recipients: [{name: Mail provider, outside: true}]
    legal_basis: consent
    transfer: {country: US, mechanism: standard_contractual_clauses}
"""
MODELS = {
    "mailing": "select email, md5(lower(email)) as key from {people}",
    "greeting": "select left(full_name, 1) as initial from {people}",
    "care": "select id from {people} where diagnosis = 'asthma'",
}


def shop(*models):
    project = DbtProject().source("people", PEOPLE).model("scores", "select score from {people}").policy(POLICY)
    for name in models:
        project.model(name, MODELS[name])
    return project


def clinic(columns="id, email"):
    project = Named("clinic").source("visitors", PEOPLE).policy(POLICY)
    return project.model("patients", f"select {columns} from {{visitors}}")


def outreach():
    return Named("outreach").reads("clinic.patients").policy(POLICY).model("audience", "select * from {patients}")
