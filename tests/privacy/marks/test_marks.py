import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ropagate.artifacts.model import CatalogEntry, DocumentedColumn, Node, NodeKind, Project, RelationName
from ropagate.privacy.categories import BUILT_IN, categories_of
from ropagate.privacy.category_names import SYNONYMS, find_category
from ropagate.privacy.marks.gather import read_marks
from ropagate.privacy.model import Annotation
from ropagate.privacy.policy.bundle import read_bundle
from ropagate.privacy.policy.model import Obligations, Transfer
from tests.projects import DbtProject

PEOPLE = "source.shop.raw.people"


def marks_of(policy="", *, columns=(), catalog=None, more=None, **fields):
    relation = RelationName("warehouse", "raw", "people")
    node = Node(PEOPLE, NodeKind.SOURCE, "people", relation=relation, columns=tuple(columns), **fields)
    entries = {PEOPLE: CatalogEntry(relation, dict.fromkeys(catalog, "text"))} if catalog else {}
    project = Project("shop", "duckdb", {PEOPLE: node}, catalog=entries)
    return read_marks(project, read_bundle({"ropagate.yml": policy.encode()}), {PEOPLE: more or ()})


def column(meta=None, policy="", **fields):
    return marks_of(policy, columns=[DocumentedColumn("c", meta or {}, **fields)])


def categories(marks):
    return {".".join((each.column, *each.field)): each.categories for each in marks.annotations if each.categories}


def codes(marks):
    return [finding.code for finding in marks.findings]


def test_every_built_in_category_has_synonyms_and_none_is_shared():
    assert {category.id for category in BUILT_IN} == set(SYNONYMS)
    for category, synonyms in SYNONYMS.items():
        assert {find_category(word) for word in (category, *synonyms.split())} == {category}


@pytest.mark.parametrize(
    "written",
    [
        {"meta": {"gdpr_category": "email"}},
        {"meta": {"GDPR_Category": " E-Mail "}},
        {"meta": {"gdprCategory": ["EMAIL_ADDRESS"]}},
        {"meta": {"pii_type": "email_address", "contains_pii": True}},
        {"meta": {"pii": "email"}},
        {"meta": {"gdpr": {"category": "email"}}},
        {"meta": {"pii": {"type": "email"}}},
        {"meta": {"pii_category": "email", "sensitive": False, "sensitivity": "confidential"}},
        {"meta": {"database_tags": {"pii_type": "email"}}},
        {"meta": {"databricks_tags": {"class.email_address": ""}}},
        {"meta": {"databricks_tags": {"class.email_address": None}}},
        {"meta": {"databricks_tags": {"pii_email": None, "finance": ""}}},
        {"meta": {"datahub": {"tags": ["pii_email", "gold"]}}},
        {"meta": {"column_mask": {"function": "health.masks.hide_email", "using_columns": "phone"}}},
        {"meta": {"masking_policy": "mask_email"}},
        {"meta": {"data_classification": "PII.Email"}},
        {"tags": ("PII", "pii_email")},
        {"tags": ("pii:email",)},
        {"tags": ("email_pii",)},
        {"classifiers": ("pii.email",)},
    ],
    ids=str,
)
def test_every_spelling_of_a_mark_gives_the_same_annotation(written):
    marks = column(**written)
    assert (marks.annotations, marks.findings) == ((Annotation(PEOPLE, "c", categories=("email",)),), ())


def test_a_mark_moved_to_config_meta_is_the_same_mark():
    before = DbtProject().source("people", {"email": "email"})
    after = DbtProject().source("people", {"email": None})
    after.nodes["people"]["columns"]["email"]["config"] = {"meta": {"gdpr_category": "email"}}
    marks = [read_marks(project.project(), read_bundle({})) for project in (before, after)]
    assert marks[0] == marks[1]
    assert categories(marks[0]) == {"email": ("email",)}


