import gzip

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ropagate.artifacts.model import CatalogEntry, Node, NodeKind, Project, RelationName
from ropagate.errors import UnusableInput
from ropagate.privacy.marks.gather import read_marks
from ropagate.privacy.policy.bundle import read_bundle, scrub_bundle

EXPORTS = {
    "snowflake": """\
OBJECT_DATABASE,OBJECT_SCHEMA,OBJECT_NAME,COLUMN_NAME,TAG_NAME,TAG_VALUE,DOMAIN,OBJECT_DELETED
PROD,CRM,CONTACTS,MAIL,SEMANTIC_CATEGORY,EMAIL,COLUMN,
PROD,CRM,CONTACTS,MAIL,PRIVACY_CATEGORY,IDENTIFIER,COLUMN,
PROD,CRM,CONTACTS,PRÉNOM,SEMANTIC_CATEGORY,NAME,COLUMN,NULL
PROD,CRM,CONTACTS,PLAN,SEMANTIC_CATEGORY,SALARY,COLUMN,2025-01-01 10:00:00
PROD,CRM,CONTACTS,PLAN,COST_CENTER,HEALTH,COLUMN,
PROD,CRM,CONTACTS,,SEMANTIC_CATEGORY,NAME,TABLE,
""",
    "databricks": """\
catalog_name,schema_name,table_name,column_name,tag_name,tag_value,samples
prod,crm,contacts,mail,class.email_address,,"[""secret@example.org"",
""other""]"
prod,crm,contacts,prénom,class.name,,secret
prod,crm,contacts,plan,owner,finance,secret
prod,crm,contacts,plan,pii,false,secret
""",
    "bigquery": """\
dataset_project_id,dataset_id,table_id,column_name,info_type
prod,crm,contacts,mail,EMAIL_ADDRESS
prod,crm,contacts,prénom,PERSON_NAME
prod,crm,contacts,plan,
prod,crm,contacts,plan,ORGANIZATION_NAME
prod,crm,contacts,plan,DOCUMENT_TYPE/R&D/SOURCE_CODE/SQL
""",
    "plain": "table,column,category\ncrm.contacts,mail,E-Mail\ncrm.contacts,prénom,first name\n",
}
SAVED = {
    "clean": str.encode,
    "bom": lambda text: text.encode("utf-8-sig"),
    "utf-16 with tabs": lambda text: text.replace(",", "\t").encode("utf-16"),
    "cp1252 with semicolons": lambda text: text.replace(",", ";").replace("\n", "\r\n").encode("cp1252"),
    "old line ends": lambda text: text.replace("\n", "\r").encode(),
    "gzip": lambda text: gzip.compress(text.encode()),
    "title and footer": lambda text: f"sep=,\nClassified columns, March\n\n{text}\n,,,\n6 rows\n".encode(),
    "other case": lambda text: text.swapcase().encode(),
    "spaces": lambda text: text.replace(",", ", ").encode(),
    "pasted twice": lambda text: (text + text).encode(),
}


def node(unique_id, relation, **fields):
    kind, name = NodeKind(unique_id.split(".")[0]), unique_id.split(".")[-1]
    return Node(unique_id, kind, name, relation=RelationName(*relation.split(".")), **fields)


CONTACTS = node("source.shop.crm.contacts", "prod.crm.contacts")


def files_with(data):
    return {"ropagate.yml": b"imports: [exports/tags.csv]", "tags.csv": data}


def marked(files, *nodes, catalog=None):
    project = Project("shop", "snowflake", {each.unique_id: each for each in nodes}, catalog=catalog or {})
    marks = read_marks(project, read_bundle(files))
    found = {f"{each.node.split('.', 2)[2]}.{each.column.lower()}": each.categories for each in marks.annotations}
    return found, [finding.message for finding in marks.findings]


def plain(*relations):
    return files_with("\n".join(["table,column,category", *(f"{name},email" for name in relations)]).encode())


@pytest.mark.parametrize("saved", SAVED)
@pytest.mark.parametrize("layout", EXPORTS)
def test_every_layout_gives_the_same_marks_however_it_was_saved(layout, saved):
    found = marked(files_with(SAVED[saved](EXPORTS[layout])), CONTACTS)
    assert found == ({"crm.contacts.mail": ("email",), "crm.contacts.prénom": ("name",)}, [])


