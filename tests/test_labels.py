import pytest

from ropagate import labels
from ropagate.artifacts.evidence.model import NodeState
from ropagate.lineage.model import BlindSpotKind
from ropagate.privacy.model import Form, Storage
from ropagate.privacy.obligations import StatedBy
from ropagate.privacy.policy import legal_terms
from ropagate.privacy.policy.durations import read_days
from ropagate.privacy.policy.model import Obligations
from ropagate.review.changes import Action, ChangeKind
from ropagate.review.decisions import Outcome
from ropagate.review.flow_status import FlowStatus
from ropagate.service.messages import MessageType
from ropagate.service.schemas.builds import BuildStatus
from ropagate.service.schemas.reviews import ReviewStatus

CODES = {
    "FORMS": Form,
    "FORM_PHRASES": labels.FORMS,
    "FORM_MEANINGS": labels.FORMS,
    "BLIND_SPOTS": BlindSpotKind,
    "STORAGE": Storage,
    "NODE_STATES": NodeState,
    "OBLIGATIONS": Obligations.model_fields,
    "STATED_BY": StatedBy,
    "LEGAL_BASES": legal_terms.LEGAL_BASES.synonyms,
    "ARTICLE_9_CONDITIONS": legal_terms.ARTICLE_9_CONDITIONS.synonyms,
    "MECHANISMS": legal_terms.MECHANISMS.synonyms,
    "CHANGE_KINDS": ChangeKind,
    "ACTIONS": Action,
    "FLOW_STATUSES": FlowStatus,
    "FLOW_STATUS_MEANINGS": FlowStatus,
    "REVIEW_STATUSES": [*ReviewStatus, *Outcome],
    "BUILD_STATUSES": BuildStatus,
    "EVENTS": MessageType,
}


@pytest.mark.parametrize("table", CODES)
def test_every_code_has_a_label(table):
    assert set(CODES[table]) - set(getattr(labels, table)) == set(), f"Add it to {table} in ropagate/labels.py."


def test_a_code_without_a_label_is_still_readable():
    assert labels.CHANGE_KINDS["policy_tag_dropped"] == "policy tag dropped"


@pytest.mark.parametrize(
    "written", ["1 day", "30 days", "90 days", "3 months", "6 months", "18 months", "1 year", "1,000 days", "200 years"]
)
def test_a_period_is_shown_as_it_was_written(written):
    assert labels.period(read_days(written.replace(",", ""))) == written