@pytest.mark.parametrize(
    "meta",
    [{key: True} for key in ("contains_pii", "PII", "is_pii", "sensitive", "gdpr_relevant", "gdpr_category")]
    + [{"pii": value} for value in ("true", "Yes", 1, "high", "direct identifier", "something else")]
    + [{"openmetadata": {"tags": ["PII.Sensitive"]}}, {"sensitivity": "pii"}, {"masking_policy": "hide"}],
    ids=str,
)
def test_a_flag_marks_unspecified_personal_data(meta):
    assert categories(column(meta)) == {"c": ("unspecified",)}


@pytest.mark.parametrize(
    "written",
    [{"meta": {"pii": value}} for value in (False, "false", "FALSE", "no", 0, "n/a")]
    + [{"meta": {"gdpr_category": "none"}}, {"tags": ("no_pii",)}, {"meta": {"pii": False, "masking_policy": "m"}}],
    ids=str,
)
def test_a_false_flag_says_not_personal(written):
    assert column(**written).annotations == (Annotation(PEOPLE, "c", not_personal=True),)


@pytest.mark.parametrize(
    "written",
    [
        {"meta": {"sensitivity": "confidential", "data_classification": "restricted", "privacy_class": "internal"}},
        {
            "meta": {
                "kpi_category": "x",
                "pci_category": "x",
                "api_type": "x",
                "contains_pci": True,
                "category": "email",
            }
        },
        {"meta": {"persona": "buyer", "retention_rate": 3, "retention_date": "x", "dbt_category": "email"}},
        {"meta": {"data_category": "finance", "gdpr_category": None, "pii_type": "", "case_sensitive": True}},
        {"tags": ("email", "health", "gdpr_cleanup", "happiness")},
    ],
    ids=str,
)
def test_unrelated_keys_and_tags_mark_nothing(written):
    marks = column(**written)
    assert (marks.annotations, marks.findings) == ((), ())


@pytest.mark.parametrize("value", [["phone", "email"], "email, phone", "email and phone", "phone/email", "email phone"])
def test_a_list_gives_several_categories(value):
    assert categories(column({"gdpr_category": value, "pii": True})) == {"c": ("email", "phone")}


@pytest.mark.parametrize(
    ("typed", "meant"), [("emial", "email"), ("helth", "health"), ("nmae", "name"), ("work_phone", "phone")]
)
def test_a_mistyped_category_counts_as_the_one_it_resembles(typed, meant):
    marks = column({"gdpr_category": typed})
    assert categories(marks) == {"c": (meant,)}
    assert f"Did you mean '{meant}'?" in marks.findings[0].message


@pytest.mark.parametrize(("typed", "own"), [("Shoe Size", "shoe_size"), ("wealth", "wealth"), ("rate", "rate")])
def test_an_unknown_category_is_personal_under_its_own_id(typed, own):
    marks = column({"gdpr_category": typed})
    assert (categories(marks), codes(marks)) == ({"c": (own,)}, ["unknown_category"])


@pytest.mark.parametrize("key", ["gdpr_catgory", "gpdr_category", "gdrp_catagory", "pii_tpye", "pii_catgory"])
def test_a_mistyped_key_still_counts(key):
    marks = column({key: "email"})
    assert (categories(marks), codes(marks)) == ({"c": ("email",)}, ["mistyped_key"])


@pytest.mark.parametrize(
    ("meta", "reason", "found"),
    [
        ({"gdpr_anonymised": "groups of  50"}, "groups of 50", []),
        ({"GDPR_anonymized": "groups of 50"}, "groups of 50", []),
        ({"gdpr_anonymised": True}, None, ["claim_without_reason"]),
        ({"gdpr_anonymised": "false"}, None, []),
        ({"gdpr_not_personal": "a product code"}, "a product code", []),
        ({"gdpr": {"not_personal": "a product code"}}, "a product code", []),
        ({"gdpr_not_personal": True}, None, ["claim_without_reason"]),
        ({"gdpr_not_personnal": "a product code"}, None, ["mistyped_key"]),
        ({"gdpr_anonymisd": "groups of 50"}, None, ["mistyped_key"]),
    ],
)
def test_only_a_well_spelled_claim_with_a_reason_is_a_claim(meta, reason, found):
    marks = column(meta | {"pii": True})
    assert (marks.annotations[0].anonymised, codes(marks)) == (reason, found)
    assert marks.annotations[0].denies_trace == (reason == "a product code")


