import json

import pytest

from ropagate.errors import UnusableInput
from tests.projects import ropagate
from tests.reports.subject.warehouse import Warehouse, located, script_of

ONE, TWO = "one@example.org", "two@example.org"
LASTING = {"materialized": "incremental"}
PERHAPS = "may be the person's, by part of a key"


def tenants(column="realm", beside=None, second_id=1):
    return (
        Warehouse()
        .table("customers", f"{column}, id, email:email", ("a", 1, ONE), ("b", second_id, TWO))
        .table("orders", f"{beside or column}, customer_id", ("a", 1), ("b", second_id))
    )


def systems(sql):
    project = Warehouse()
    for system, people in (("eu", (ONE, TWO)), ("us", (TWO, ONE))):
        project.table(f"{system}_users", "id, email:email", *enumerate(people, 1), system=system)
        project.table(f"{system}_visits", "user_id", (1,), (2,), system=system)
    return project.model("users", sql.format("users", "id, email")).model("visits", sql.format("visits", "user_id"))


def erased(project, *by, earlier=None):
    return project.build().erase(*by or [f"email={ONE}"], earlier=earlier)


@pytest.mark.parametrize("evidence", ["foreign key", "join"])
def test_the_other_column_may_have_another_name_in_each_table(evidence):
    project = tenants(beside="zone")
    if evidence == "join":
        project.model(
            "n", "select count(*) as n from {orders} o join {customers} c on customer_id = id and zone = realm"
        )
    else:
        project.model("log", "select * from {orders} where exists (select 1 from {customers})")
        to = {"to": "source('raw', 'customers')", "to_columns": ["realm", "id"]}
        project.constrained("log", type="foreign_key", columns=["zone", "customer_id"], **to)
    assert erased(project)["orders"] == [("a", 1)]


@pytest.mark.parametrize("key", [["realm", "id"], "realm || '-' || cast(id as text)", "concat(realm, id)"])
def test_a_snapshots_unique_key_says_that_id_is_not_enough(key):
    project = tenants().model("history", "select * from {customers}", kind="snapshot", config={"unique_key": key})
    assert erased(project)["orders"] == [("a", 1)]


@pytest.mark.parametrize("second_id", [1, 2])
def test_part_of_a_key_is_matched_only_if_no_value_of_it_repeats(second_id):
    project = tenants(second_id=second_id).unique("customers", "realm", "id")
    gone = erased(project.model("log", "select customer_id from {orders}", config=LASTING))
    assert (gone.get("log"), project.left) == ((None, [("log", PERHAPS, 2)]) if second_id == 1 else ([(1,)], []))
    assert "log: customer_id is not beside realm" in project.comments


def test_a_declared_key_is_not_cut_short_because_the_other_tenants_customer_is_gone():
    project = tenants().unique("customers", "realm", "id")
    project.db.execute("delete from warehouse.raw.customers where realm = 'b'")
    assert erased(project)["orders"] == [("a", 1)]


def test_a_column_that_only_looks_like_a_tenant_loses_no_row():
    project = tenants("store_id", second_id=2)
    project.db.execute("insert into warehouse.raw.orders values ('b', 1), (null, 1)")
    assert len(erased(project)["orders"]) == 3


def test_a_key_that_the_project_joins_on_alone_is_not_doubted_for_a_shop_beside_it():
    project = tenants("store_id", second_id=2)
    project.model("log", "select customer_id from {orders} join {customers} on customer_id = id", config=LASTING)
    assert (erased(project)["log"], "ambiguous" in project.comments) == ([(1,)], False)


def test_what_divides_the_customers_is_taken_to_divide_their_other_tables():
    project = tenants().unique("customers", "realm", "id")
    project.table("invoices", "realm, id, customer_id", ("a", 7, 1), ("b", 7, 1))
    assert erased(project.table("payments", "realm, invoice_id", ("a", 7), ("b", 7)))["payments"] == [("a", 7)]


