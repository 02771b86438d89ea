"""What dbt adds to SQL: catalogs, ephemerals, incrementals, snapshots, twins, targets and hidden edges."""

from dataclasses import replace

import pytest

from ropagate.artifacts.model import Node, NodeKind
from ropagate.errors import UnusableInput
from ropagate.lineage.model import BlindSpotKind, Input, Transform
from ropagate.lineage.trace import trace_project
from tests.lineage.cases import origins, with_sources
from tests.projects import DbtProject

USERS, M = "source.shop.raw.users", "model.shop.m"
EPHEMERAL = {"materialized": "ephemeral"}


def trace(project, **options):
    return trace_project(project.project(), **options)


def flows(lineage, node=M):
    return {column.name: origins(lineage, column.inputs) for column in lineage.relations[node].columns}


def routes(lineage, node=M):
    return {c.name: [(route.node, route.column) for route in c.inputs] for c in lineage.relations[node].columns}


def test_the_sql_outranks_a_stale_catalog_for_a_models_columns():
    project = with_sources().model("m", "select email as new from {users}").listed("m", ["old"])
    assert flows(trace(project)) == {"new": {"email"}}


@pytest.mark.parametrize("is_listed", [True, False])
def test_a_column_that_a_models_sql_does_not_give_may_hold_all_that_the_model_reads(is_listed):
    project = with_sources().model(
        "a", "select sid from {sales}", config={"materialized": "table" if is_listed else "incremental"}
    )
    project.model("b", "select * from {a}").model("m", "select sid, kept from {b} where kept > 0")
    if is_listed:
        project.listed("a", ["sid", "kept"]).listed("b", ["sid", "kept"])
    lineage = trace(project)
    relation = lineage.relations[M]
    assert origins(lineage, relation.columns[0].inputs) == {"sid"}
    for part in (relation.columns[1], relation.conditions[0]):
        assert Input("source.shop.raw.sales", "street", Transform.UNTRACED) in part.inputs
    assert [spot.reason for spot in relation.blind_spots] == [
        "It reads kept from b, whose compiled SQL gives no such column."
    ]


@pytest.mark.parametrize(
    ("definition", "expected"),
    [
        ("street as v", {"?sid", "?buyer", "?total", "?state", "?street"}),
        ("coalesce(street, total) as street", {"state", "street", "total"}),
        ("coalesce(buyer,\nstreet) as street", {"?sid", "?buyer", "?total", "?state", "?street"}),
    ],
)
def test_a_loop_that_ran_no_times_tells_what_its_columns_hold_if_it_names_only_known_ones(definition, expected):
    loop = "{% for s in states %}, max(case when state = '{{ s }}' then NAME end) as {{ s }}{% endfor %}"
    raw_code = (
        f"with t as (select\n{definition}\nfrom x) select 1 {loop.replace('NAME', definition.split()[-1])} from t"
    )
    project = with_sources().model("a", "select sid from {sales}", raw_code=raw_code).model("m", "select sent from {a}")
    relation = (lineage := trace(project)).relations[M]
    assert origins(lineage, relation.columns[0].inputs[1:]) == expected
    assert relation.blind_spots


def test_a_column_that_nothing_suggests_a_model_has_holds_nothing():
    lineage = trace(with_sources().model("a", "select sid from {sales}").model("m", "select typo from {a}"))
    assert routes(lineage) == {"typo": [("model.shop.a", "typo")]}
    assert not lineage.relations[M].blind_spots


def test_a_name_that_a_source_in_scope_may_have_is_no_doubt_about_a_model():
    project = (
        with_sources()
        .model("a", "select sid from {sales}", config={"materialized": "incremental"})
        .model("m", "select added from {a}, {users}")
    )
    assert not trace(project).relations[M].blind_spots


def test_sql_servers_table_name_may_leave_out_the_schema():
    assert flows(trace(with_sources("sqlserver").model("m", "select email from warehouse..users"))) == {
        "email": {"email"}
    }


def test_a_name_that_a_sources_catalog_lacks_is_still_followed():
    lineage = trace(with_sources().model("m", "select added from (select * from {users})"))
    assert routes(lineage) == {"added": [(USERS, "added")]}
    assert not lineage.relations[M].blind_spots