@pytest.mark.parametrize(
    "meta",
    [
        {"legal_basis": "consent", "purpose": "Mail", "retention_days": 730, "transfer": "US:scc"},
        {
            "Lawful Basis": "Art. 6(1)(a)",
            "processing_purpose": ["Mail"],
            "retention": "2 years",
            "transfer": "USA (SCCs)",
        },
        {
            "gdpr": {"legal_basis": "Consent", "purpose": "Mail", "retention_years": 2},
            "transfer_country": "US",
            "transfer_mechanism": "SCC",
        },
    ],
)
def test_obligations_are_read_in_the_spellings_people_try(meta):
    transfer = Transfer(country="US", mechanism="standard_contractual_clauses")
    expected = Obligations(legal_basis="consent", purpose="Mail", retention_days=730, transfer=transfer)
    assert column(meta).annotations == (Annotation(PEOPLE, "c", obligations=expected),)


def test_norway_survives_dbts_yaml_reader():
    assert column({"transfer": {"country": False}}).annotations[0].obligations.transfer == Transfer(country="NO")


def test_a_bad_obligation_is_a_finding_and_the_rest_counts():
    marks = column({"gdpr_category": "email", "legal_basis": "consnet", "retention_days": "ages", "purpose": "Mail"})
    assert marks.annotations == (Annotation(PEOPLE, "c", (), ("email",), Obligations(purpose="Mail")),)
    assert codes(marks) == ["bad_obligation", "bad_obligation"]
    assert "Did you mean 'consent'?" in marks.findings[0].message


def test_what_a_node_says_of_itself_names_no_column():
    marks = marks_of(meta={"retention_days": 30, "pii_columns": ["email"]}, tags=("pii",))
    assert marks.annotations == (
        Annotation(PEOPLE, "", (), ("unspecified",), Obligations(retention_days=30)),
        Annotation(PEOPLE, "email", (), ("unspecified",)),
    )


def test_a_nested_field_is_marked_apart_from_its_column():
    marks = marks_of(columns=[DocumentedColumn("`Identity`.SSN", {"pii_type": "ssn"})])
    assert marks.annotations == (Annotation(PEOPLE, "Identity", ("ssn",), ("national_id",)),)


def test_a_policy_tag_needs_a_mapping():
    tag = "projects/p/locations/eu/taxonomies/1/policyTags/22"
    assert codes(column(policy_tags=(tag,))) == ["unmapped_policy_tag"]
    assert categories(column(policy=f"marks: {{spellings: {{{tag}: health}}}}", policy_tags=(tag,))) == {
        "c": ("health",)
    }
    assert column(policy=f"marks: {{spellings: {{{tag}: none}}}}", policy_tags=(tag,)).findings == ()


@pytest.mark.parametrize(
    ("meta", "expected"),
    [
        ({"Datenart": "Kundenmail"}, "email"),
        ({"personenbezogen": "yes"}, "unspecified"),
        ({"sensitivity": "Top"}, "health"),
        ({"gdpr_category": "Salary"}, "salary"),
    ],
)
def test_the_policy_adds_keys_spellings_and_categories(meta, expected):
    policy = """
    categories: {salary: {label: salaries}}
    marks:
      category_keys: datenart
      flag_keys: [personenbezogen]
      spellings: {kundenmail: email, sensitivity=top: health}
    """
    marks = column(meta, policy)
    assert (categories(marks), marks.findings) == ({"c": (expected,)}, ())


def test_an_own_category_carries_its_flags():
    policy = read_bundle({"ropagate.yml": b"categories: {Diet: {article: 9, identifier: no}}"}).policy
    diet = categories_of(policy)["diet"]
    assert (diet.label, diet.identifier, diet.article) == ("diet data", False, 9)


