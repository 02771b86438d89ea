"""The page has its own words for the service's codes."""

import json
import re

import iso3166
import pytest

from ropagate.aws.api.public import PAGE
from ropagate.privacy.categories import BUILT_IN
from ropagate.privacy.model import Form
from ropagate.privacy.obligations import REQUIRED, StatedBy
from ropagate.privacy.policy.countries import EEA
from ropagate.privacy.policy.legal_terms import ARTICLE_9_CONDITIONS, LEGAL_BASES, MECHANISMS
from ropagate.privacy.policy.model import Obligations
from ropagate.review.changes import ChangeKind
from ropagate.review.flow_status import FlowStatus
from ropagate.service.messages import MessageType
from ropagate.service.schemas import ReviewStatus

EXPORTS = """async names => JSON.stringify(Object.assign({}, ...await Promise.all(
    names.map(name => import(`/assets/labels/${name}.js`))
)))"""


@pytest.mark.browser
def test_every_code_of_the_service_has_words(empty, page):
    page.goto(empty.stack.url)
    words = json.loads(page.evaluate(EXPORTS, ["categories", "countries", "law", "reviews", "warehouse"]))
    codes = {
        "LEGAL_BASES": LEGAL_BASES.synonyms,
        "ARTICLE_9_CONDITIONS": ARTICLE_9_CONDITIONS.synonyms,
        "MECHANISMS": MECHANISMS.synonyms,
        "OBLIGATIONS": Obligations.model_fields,
        "REQUIRED": REQUIRED,
        "SOURCES": StatedBy,
        "FORMS": [*Form, "shaped"],
        "FLOW_STATUSES": FlowStatus,
        "STATUSES": [*ReviewStatus, "recorded"],
        "KINDS": ChangeKind,
        "EEA": EEA,
        "COUNTRIES": {country.alpha2 for country in iso3166.countries} - EEA,
    }
    assert {name: set(words[name]) for name in codes} == {name: set(each) for name, each in codes.items()}
    assert set(MessageType) - set(words["EVENTS"]) == {MessageType.DECIDED}
    categories = {id: (each["label"], each.get("article")) for id, each in words["BUILT_IN"].items()}
    assert categories == {each.id: (each.label, each.article) for each in BUILT_IN}


def test_no_script_turns_text_into_markup_or_code():
    sinks = re.compile(r"innerHTML|outerHTML|insertAdjacentHTML|setHTML|DOMParser|document\.write|\beval\(")
    scripts = {file.name: file.read_text() for file in PAGE.rglob("*.js")}
    assert "dom.js" in scripts
    assert [name for name, text in scripts.items() if sinks.search(text)] == []