@pytest.mark.parametrize("label", ["'{}' as origin, ", ""])
def test_a_key_out_of_two_systems_documents_is_no_more_unique_than_a_column(label):
    project = Warehouse()
    for system, address in (("eu", ONE), ("us", TWO)):
        project.table(f"{system}_dump", "body", (json.dumps({"id": 1, "email": address}),), system=system)
    fields = "body ->> '$.id' as id, body ->> '$.email' as email"
    sql = " union all ".join(f"select {label.format(each)}{fields} from {{{each}_dump}}" for each in ("eu", "us"))
    project.model("users", sql, columns={"email": "email"})
    assert [row[-1] for row in erased(project)["users"]] == [ONE]


def test_a_time_in_a_key_makes_versions_of_one_person():
    project = Warehouse().table("users", "id, updated_at, email:email", (1, 1, ONE), (1, 2, "new@example.org"))
    gone = erased(project.table("visits", "user_id", (1,)).unique("users", "id", "updated_at"))
    assert (len(gone["users"]), gone["visits"]) == (2, [(1,)])


def test_a_row_with_part_of_a_key_is_still_found_by_its_address():
    project = tenants("tenant_id").model("log", "select id, email from {customers}", config=LASTING)
    assert (erased(project)["log"], project.left) == ([(1, ONE)], [])


def test_a_table_left_behind_before_the_key_was_declared_goes_by_the_whole_key():
    project = tenants().model("old", "select * from {orders}").build()
    earlier = located(project)
    del project.nodes["old"]
    assert erased(project.unique("customers", "realm", "id"), earlier=earlier)["old"] == [("a", 1)]


def test_a_key_is_given_with_all_its_columns():
    project = tenants().unique("customers", "realm", "id")
    with pytest.raises(UnusableInput, match=r"raw\.customers\.realm=VALUE"):
        script_of(project, "erase", "customers.id=1")
    assert erased(project, "customers.id=1", "raw.customers.realm=b") == {
        "customers": [("b", 1, TWO)],
        "orders": [("b", 1)],
    }


def test_a_given_key_that_proves_ambiguous_erases_nothing_and_the_script_says_so():
    project = tenants("tenant_id")
    assert erased(project, "customers.id=1") == {}
    assert ("raw.customers", PERHAPS, 2) in project.left
    assert "give tenant_id too" in project.comments


@pytest.mark.parametrize("labels", [("db.eu", "db.us"), ("1 eu", "2 us")])
def test_a_unions_label_is_part_of_the_key_and_is_not_printed(labels):
    first, second = labels
    project = systems(
        f"select '{first}' as source_relation, {{1}} from {{{{eu_{{0}}}}}} "
        f"union all select '{second}', {{1}} from {{{{us_{{0}}}}}}"
    )
    assert erased(project)["visits"] == [(first, 1), (second, 2)]
    assert first not in project.script


def test_a_label_that_is_worked_out_from_dbt_utils_own_is_followed():
    project = systems(
        """select '"eu"."{0}"' as _dbt_source_relation, {1} from {{eu_{0}}} """
        """union all select '"us"."{0}"', {1} from {{us_{0}}}"""
    )
    label = "case when _dbt_source_relation like '%eu%' then 'eu' else 'us' end as source_relation"
    project.model("stg_users", f"select {label}, id, email from {{users}}")
    gone = erased(project.model("stg_visits", f"select {label}, user_id from {{visits}}"))
    assert gone["stg_visits"] == [("eu", 1), ("us", 2)]
    assert ("visits", PERHAPS, 4) in project.left


def test_labels_that_mean_other_systems_in_another_union_are_not_matched():
    project = systems("select 'a' as origin, {1} from {{eu_{0}}} union all select 'b', {1} from {{us_{0}}}")
    project.model(
        "log", "select 'b' as origin, user_id from {eu_visits} union all select 'a', user_id from {us_visits}"
    )
    assert "log" not in erased(project)


