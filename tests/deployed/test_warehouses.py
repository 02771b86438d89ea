"""The scripts and the retention tests, against warehouses that real dbt has built."""

import json
import shutil

import pytest

from tests.deployed.tools import TOOLS, install
from tests.deployed.warehouses import RealProject, postgres_server
from tests.example.runs import DBT_RELEASES
from tests.projects import ropagate

pytestmark = pytest.mark.deployed

# Every row of the person has "erased" in it. Her address needs escaping in both dialects.
ADDRESS = "o'erased\\@example.org"
SOURCES = r"""
create schema shop;
create table shop.customers (id int primary key, "Email" text, full_name text, referred_by int, joined_on date);
create table shop."order" (id int primary key, customer_id int REFERENCES_CUSTOMER, note text);
create table shop.order_lines (id int, order_id int REFERENCES_ORDER, product_id int, note text);
create table shop.products (id int, note text);
create table shop.members (club text, id int, email text);
create table shop.visits (club text, member_id int, note text);
insert into shop.members values ('a', 1, 'earlier.erased@example.org'), ('b', 1, 'stays@example.org');
insert into shop.visits values ('a', 1, 'erased'), ('b', 1, 'stays');
insert into shop.customers values
    (1, 'earlier.erased@example.org', 'Same Name', null, current_date - 400),
    (2, 'stays@example.org', 'Same Name', 1, current_date - 365);
insert into shop."order" values (1, 2, 'stays'), (2, 1, 'erased');
insert into shop.order_lines values (1, 2, 2, 'erased'), (2, 1, 1, 'stays');
insert into shop.products values (1, 'stays'), (2, 'stays');
"""
SCHEMA = """
sources:
  - name: shop
    tables:
      - name: customers
        columns:
          - {name: Email, quote: true, config: {meta: {gdpr_category: email}}}
          - {name: full_name, config: {meta: {gdpr_category: name}}}
          - name: referred_by
            data_tests: [{relationships: {arguments: {to: "source('shop', 'customers')", field: id}}}]
      - name: order
      - name: order_lines
      - name: products
      - name: members
        columns: [{name: email, config: {meta: {gdpr_category: email}}}]
        data_tests: [{unique_combination_of_columns: {arguments: {combination_of_columns: [club, id]}}}]
      - name: visits
seeds:
  - name: vips
    columns: [{name: email, config: {meta: {gdpr_category: email}}}]
"""
POLICY = """
activities:
  accounts: {select: ["source:shop.customers", history], retention_days: 1 year, retention_from: joined_on}
  accounting: {select: [invoices], legal_basis: legal_obligation, purpose: Keep tax records}
"""
TOKEN = "md5('planted-salt' || email)"


def incremental(sql):
    return "{{ config(materialized='incremental') }}\n" + sql + " {% if is_incremental() %} where false {% endif %}"


def snapshot(name, columns, checked):
    config = f"{{{{ config(unique_key='customer_id', strategy='check', check_cols=['{checked}']) }}}}"
    return f"{{% snapshot {name} %}} {config} select {columns} from {{{{ ref('people') }}}} {{% endsnapshot %}}"


FILES = {
    "dbt_project.yml": "{name: shop, profile: shop, models: {+materialized: table}}",
    "ropagate.yml": POLICY,
    "models/schema.yml": SCHEMA,
    "seeds/vips.csv": "email\nEARLIER.erased@example.org\nstays@example.org\n",
    "models/people.sql": "{{ config(materialized='view') }} select id as customer_id, "
    "lower(\"Email\") as email, joined_on from {{ source('shop', 'customers') }}",
    "snapshots/history.sql": snapshot("history", "customer_id, email, joined_on", "email"),
    "snapshots/slimmed.sql": snapshot("slimmed", "customer_id, email, joined_on", "joined_on"),
    "models/latest.sql": "select email from {{ ref('history') }}",
    "models/moving.sql": "select email from {{ ref('people') }}",
    "models/order_log.sql": incremental("select customer_id, note from {{ source('shop', 'order') }}"),
    "models/line_log.sql": incremental("select id as line_id, note from {{ source('shop', 'order_lines') }}"),
    "models/invoices.sql": incremental("select id as order_id, note from {{ source('shop', 'order') }}"),
    "models/pairs.sql": incremental(f"select customer_id, {TOKEN} as token from {{{{ ref('people') }}}}"),
    "models/tokens.sql": incremental(f"select {TOKEN} as token, left(email, 14) as note from {{{{ ref('people') }}}}"),
    "macros/unique.sql": "{% test unique_combination_of_columns(model, combination_of_columns) %} select 1 as n "
    "from {{ model }} group by {{ combination_of_columns | join(', ') }} having count(*) > 1 {% endtest %}",
    "models/visit_log.sql": incremental("select * from {{ source('shop', 'visits') }}"),
    "models/everyone.sql": "{{ config(materialized='view') }} select 'shop' as origin, customer_id as id, email "
    "from {{ ref('people') }} union all select 'club', id, email from {{ source('shop', 'members') }}",
    "tests/everybody.sql": "{{ config(store_failures=true, severity='warn') }} select email from {{ ref('people') }}",
}