def test_documented_and_known_columns_exist_though_the_catalog_lacks_them():
    project = DbtProject().source("users", {"email": None}).listed("users", ["uid"]).model("m", "from {users}")
    assert list(flows(trace(project, known_columns={USERS: ["ssn"]}))) == ["uid", "email", "ssn"]


def test_without_a_catalog_a_star_leaves_an_open_end_that_names_pass_through():
    project = with_sources(catalog=False).model("a", "select * from {sales}").model("m", "select total from {a}")
    lineage = trace(project)
    assert routes(lineage, "model.shop.a")["*"] == [("source.shop.raw.sales", "*")]
    assert routes(lineage) == {"total": [("model.shop.a", "total")]}


def test_a_models_catalog_entry_names_what_its_sql_leaves_open():
    project = with_sources(catalog=False).model("m", "select * from {sales}").listed("m", ["sid", "street"])
    assert flows(trace(project)) == {"sid": {"sid"}, "street": {"street"}}


def test_a_models_catalog_entry_gives_the_names_that_the_warehouse_made_up():
    project = with_sources().model("m", "select uid, lower(email) from {users}").listed("m", ["uid", "f0_"])
    assert flows(trace(project)) == {"uid": {"uid"}, "f0_": {"~email"}}


def test_an_unqualified_name_goes_to_the_table_known_to_have_it_or_else_to_all():
    lineage = trace(with_sources(catalog=False).model("m", "select street, other from {users}, {sales}"))
    assert [len(found) for found in routes(lineage).values()] == [1, 2]


def test_dotted_names_in_yaml_are_fields():
    project = DbtProject("bigquery").source("users", {"home.city": None}, catalog=False)
    lineage = trace(project.model("m", "select home.city, home.zip from {users}"))
    assert flows(lineage) == {"city": {"home.city"}, "zip": {"home.zip"}}


def test_only_a_plain_copy_is_copied():
    sql = "select uid::text a, coalesce(email) b, k from {users} full join (select sid k from {sales}) using (k)"
    project = with_sources().model("m", sql).model("u", "select uid from {users} union all select 1")
    relations = trace(project).relations
    columns = [*relations[M].columns, *relations["model.shop.u"].columns]
    assert [max(route.transform for route in c.inputs) for c in columns] == [Transform.COPIED, *[Transform.CARRIED] * 3]


def test_an_ephemeral_model_is_a_node_on_the_route():
    project = with_sources().model("e", "select lower(email) x from {users}", config=EPHEMERAL).model("m", "from {e}")
    lineage = trace(project)
    assert routes(lineage) == {"x": [("model.shop.e", "x")]}
    assert lineage.relations[M].reads == ("model.shop.e",)


def test_an_uncompiled_ephemeral_model_is_read_from_its_injected_text():
    project = with_sources().model("e", "select lower(email) x from {users}", config=EPHEMERAL).model("m", "from {e}")
    project.nodes["e"] |= {"compiled": False, "compiled_code": None}
    lineage = trace(project)
    assert routes(lineage) == {"x": [(USERS, "email")]}
    assert not lineage.relations[M].undeclared


def test_a_fault_in_an_ephemeral_model_is_not_its_readers():
    project = with_sources().model("e", "select 1 1 from {sales}", config=EPHEMERAL)
    lineage = trace(project.model("m", "select with_fault, users.email from {e}, {users}"))
    assert not lineage.relations[M].blind_spots
    assert flows(lineage)["email"] == {"email"}


@pytest.mark.parametrize("catalog", [True, False])
def test_an_incremental_model_reads_its_own_columns(catalog):
    sql = "select email a, tier b from {users} where born > (select max(b) from {this}) union all select * from {this}"
    relation = (lineage := trace(with_sources(catalog=catalog).model("m", sql))).relations[M]
    assert routes(lineage) == {"a": [(USERS, "email"), (M, "a")], "b": [(USERS, "tier"), (M, "b")]}
    assert [condition.is_incremental for condition in relation.conditions] == [True]
    assert (relation.reads, relation.undeclared, relation.blind_spots) == ((M, USERS), (), ())