def test_patterns_match_documented_catalog_and_traced_columns():
    marks = marks_of(
        'marks: {columns: {"*_email": email, raw.people.notes: [free_text, health], "other.*": name}}',
        columns=[DocumentedColumn("Work_Email", {"pii": True})],
        catalog=["WORK_EMAIL", "HOME_EMAIL", "NOTES", "EMAIL_COUNT"],
        more=["old_email"],
    )
    assert categories(marks) == {
        "Work_Email": ("email",),
        "HOME_EMAIL": ("email",),
        "old_email": ("email",),
        "NOTES": ("free_text", "health"),
    }
    assert codes(marks) == ["pattern_matches_nothing"]


def test_a_pattern_on_one_column_leaves_its_lookalikes_alone():
    columns = [DocumentedColumn(name, {"pii": True}) for name in "ab"]
    assert categories(marks_of("marks: {columns: {a: email}}", columns=columns)) == {
        "a": ("email",),
        "b": ("unspecified",),
    }


def test_a_named_column_is_marked_without_a_catalog():
    assert categories(marks_of("marks: {columns: {people.email: email}}")) == {"email": ("email",)}


def test_only_the_policy_can_exempt_a_column_from_a_pattern():
    policy = 'marks: {columns: {"*phone": phone}, not_personal: [people.desk_phone]}'
    marks = marks_of(policy, columns=[DocumentedColumn("phone", {"pii": False})], catalog=["phone", "desk_phone"])
    assert (categories(marks), codes(marks)) == ({"phone": ("phone",)}, ["conflicting_marks"])
    assert Annotation(PEOPLE, "desk_phone", not_personal=True) in marks.annotations


KEYS = st.sampled_from(
    "pii gdpr gdpr_category sensitivity masking_policy tags pii_columns gdpr_anonymised legal_basis purpose "  # noqa: SIM905
    "retention_days retention_years transfer transfer_country transfer_mechanism country enabled class.x".split()
)
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=8) | st.sampled_from(["US", "email"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS | st.text(max_size=4), inner, max_size=3),
    max_leaves=6,
)


@settings(max_examples=200)
@given(st.dictionaries(KEYS, JSON, max_size=4))
def test_no_meta_can_crash_the_reader_or_hide_a_mark(meta):
    marks = marks_of(meta=meta, columns=[DocumentedColumn("c", meta | {"pii_type": "health"})])
    assert "health" in categories(marks)["c"]


@pytest.mark.parametrize(
    ("meta", "found"),
    [
        ({"databricks_tags": {"pii": ""}}, ("unspecified",)),
        ({"databricks_tags": {"phi": None}}, ("health",)),
        ({"databricks_tags": {"email": "", "gold": None}}, None),
        ({"datahub": {"terms": ["urn:li:glossaryTerm:Classification.PII.Phone"]}}, ("phone",)),
        ({"datahub": {"tags": ["urn:li:tag:no_pii"]}}, None),
        ({"data_categories": ["user.contact.email", "user.name.first", "system.operations"]}, ("email", "name")),
        ({"data_categories": "user.contact.address.city"}, ("address",)),
        ({"fides": {"data_categories": ["user.health_and_medical.record_id"]}}, ("health",)),
        ({"data_categories": ["user.demographic.race_ethnicity"]}, ("ethnicity",)),
        ({"data_categories": ["user.account"]}, ("unspecified",)),
        ({"data_categories": ["system.operations", "finance"]}, None),
    ],
    ids=str,
)
def test_other_tools_tags_and_categories_are_read(meta, found):
    assert categories(column(meta)).get("c") == found


def test_a_column_mask_beside_the_meta_is_a_mark():
    project = DbtProject().source("people", {"c": None})
    project.nodes["people"]["columns"]["c"]["column_mask"] = {"function": "main.masks.ssn_mask"}
    assert categories(read_marks(project.project(), read_bundle({}))) == {"c": ("national_id",)}
