import gzip
import json
import re
from pathlib import Path

import jsonschema
import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import TypeAdapter

from ropagate.errors import UnusableInput
from ropagate.privacy.policy.bundle import PolicyBundle, read_bundle
from ropagate.privacy.policy.durations import LONGEST_DAYS, read_days
from ropagate.privacy.policy.file import read_obligations, read_policy
from ropagate.privacy.policy.model import Obligations, Party, Policy, Transfer
from ropagate.privacy.policy.schema import policy_schema

DOCS = Path(__file__).parents[3] / "docs"
POLICY = """\
activities:
  newsletter:
    select: ["tag:crm", "path:models/marketing", "exposure:mailer"]
    purpose: Send the café's newsletter
    data_subjects: [subscribers]
    recipients: [{name: Mail provider, outside: true}]
    legal_basis: legitimate_interests
    retention_days: 730
    transfer: {country: US, mechanism: standard_contractual_clauses}
"""


def read(text):
    return read_policy(text.encode())


def error_of(text):
    with pytest.raises(UnusableInput) as raised:
        read(text)
    return str(raised.value)


def test_an_activity_is_read_whole():
    activity = read(POLICY).activities["newsletter"]
    assert activity.select == ("tag:crm", "path:models/marketing", "exposure:mailer")
    assert activity.recipients == (Party(name="Mail provider", outside=True),)
    assert (activity.purpose, activity.retention_days) == ("Send the café's newsletter", 730)
    assert activity.transfer == Transfer(country="US", mechanism="standard_contractual_clauses")


@pytest.mark.parametrize(
    "data",
    [
        *(POLICY.encode(encoding) for encoding in ("utf-8-sig", "utf-16", "utf-16-le", "cp1252")),
        POLICY.replace("\n", "\r\n").encode(),
        gzip.compress(POLICY.encode()),
        f"---\n{POLICY}\n---\n".encode(),
    ],
    ids=["bom", "utf-16", "utf-16 without bom", "cp1252", "crlf", "gzip", "document markers"],
)
def test_how_the_file_was_saved_makes_no_difference(data):
    assert read_policy(data) == read(POLICY)


@pytest.mark.parametrize(
    ("clean", "typed"),
    [
        *(("730", days) for days in ('"730"', "2 years", "24 Months", "730.0", "P2Y", "730d", "1 year, 12 months")),
        *(
            ("legitimate_interests", basis)
            for basis in ("Legitimate Interest", "Art. 6(1)(f) GDPR", "Legitimate interests (Art. 6(1)(f))")
        ),
        *(
            ("{country: US, mechanism: standard_contractual_clauses}", transfer)
            for transfer in ("US:scc", "United States (SCCs)", "usa under SCC", "[{Country: us, safeguard: SCC}]")
        ),
        ("  ", "\xa0\xa0"),
        ("legal_basis", "Legal Basis"),
        ("retention_days", "retention"),
        ("[subscribers]", "subscribers"),
        ("outside: true", "outside: Yes"),
        ("Send the café's newsletter", ">\n      Send the\n      café's newsletter"),
        ('"tag:crm"', "tag: crm"),
    ],
)
def test_how_a_value_was_typed_makes_no_difference(clean, typed):
    assert read(POLICY.replace(clean, typed)) == read(POLICY)


def test_no_is_norway_and_numbers_in_text_keep_their_zeros():
    policy = read(POLICY.replace("US", "NO") + "controller: {name: 1984, phone: 0123}")
    assert policy.activities["newsletter"].transfer.country == "NO"
    assert (policy.controller.name, policy.controller.phone) == ("1984", "0123")


@pytest.mark.parametrize("text", ["", "# nothing yet\n", "activities:\ngate:\n", "gate: {warn_only: false}"])
def test_a_policy_that_says_nothing_is_the_default(text):
    assert read(text) == Policy()


@pytest.mark.parametrize("gate", ["{mode: warn}", "{warn_only: true}", "{Mode: Warn-Only}", "warn"])
def test_the_gate_can_be_set_to_warn(gate):
    assert read(f"gate: {gate}").gate.mode == "warn"


def test_anchors_share_obligations():
    policy = read("x-usual: &usual {purpose: A, retention: 9}\nactivities:\n  a: {<<: *usual, select: a, purpose: B}")
    assert (policy.activities["a"].purpose, policy.activities["a"].retention_days) == ("B", 9)


def test_a_categorys_synonym_sets_the_built_in_one():
    assert list(read("categories: {Email Address: {retention_days: 9}}").categories) == ["email"]