@pytest.fixture(scope="module", params=["duckdb", "postgres"])
def built(request, tmp_path_factory):
    """After two builds, between which the person changed her address, a model moved and a column went."""
    tools = install(TOOLS / "dbt", *DBT_RELEASES["1.11"], "dbt-postgres==1.11.0")
    folder = tmp_path_factory.mktemp(request.param)
    if request.param == "duckdb":
        yield _after_two_builds(RealProject(folder, tools), ("", ""))
    else:
        with postgres_server() as server:
            yield _after_two_builds(
                RealProject(folder, tools, server), ("references shop.customers", 'references shop."order"')
            )


def _after_two_builds(project, foreign_keys):
    project.sql(SOURCES.replace("REFERENCES_CUSTOMER", foreign_keys[0]).replace("REFERENCES_ORDER", foreign_keys[1]))
    project.write(FILES)
    project.build()
    shutil.copytree(project.folder / "target", project.folder / "earlier")
    project.sql(f"""update shop.customers set "Email" = '{ADDRESS.replace("'", "''")}' where id = 1""")
    project.write({"models/moving.sql": "{{ config(schema='crm') }}" + FILES["models/moving.sql"]})
    project.write({"snapshots/slimmed.sql": snapshot("slimmed", "customer_id, joined_on", "joined_on")})
    project.build()
    return project


def printed(*arguments):
    result = ropagate(*arguments)
    assert result.exit_code == 0, result.stderr
    return result.stdout


def retention(project):
    tables = json.loads(printed("record", project.folder, "--format", "json"))["tables"]
    checks = (table["retention"] for table in tables if table["retention"] and table["retention"]["runs_from"])
    return {check["table"]: (check["state"], check["overdue_rows"]) for check in checks}


def test_where_lists_every_copy_that_a_rebuild_does_not_reach(built):
    asked = ("where", built.folder, "--category", "email", "--earlier", built.folder / "earlier", "--format", "json")
    answer = json.loads(printed(*asked))
    lasting = {each["name"]: each["outlives_rebuild"] for each in answer["tables"] + answer["linked_tables"]}
    wanted = {"moving": "left_behind", "latest": "refilled", "vips": "seed", "order_log": "incremental"}
    assert lasting.items() >= wanted.items()
    [slimmed] = (each for each in answer["tables"] if each["name"] == "slimmed")
    assert [(each["name"], each["dropped"]) for each in slimmed["columns"]] == [("email", True)]


def test_retention_is_overdue_until_the_person_is_erased_and_a_rebuild_does_not_bring_her_back(built):
    printed("export", built.folder, "--to", "retention-tests", "--output", built.folder / "tests/retention")
    before = built.everything()
    built.dbt("test", "--select", "tag:ropagate_retention", "--store-failures", fails=True)
    assert built.everything() == before
    shutil.move(built.folder / "target/run_results.json", built.folder / "target/run_results_tests.json")
    built.dbt("compile")
    assert retention(built) == {"shop.customers": ("overdue", 1), "history": ("overdue", 2)}

    request = (built.folder, "--by", f"email={ADDRESS}", "--earlier", built.folder / "earlier")
    found = str(built.sql(printed("subject", "access", *request)))
    assert ("erased" in found, "stays" in found, built.everything()) == (True, False, before)
    script = printed("subject", "erase", *request)
    assert "planted-salt" not in script
    assert built.sql(script) == [
        ("invoices", "kept under a legal obligation", "1"),
        ("shop.customers", "mentions the person", "1"),
    ]
    kept = [row for row in before if row[0] == "analytics.invoices" or "erased" not in row[1]]
    gone = sorted(set(kept) - set(built.everything()))
    assert [name for name, _ in gone] == ["analytics.pairs"]

    assert "seeds/vips.csv: take the person out" in script
    built.write({"seeds/vips.csv": "email\nstays@example.org\n"})
    built.sql("update shop.customers set referred_by = null")
    built.build()
    after = built.everything()
    assert [name for name, row in after if "erased" in row] == ["analytics.invoices"]
    assert [name for name, row in after if "stays" in row] == [name for name, row in before if "stays" in row]
    assert retention(built) == {"shop.customers": ("checked", 0), "history": ("checked", 0)}


@pytest.mark.parametrize("built", ["postgres"], indirect=True)
def test_tags_keep_a_columns_own_comment_and_can_run_twice(built):
    built.sql("""comment on column shop.customers."Email" is 'It''s checked at sign-up.'""")
    for _ in range(2):
        built.sql(printed("export", built.folder, "--to", "warehouse-tags"))
    assert built.sql(
        "select col_description('shop.customers'::regclass, 2), col_description('analytics.people'::regclass, 2)"
    ) == [("It's checked at sign-up. [gdpr: email]", "[gdpr: email]")]
