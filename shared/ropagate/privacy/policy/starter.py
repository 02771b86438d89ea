"""Writes a first policy from a project's folders, exposures and marks. Every legal answer is left to its owner."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import PureWindowsPath

from ropagate.artifacts.model import NodeKind
from ropagate.privacy.categories import BUILT_IN
from ropagate.privacy.model import Analysis, Table
from ropagate.privacy.policy.globs import literal
from ropagate.privacy.policy.yaml_writer import scalar
from ropagate.privacy.spelling import slug

# Folders that name a layer, so that the one below them says what the data is for.
_LAYERS = frozenset({"marts", "mart", "gold", "reporting", "presentation"})

_HEAD = """\
# The policy of ropagate. It works as it stands: remove the '#' from a line when you have its answer.
# What is not answered shows as an open item, and blocks no existing flow. docs/policy.md lists every key.
version: 1

# Who answers for the processing. It heads the Article 30 record.
controller:
  # name:
  # address:
  # email:
  # dpo: {name: , email: }

# An activity is one purpose for which data is used. These follow the project's layout: merge, split and rename them.
#   legal_basis     consent, contract, legal_obligation, vital_interests, public_task or legitimate_interests
#                   (the last also needs balancing_test)
#   retention_days  days, a period such as 2 years, or a criterion: 3 years after the account closes
#   transfer        none, or {country: US, mechanism: standard_contractual_clauses}, or a list of such
#   recipients      a list such as [{name: Mail provider, outside: true}, {name: Host, processor: true}]
activities:"""

_TAIL = """
# Marks by pattern, your own spellings of marks, and dismissed suggestions. `ropagate suggest` finds candidates.
marks:
  # columns: {"*_email": email}
  # category_keys: [data_kind]
  # spellings: {"sensitivity=high": unspecified}
  # not_personal: [stores.phone]

# CSV exports of Snowflake's, Databricks' or BigQuery's classifier, relative to this file.
# imports: [classified_columns.csv]

# Uses that nobody can approve. One that is already there becomes a gap in the record, and blocks nothing.
rules:
  # special-data-stays-inside: {categories: [article_9, article_10], recipients: outside}
  # special-data-stays-in-the-eea: {categories: [article_9, article_10], transfer: outside_eea}
  # secrets-go-to-nobody: {categories: [credentials, payment_card], recipients: any}
  # marts-hash-identifiers: {categories: [identifier], select: ["path:models/marts"], forms: [assumed, raw, derived]}

# How often each activity is reviewed again.
# review_every: 1 year

gate:
  # With warn, changes are reported and nothing is blocked, which suits the first weeks.
  mode: block
"""


@dataclass(slots=True)
class _Draft:
    selectors: set[str] = field(default_factory=set)
    categories: set[str] = field(default_factory=set)


def starter_policy(analysis: Analysis) -> str:
    """If any data is marked, only the places that hold some get an activity."""
    drafts = _drafts(analysis)
    held = {category for draft in drafts.values() for category in draft.categories}
    lines = [_HEAD]
    for name, draft in sorted(drafts.items()):
        if draft.categories or not held:
            lines += _activity(analysis, name, draft)
    return "\n".join([*lines, *_categories(held), _TAIL])


def _drafts(analysis: Analysis) -> dict[str, _Draft]:
    drafts: dict[str, _Draft] = defaultdict(_Draft)
    for table in analysis.tables.values():
        if table.kind is not NodeKind.TEST and not table.is_ephemeral:
            name, selector = _place(analysis.project, table)
            draft = drafts[slug(name) or "other"]
            draft.selectors.add(selector)
            draft.categories |= {flow.category for flow in table.flows}
    for exposure in analysis.exposures.values():
        draft = drafts[slug(exposure.name) or "other"]
        draft.selectors.add(_selector("exposure", exposure.name))
        draft.categories |= {flow.category for uid in exposure.tables for flow in analysis.tables[uid].flows}
    return drafts


def _place(project: str, table: Table) -> tuple[str, str]:
    """The name of the table's activity, and the selector that puts it there."""
    if table.kind is NodeKind.SOURCE:
        source = table.name.partition(".")[0]
        return f"source_{source}", _selector("source", source)
    package = table.unique_id.split(".")[1]
    if (project and package != project) or not table.file:
        return package, f"{_selector('package', package)},resource_type:{table.kind.value}"
    folders = PureWindowsPath(table.file).parts[:-1]
    depth = 3 if len(folders) > 1 and folders[1].lower() in _LAYERS else 2
    if len(folders) >= depth or (folders and table.kind is not NodeKind.MODEL):
        return folders[:depth][-1], _selector("path", "/".join(folders[:depth]))
    # Selecting this model's folder would also select the folders inside it.
    return folders[-1] if folders else "models", _selector("fqn", table.name)


def _selector(method: str, value: str) -> str:
    """A character that would end the selector stands as a wildcard."""
    pattern = re.sub(r"[\s,+@:]", "?", literal(value))
    return pattern if method == "fqn" else f"{method}:{pattern}"


def _activity(analysis: Analysis, name: str, draft: _Draft) -> Iterator[str]:
    articles = {analysis.categories[category].article for category in draft.categories}
    yield f"  {scalar(name)}:"
    if draft.categories:
        yield f"    # Holds: {', '.join(map(scalar, sorted(draft.categories)))}"
    yield "    select:"
    yield from (f"      - {scalar(selector)}" for selector in sorted(draft.selectors))
    questions = ["purpose", "data_subjects", "recipients", "legal_basis", "retention_days", "transfer"]
    questions += [key for article, key in ((9, "article_9_condition"), (10, "authorising_law")) if article in articles]
    yield from (f"    # {question}:" for question in questions)
    yield ""


def _categories(held: set[str]) -> Iterator[str]:
    yield "# For each category: obligations that hold where no activity gives one, and a ceiling on retention."
    yield "categories:"
    for name in sorted(held):
        yield f"  {scalar(name)}:"
        if all(name != category.id for category in BUILT_IN):
            yield "    # Your marks use this category, which is not built in. Say what it is."
            yield from ("    # label:", "    # identifier:", "    # article:")
        yield "    # max_retention_days:"