def test_a_snapshot_has_dbts_own_columns():
    config = {"strategy": "timestamp", "unique_key": "email || '-'", "updated_at": "born"}
    config["snapshot_meta_column_names"] = {"dbt_valid_to": "until"}
    project = with_sources().model("s", "select email, born from {users}", kind="snapshot", config=config)
    assert flows(trace(project), "snapshot.shop.s") == {
        "email": {"email"},
        "dbt_scd_id": {"#email", "#born"},
        **{name: {"born"} for name in ("born", "dbt_updated_at", "dbt_valid_from", "until")},
    }


def test_a_deferred_parent_is_found_under_its_production_name():
    project = with_sources().model("a", "select email from {users}").model("m", "select email from {a}")
    project.nodes["m"]["compiled_code"] = "select email from production.marts.a"
    assert routes(trace(project)) == {"email": [("model.shop.a", "email")]}


def test_a_hard_coded_table_is_traced_first_and_reported():
    project = with_sources().model("m", "select * from analytics.z").model("y", "select email from {users}")
    lineage = trace(project.model("z", "select * from {y}"))
    assert flows(lineage) == {"email": {"email"}}
    assert lineage.relations[M].undeclared == ("model.shop.z",)
    assert list(lineage.relations).index("model.shop.z") < list(lineage.relations).index(M)


def test_a_wildcard_reads_every_table_that_it_matches():
    project = DbtProject("bigquery").source("day_1", {"a": None}).source("day_2", {"a": None})
    assert len(routes(trace(project.model("m", "select a from `raw.day_*`")))["a"]) == 2


def test_a_source_that_a_model_fills_carries_its_columns():
    project = with_sources().model("z", "select email from {users}")
    project.source(
        "z_again", {}, catalog=False, schema="analytics", identifier="z", relation_name="warehouse.analytics.z"
    )
    lineage = trace(project.model("m", "select * from {z_again}"))
    [[route]] = [column.inputs for column in lineage.relations["source.shop.raw.z_again"].columns]
    assert (*route.start, route.transform) == ("model.shop.z", "email", Transform.CARRIED)
    assert lineage.twins == (("model.shop.z", "source.shop.raw.z_again"),)
    assert routes(lineage) == {"email": [("source.shop.raw.z_again", "email")]}


def test_a_cycle_of_refs_is_named():
    project = with_sources().model("a", "select 1 x").model("m", "select x from {a}").project()
    nodes = {**project.nodes, "model.shop.a": replace(project.nodes["model.shop.a"], parents=(M,))}
    with pytest.raises(UnusableInput, match="a -> m -> a"):
        trace_project(replace(project, nodes=nodes))


def test_a_cycle_through_a_hard_coded_name_is_traced_with_a_warning():
    project = with_sources().model("a", "select * from analytics.m")
    lineage = trace(project.model("m", "select email, phone from {users} union all select phone, email from {a}"))
    assert routes(lineage, "model.shop.a") == {"email": [(M, "email")], "phone": [(M, "phone")]}
    assert routes(lineage)["email"] == [(USERS, "email"), ("model.shop.a", "phone")]
    [warning] = lineage.warnings
    assert "a -> m -> a" in warning


def test_a_function_that_reads_a_table_is_assumed_to_give_it():
    project = with_sources().model("m", "select analytics.look_up(1) x, upper('a') y").project()
    function = Node("function.shop.look_up", NodeKind.FUNCTION, "look_up", parents=("source.shop.raw.sales",))
    nodes = {**project.nodes, function.unique_id: function, M: replace(project.nodes[M], parents=(function.unique_id,))}
    lineage = trace_project(replace(project, nodes=nodes))
    assert "?street" in flows(lineage)["x"]
    assert not flows(lineage)["y"]
    assert lineage.relations[M].blind_spots[0].kind is BlindSpotKind.UNSUPPORTED


def test_an_unknown_adapter_is_read_generically_with_a_warning():
    lineage = trace(with_sources("abacus").model("m", "select email from {users}"))
    assert flows(lineage) == {"email": {"email"}}
    assert "abacus" in lineage.warnings[0]


def test_progress_counts_every_node():
    steps = []
    trace(with_sources().model("m", "select 1 x"), progress=lambda *step: steps.append(step))
    assert steps == [(done, 4) for done in (1, 2, 3, 4)]