@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        (POLICY.replace("legal_basis", "legal_bassis"), 7, "Did you mean 'legal_basis'?"),
        (POLICY.replace("activities", "activites"), 1, "Did you mean 'activities'?"),
        (POLICY.replace("legitimate_interests", "concent"), 7, "Did you mean 'consent'?"),
        (POLICY.replace("tag:crm", "tags:crm"), 3, "Did you mean 'tag'?"),
        (POLICY.replace("US", "Inida"), 9, "Did you mean 'IN'"),
        (POLICY.replace("730", "forever"), 8, "is not a period"),
        (POLICY.replace("730", "1,095"), 8, "two ways"),
        (POLICY.replace("730", "0"), 8, "between one day"),
        (POLICY.replace("true", "perhaps"), 6, "true or false"),
        (POLICY.replace("select", "exclude"), 2, "'select' is missing"),
        (POLICY + "    retention_days: 30", 10, "already given on line 8"),
        (POLICY + "    Retention: 30", 10, "a second time"),
        (POLICY + "  newsletter: {select: a}", 10, "already given on line 2"),
        (POLICY + "---\ngate: warn", 11, "second YAML document"),
        (POLICY.replace("    purpose", "\tpurpose"), 4, "Indent with spaces"),
        ("activities:\n  all:\n    select: *\n", 3, "put quotes around"),
        ("activities:\n  - name: a\n", 1, "must be a mapping"),
        ("categories:\n  emial: {retention_days: 3}", 2, "Did you mean 'email'?"),
        ("gate: {mode: warn, warn_only: false}", 1, "a second time"),
        ("imports: [a/tags.csv, b/tags.csv]", 1, "same file name"),
        ("imports: [tags.xlsx]", 1, "not a CSV file"),
        ("version: 2", 1, "upgrade"),
        ("gate: !!python/name:os.getcwd ''", 1, "YAML tags"),
        ("<html><body>Sign in</body></html>", 1, "must be a mapping"),
        ("a: &a [*a]", 1, "aliases"),
        ("a: &a {<<: *a}", 1, "aliases"),
    ],
    ids=lambda value: value[-24:] if isinstance(value, str) else None,
)
def test_an_error_gives_the_line_and_the_remedy(text, line, words):
    message = error_of(text)
    assert f"ropagate.yml, line {line}:" in message
    assert words in message


def test_an_alias_bomb_and_deep_nesting_are_refused():
    levels = "".join(f"x-{n + 1}: &a{n + 1} {{<<: [{', '.join([f'*a{n}'] * 9)}]}}\n" for n in range(12))
    assert "aliases" in error_of(f"x-0: &a0 {{k: v}}\n{levels}")
    assert "nested too deeply" in error_of("- " * 2000)


def test_rules_come_back_from_storage_as_they_were():
    extra = "categories: {diet: {article: 9}}\nimports: t.csv\ngate: warn\nmarks: {columns: {a: email}}"
    rules = read_bundle({"ropagate.yaml": (POLICY + extra).encode(), "t.csv": b"table,column,category\nt,c,email"})
    adapter = TypeAdapter(PolicyBundle)
    assert adapter.validate_json(adapter.dump_json(rules)) == rules
    assert len({rules.policy.activities["newsletter"], read(POLICY).activities["newsletter"]}) == 1


def test_two_policies_that_differ_are_refused():
    with pytest.raises(UnusableInput, match="policies that differ"):
        read_bundle({"ropagate.yml": b"", "ropagate.yaml": b"gate: warn"})


def test_flags_and_request_bodies_are_read_like_the_policy():
    typed = {"legal_basis": "Legal Obligation", "retention_days": "6 months", "transfer": "None", "purpose": None}
    assert read_obligations(typed) == Obligations(legal_basis="legal_obligation", retention_days=182, transfer="none")
    for values in ({"transfer": "scc"}, {"transfer": True}, {"retention_days": True}, {"purpose": " "}):
        with pytest.raises(UnusableInput, match=next(iter(values))):
            read_obligations(values)


def test_the_published_schema_is_current():
    assert json.loads((DOCS / "ropagate.schema.json").read_text()) == policy_schema()


def test_the_reader_and_the_schema_accept_every_example_in_the_docs():
    pages = "".join(page.read_text() for page in DOCS.glob("*.md"))
    examples = re.findall(r"```yaml\n(# ropagate.yml\n.*?)```", pages, re.DOTALL)
    assert len(examples) >= 5
    for example in (POLICY, *examples):
        assert read(example) != Policy()
        jsonschema.validate(yaml.safe_load(example), policy_schema())


@pytest.mark.parametrize("text", [POLICY.replace("purpose", "porpoise"), POLICY.replace("select", "exclude")])
def test_the_schema_refuses_what_the_reader_refuses(text):
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(yaml.safe_load(text), policy_schema())


DAMAGE = st.sampled_from([*"\n\t:-[]{},&*!|>'\"#%@?\\ \0", "<<: ", "null", "&a ", "*a", '"\\ud800"', '"\\UFFFFFFFF"'])


@settings(max_examples=250)
@given(st.lists(st.tuples(st.integers(0, len(POLICY)), st.integers(0, 30), DAMAGE), min_size=1, max_size=3))
def test_a_damaged_policy_is_read_and_storable_or_refused_with_a_message(edits):
    text = POLICY
    for start, length, piece in edits:
        text = text[:start] + piece + text[start + length :]
    try:
        policy = read(text)
    except UnusableInput as error:
        assert "ropagate.yml" in error.cause
    else:
        assert Policy.model_validate_json(policy.model_dump_json()) == policy


@settings(max_examples=200)
@given(st.lists(st.sampled_from([*"0179.,- P²٣e", "years", "d", "month", " and "]), max_size=6).map("".join))
def test_a_period_is_a_sane_number_of_days_or_refused(text):
    try:
        days = read_days(text)
    except ValueError as error:
        assert "Write" in str(error)
    else:
        assert 1 <= days <= LONGEST_DAYS
        assert read_days(days) == days
