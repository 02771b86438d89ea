import logging
from dataclasses import replace

import pytest

from ropagate.artifacts.model import Macro, Node, NodeKind
from ropagate.lineage.model import BlindSpotKind
from ropagate.lineage.trace import trace_project
from tests.lineage.cases import SOURCES, origins, with_sources

M, SALES = "model.shop.m", "source.shop.raw.sales"
ALL_OF_SALES = {f"?{name}" for name in SOURCES["sales"]}


def traced(sql, **fields):
    project = with_sources().model("m", sql, **fields).listed("m", ["x"]).model("after", "select email from {users}")
    return trace_project(project.project())


@pytest.mark.parametrize(
    ("sql", "fields", "kind"),
    [
        ("select from from {sales}", {}, BlindSpotKind.UNPARSABLE),
        ("select 1 1 from {sales}", {}, BlindSpotKind.UNPARSABLE),
        ("select 'open from {sales}", {}, BlindSpotKind.UNPARSABLE),
        ("select sid x from {sales}; drop table y", {}, BlindSpotKind.UNSUPPORTED),
        ("select " + "f(" * 20_000 + "sid" + ")" * 20_000 + " from {sales}", {}, BlindSpotKind.TOO_LARGE),
        pytest.param("select sid" + ", 1" * 700_000 + " from {sales}", {}, BlindSpotKind.TOO_LARGE, id="too long"),
        ("select " + "not " * 20_000 + "sid from {sales}", {}, BlindSpotKind.TOO_LARGE),
        (
            "select " + "case when a and b then " * 5000 + "sid" + " end" * 5000 + " from {sales}",
            {},
            BlindSpotKind.TOO_LARGE,
        ),
        ("select f(" + "x -> " * 20_000 + "sid) from {sales}", {}, BlindSpotKind.TOO_LARGE),
        ("select sid" + "[1]" * 3000 + " from {sales}", {}, BlindSpotKind.TOO_LARGE),
        ("select " + "date(" * 40 + "sid" + ")" * 40 + " from {sales}", {}, BlindSpotKind.TOO_LARGE),
        ("select " + "struct(" * 40 + "sid" + ")" * 40 + " from {sales}", {}, BlindSpotKind.TOO_LARGE),
        ("def model(dbt, session): return dbt.ref({sales})", {"language": "python"}, BlindSpotKind.PYTHON),
        ("select sid x from {sales}", {"compiled": False, "compiled_code": None}, BlindSpotKind.UNCOMPILED),
        ("select x from elsewhere.t -- {sales}", {}, BlindSpotKind.UNKNOWN_TABLE),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "",
)
def test_a_blind_spot_is_listed_holds_what_it_reads_and_stops_nothing(sql, fields, kind):
    lineage = traced(sql, **fields)
    [spot] = lineage.relations[M].blind_spots
    assert (spot.kind, spot.reads) == (kind, (SALES,))
    assert all(origins(lineage, column.inputs) == ALL_OF_SALES for column in lineage.relations[M].columns)
    assert origins(lineage, lineage.relations["model.shop.after"].columns[0].inputs) == {"email"}


def test_an_unknown_table_does_not_hold_the_parents_that_the_sql_reads_openly():
    lineage = traced("select t.x, s.street from elsewhere.t, {sales} s")
    assert [origins(lineage, column.inputs) for column in lineage.relations[M].columns] == [set(), {"street"}]
    assert "elsewhere.t" in lineage.relations[M].blind_spots[0].reason


@pytest.mark.parametrize("clause", ["connect by x", "order by x fetch first row only", "union select 1"])
def test_unparsable_sql_may_pick_rows_in_any_way(clause):
    assert traced(f"select from from {{sales}} {clause}").relations[M].conditions


def test_unparsable_sql_reads_hard_coded_tables_and_may_pick_rows_by_them():
    relation = traced("select from from raw.sales where x").relations[M]
    assert relation.reads == relation.undeclared == (SALES,)
    assert {route.column for route in relation.conditions[0].inputs} == set(SOURCES["sales"])


@pytest.mark.parametrize(
    ("language", "code", "respelled", "changed"),
    [
        (
            "sql",
            "select from from {sales} 'a'",
            "SELECT from -- it's odd\n  from {sales} 'a'",
            "select from from {sales} 'A'",
        ),
        ("python", "def model():\n  return 1", "# one\ndef model( ):\n\n    return 1", "def model():\n  return 2"),
    ],
)
def test_a_blind_spots_code_ignores_layout_and_comments(language, code, respelled, changed):
    digests = [traced(text, language=language).relations[M].blind_spots[0].code for text in (code, respelled, changed)]
    assert digests[0] == digests[1] != digests[2]


@pytest.mark.parametrize(
    "sql",
    [
        "select md5(email || 'hunter2') x, date_trunc('hunter2', born) y from {users} where phone = $$hunter2$$",
        "select hash(email, 987654321) x, {'hunter2': email} y, illness ->> 'hunter2' z from {users} /* hunter2 */",
        "select * from 's3://bucket/file.csv?key=hunter2', read_csv('hunter2'), {users}",
        "select from from 'hunter2' {users}",
        "vacuum 'hunter2' {users}",
    ],
)
def test_no_secret_reaches_the_result_or_the_log(sql, caplog):
    with caplog.at_level(logging.DEBUG):
        text = repr(traced(sql, raw_code="select {{ secrets() }}")).lower() + caplog.text
    assert "hunter2" not in text
    assert "987654321" not in text


MACROS = {
    "macro.shop.grant_all": Macro("{% macro grant_all() %} grant select, insert on {{ this }} to x {% endmacro %}"),
    "macro.shop.publish": Macro("{% macro publish() %}{{ copy_out() }}{% endmacro %}", ("macro.shop.copy_out",)),
    "macro.shop.copy_out": Macro("{% macro copy_out() %} copy into @stage from {{ this }} {% endmacro %}"),
}


def with_hook(hook):
    project = with_sources().model("m", "select 1 x -- {sales}").project()
    nodes = {**project.nodes, M: replace(project.nodes[M], hooks=(hook,))}
    nodes["operation.shop.end"] = Node("operation.shop.end", NodeKind.OPERATION, "end", raw_code=hook)
    return trace_project(replace(project, nodes=nodes, macros=MACROS))


@pytest.mark.parametrize(
    "hook",
    [
        "grant select, update on {{ this }} to role reporter",
        "revoke insert on table {{ this }} from someone",
        "analyze {{ this }}; vacuum {{ this }}",
        "create index if not exists by_id on {{ this }} (id)",
        "comment on table {{ this }} is 'we insert into it from the app'",
        "insert into audit (model, at) values ('{{ this.name }}', current_timestamp)",
        "insert into audit select '{{ this.name }}', extract(epoch from now())",
        "delete from {{ this }} where id in (select id from erased)",
        "update {{ this }} set loaded = true",
        "update {{ this }} set email = md5(email), at = current_timestamp, by = '{{ target.user }}' where gone",
        "alter table {{ this }} add primary key (id) -- copy it to s3 later",
        "create table if not exists audit (model text)",
        "{% if target.name == 'prod' and is_incremental() %}{{ shop.grant_all() }}{% endif %}",
        "{{ log('done with ' ~ this.render() | upper(), info=true) }}",
    ],
)
def test_a_hook_that_moves_no_data_is_no_blind_spot(hook):
    lineage = with_hook(hook)
    assert not lineage.relations[M].blind_spots
    assert not lineage.blind_spots


@pytest.mark.parametrize(
    "hook",
    [
        "insert into archive select * from {{ this }}",
        "grant select on {{ this }} to x; create or replace table backup as (select * from {{ this }})",
        "create table backup as table {{ this }}",
        "create table backup clone {{ this }}",
        "select * into backup from {{ this }}",
        "copy {{ this }} to '/tmp/out.csv'",
        "unload ('select * from {{ this }}') to 's3://bucket'",
        "export data options (uri = 'gs://bucket') as select * from {{ this }}",
        "merge into other using {{ this }} on true when not matched then insert row",
        "update other set x = t.x from {{ this }} t",
        "update {{ this }} set loaded = true, note = lower(email)",
        "call sync_everything()",
        "{{ publish() }}",
        "{{ not_in_the_manifest(this) }}",
        "{{ var('after_build') }}",
    ],
)
def test_a_hook_that_may_move_data_is_a_blind_spot(hook):
    lineage = with_hook(hook)
    assert [(spot.kind, spot.reads[0]) for spot in lineage.relations[M].blind_spots] == [(BlindSpotKind.HOOK, M)]
    assert [spot.node for spot in lineage.blind_spots] == ["operation.shop.end"]


def test_a_hook_that_writes_into_its_model_is_assumed_to_fill_every_column():
    lineage = with_hook("update {{ this }} set x = s.street from {{ source('raw', 'sales') }} s")
    assert origins(lineage, lineage.relations[M].columns[0].inputs) == ALL_OF_SALES


def test_a_query_whose_columns_double_again_and_again_is_a_blind_spot():
    doubling = (f"c{number + 1} as (select * from c{number} a, c{number} b)" for number in range(23))
    lineage = traced(f"with c0 as (select * from {{sales}}), {', '.join(doubling)} select * from c23")
    assert [spot.reason for spot in lineage.relations[M].blind_spots] == ["A query in it has over 20,000 columns."]