def test_keys_that_are_united_without_a_label_are_never_matched():
    project = systems("select {1} from {{eu_{0}}} union all select {1} from {{us_{0}}}")
    gone = erased(project.model("log", "select * from {visits}", config=LASTING))
    assert (gone["users"], "log" in gone) == ([(1, ONE), (2, ONE)], False)
    assert "log: its key is ambiguous. user_id holds the keys of several tables" in project.comments


@pytest.mark.parametrize("label", ["'{}' as source_relation, ", ""])
def test_a_namesake_in_a_schema_that_dbt_does_not_know_is_another_system(label):
    project = Warehouse().table("users", "id, email:email", (1, ONE)).table("visits", "user_id", (1,))
    project.db.execute(f"attach ':memory:' as us; create table us.main.users as select 1 as id, '{TWO}' as email")
    project.db.execute("create table us.main.visits as select 1 as user_id")
    for name, columns in (("users", "id, email"), ("visits", "user_id")):
        branches = (("eu", f"{{{name}}}"), ("us", f"us.main.{name}"))
        project.model(
            f"all_{name}", " union all ".join(f"select {label.format(s)}{columns} from {t}" for s, t in branches)
        )
    gone = erased(project)
    assert ([row[-1] for row in gone["all_users"]], gone.get("all_visits")) == ([ONE], [("eu", 1)] if label else None)
    assert "all_users: it also reads tables like raw.users in other schemas" in project.comments


def test_a_name_does_not_lead_to_the_wrong_one_of_two_united_tables():
    project = Warehouse().table("users", "id, email:email", (1, ONE)).table("eu_users", "id, email:email", (1, TWO))
    project.table("visits", "user_id", (1,)).table("eu_visits", "user_id", (1,)).table("calls", "user_id", (1,))
    project.model("people", "select id from {users} union all select id from {eu_users}")
    project.model("n", "select count(*) as n from {calls} join {people} on user_id = id")
    assert set(erased(project)) == {"users", "visits"}


def test_a_key_stays_whole_in_the_project_that_reads_it(tmp_path):
    project = tenants().unique("customers", "realm", "id").model("people", "select * from {customers}").build()
    reader = Warehouse().source("people", dict.fromkeys(("realm", "id", "email")))
    reader.nodes["people"] |= {"schema": "analytics", "relation_name": "warehouse.analytics.people"}
    reader.db = project.db
    reader.model("log", "select realm as zone, id as who from {people}", config=LASTING).build()
    targets = project.write(tmp_path / "first"), renamed(reader.write(tmp_path / "second"))
    project.db.execute(ropagate("subject", "erase", *targets, "--by", f"email={ONE}").stdout)
    assert list(project.contents()["log"]) == [("b", 1)]


def renamed(target):
    for path in target.glob("*.json"):
        path.write_text(path.read_text().replace("shop", "other"))
    return target


def test_one_script_serves_several_targets_that_share_a_source(tmp_path):
    project = tenants("tenant_id").model("log", "select * from {orders}", config=LASTING).build()
    first = project.write(tmp_path / "first")
    del project.nodes["log"]
    project.model("copy", "select * from {orders}", config=LASTING).build()
    result = ropagate("subject", "erase", first, renamed(project.write(tmp_path / "second")), "--by", f"email={ONE}")
    assert project.db.execute(result.stdout).fetchall() == []
    assert {name: [row[0] for row in rows] for name, rows in project.contents().items()} == {
        name: ["b"] for name in ("customers", "orders", "log", "copy")
    }
    project.adapter = "snowflake"
    refused = ropagate("subject", "erase", first, renamed(project.write(tmp_path / "third")), "--by", f"email={ONE}")
    assert (refused.exit_code, "One script runs on one warehouse" in refused.stderr) == (2, True)