@pytest.mark.parametrize(
    ("label", "category"),
    [
        ("ETHNICITY", "ethnicity"),
        ("SALARY", "financial"),
        ("MEDICAL_DATA", "health"),
        ("STREET_ADDRESS", "address"),
        ("DATE_OF_BIRTH", "birth_date"),
        ("US_SOCIAL_SECURITY_NUMBER", "national_id"),
        ("class.us_passport", "national_id"),
        ("IBAN_CODE", "bank_account"),
        ("CRIME_STATUS", "criminal"),
        ("FRANCE_NIR", "national_id"),
        ("TURKEY_ID_NUMBER", "national_id"),
        ("CVV_NUMBER", "payment_card"),
        ("GCP_API_KEY", "credentials"),
        ("DOCUMENT_TYPE/MEDICAL/RECORD", "health"),
    ],
)
def test_a_classifiers_classes_are_known(label, category):
    found = marked(files_with(f"table_id,column,info_type\ncontacts,c,{label}".encode()), CONTACTS)
    assert found == ({"crm.contacts.c": (category,)}, [])


@pytest.mark.parametrize("layout", EXPORTS)
def test_an_upload_has_the_same_rules_and_no_sample_value(layout):
    files = files_with(EXPORTS[layout].encode()) | {"unrelated.csv": b"secret"}
    scrubbed = scrub_bundle(files)
    assert read_bundle(scrubbed) == read_bundle(files)
    assert b"secret" not in b"".join(scrubbed.values())
    assert "secret" not in repr(read_bundle(files))


def test_a_production_name_finds_its_model_in_a_ci_schema():
    nodes = (
        node("model.shop.orders", "ci.pr_7.orders"),
        node("source.shop.raw.orders", "prod.raw.orders"),
        node("model.shop.eu_users", "ci.pr_7_eu.users", config={"schema": "eu"}),
        node("model.shop.us_users", "ci.pr_7.users", other_relations=(RelationName("prod", "america", "users"),)),
    )
    files = plain("prod.analytics.orders,a", "prod.raw.orders,b", "prod.analytics_eu.users,c", "prod.america.users,d")
    found, findings = marked(files, *nodes)
    assert (set(found), findings) == ({"orders.a", "raw.orders.b", "eu_users.c", "us_users.d"}, [])


def test_rows_that_match_nothing_are_reported_with_the_reason():
    nodes = (CONTACTS, node("model.shop.a", "ci.x.users"), node("model.shop.b", "ci.y.users"))
    catalog = {CONTACTS.unique_id: CatalogEntry(CONTACTS.relation, {"MAIL": "text"})}
    files = plain("prod.crm.contacts,mail", "prod.crm.contacts,gone", "prod.old.contacts,mail", "prod.z.users,mail")
    assert marked(files, *nodes, catalog=catalog) == (
        {"crm.contacts.mail": ("email",)},
        [
            "tags.csv: nothing matches 1 row for prod.crm.contacts (gone): the catalog lists no such column.",
            "tags.csv: nothing matches 1 row for prod.old.contacts (mail): no node is that table.",
            "tags.csv: nothing matches 1 row for prod.z.users (mail): it could be a or b.",
        ],
    )


@pytest.mark.parametrize(
    ("data", "words"),
    [
        (b"", "no header"),
        (b"<html>secret</html>", "no header"),
        (b"contacts,mail,secret\n", "no header"),
        (b"table,column,category\nt,secret", "line 2"),
        (b"table,column,category\nt,c,email,secret", "line 2"),
        (b"table,column,category\n,secret,email", "line 2"),
        (b'table,column,category,note\nt,c,email,"secret\nt,d,name,x\n', "never closed"),
        (b"PK\x03\x04secret", "workbook"),
    ],
)
def test_an_unusable_export_is_refused_without_quoting_it(data, words):
    with pytest.raises(UnusableInput, match=words) as raised:
        read_bundle(files_with(data))
    assert "secret" not in str(raised.value)


def test_an_export_with_only_a_header_is_reported():
    assert marked(plain(), CONTACTS) == ({}, ["tags.csv classifies no column as personal data."])


def test_a_missing_import_is_an_error_and_not_an_empty_list():
    with pytest.raises(UnusableInput, match=r"imports tags\.csv"):
        read_bundle({"ropagate.yml": b"imports: tags.csv"})


@settings(max_examples=200)
@given(st.sampled_from(list(EXPORTS.values())), st.integers(0, 300), st.integers(0, 9), st.text(',;"\n\r\t.\\ é'))
def test_a_damaged_export_is_read_the_same_after_upload_or_refused(text, start, length, piece):
    files = files_with((text[:start] + piece + text[start + length :]).encode())
    try:
        found = marked(files, CONTACTS)
    except UnusableInput as error:
        assert "tags.csv" in error.cause
    else:
        assert marked(scrub_bundle(files), CONTACTS) == found
