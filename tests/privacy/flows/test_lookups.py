"""DuckDB is the oracle: change one person's value, and each column that moves in their rows must hold its category."""

import random
import re

import duckdb
import pytest

from ropagate.privacy.analyse import analyse
from ropagate.privacy.policy.bundle import PolicyBundle
from tests.projects import DbtProject

MARKS = {"id": None, "email": "email", "born": "birth_date", "illness": "health", "plan": None}
VALUES = ["a", "b", "c", "d"]
CODES = "select * from (values ('a', 'x', 1), ('b', 'y', 2), ('c', 'x', 3), ('d', 'z', 4)) v (code, kind, rank)"
KINDS = "(values ('x', 'first'), ('y', 'second'), ('z', 'third'))"


def shop(**models):
    project = DbtProject().source("people", MARKS).source("orders", dict.fromkeys(("id", "person_id", "plan")))
    for name, sql in {"codes": CODES, **models}.items():
        project.model(name, sql)
    return project


def held(project, model="m"):
    table = analyse(project.project(), PolicyBundle()).tables[f"model.shop.{model}"]
    return {name: {(each.category, each.form) for each in column.flows} for name, column in table.columns.items()}


def random_models(chance):
    """Each has one row for each person and label, so that a row can be followed from one run to the next."""
    x, y, z = (chance.choice(list(MARKS)[1:]) for _ in range(3))
    one, other = map(repr, chance.sample(VALUES, 2))
    u = "{labelled}"
    p = chance.choice(["{people}", "(select * from {people})", "{copy}"])
    codes = chance.choice(["{codes}", f"({CODES})", "(select * from {codes})"])
    join = chance.choice(["join", "left join"])
    shapes = [
        f"select p.id, c.code, c.kind from {p} p {join} {codes} c on c.code = p.{x}",
        f"select p.id, c.kind from {codes} c, {p} p where upper(p.{x}) = upper(c.code)",
        f"select p.id, c.rank, d.kind from {p} p {join} {codes} c on c.code = {x} join {codes} d on d.code = {y}",
        f"select id, k.title from {p} {join} {codes} c on {x} = code join {KINDS} k (kind, title) using (kind)",
        f"select p.id, f.flag from {p} p left join (select id, 1 flag from {p} where {x} = {one}) f using (id)",
        f"select p.id, count(f.id) n from {p} p left join {p} f on f.id = p.id and f.{x} < {one} group by 1",
        f"select p.id, f.id is null gone from {p} p left join {p} f on f.id = p.id and f.{x} = {one}",
        f"select id, 'in' cohort from {p} where {x} = {one} union all select id, 'out' from {p} where {x} <> {one}",
        f"select id, v from {u} where k = {one}",
        f"select id, max(case when k = {one} then v end) a, max(v) filter (where k <> {one}) b from {u} group by 1",
        f"select a.id, a.v, b.v w from {u} a join {u} b on a.id = b.id and b.k = {other} where a.k = {one}",
        f"select id, w from (select id, k, max(v) over (partition by id) w from {u}) where k = {one}",
    ]
    labels = zip(chance.sample(VALUES, 4), (x, y, z, "plan"), strict=True)
    return {
        "copy": "select * from {people}",
        "labelled": " union all ".join(f"select id, '{label}' k, {value} v from {p}" for label, value in labels),
        "before_last": chance.choice(shapes),
        "m": "select * from {before_last}",
    }


def run(database, models, people):
    rows = ", ".join(str((number, *row)) for number, row in enumerate(people))
    database.execute(f"create or replace table people as from (values {rows}) v ({', '.join(MARKS)})")
    for name, sql in {"codes": CODES, **models}.items():
        database.execute(f"create or replace view {name} as " + re.sub(r"\{(\w+)\}", r"\1", sql))
    found = database.execute("from m order by id").fetchall()
    return {name: [row[place] for row in found] for place, (name, *_) in enumerate(database.description)}


@pytest.fixture(scope="module")
def database():
    with duckdb.connect(config={"threads": 1}) as connection:
        yield connection


@pytest.mark.parametrize("seed", range(60))
def test_a_column_holds_exactly_the_categories_that_move_it(database, seed):
    chance = random.Random(seed)
    models = random_models(chance)
    people = [chance.choices(VALUES, k=4) for _ in range(60)]
    before, reported = run(database, models, people), held(shop(**models))
    moving = {name: set() for name in before}
    for place, category in enumerate(list(MARKS.values())[1:4]):
        changed = [[*row[:place], chance.choice(VALUES), *row[place + 1 :]] for row in people]
        for name, values in run(database, models, changed).items():
            moving[name] |= {category} if values != before[name] else set()
    assert {name: {category for category, _ in flows} for name, flows in reported.items()} == moving, models


def test_the_matched_column_of_a_lookup_is_raw_and_the_others_are_derived():
    found = held(shop(m="select c.code, c.kind from {people} p left join {codes} c on c.code = p.illness"))
    assert found == {"code": {("health", "raw")}, "kind": {("health", "derived")}}


@pytest.mark.parametrize("on", ["o.person_id = p.id", "o.plan = p.email", "o.plan = p.born"])
def test_a_join_of_two_tables_about_people_only_shapes_rows(on):
    assert held(shop(m=f"select o.plan, o.id from {{people}} p left join {{orders}} o on {on}")) == {
        "plan": set(),
        "id": set(),
    }


def test_a_flag_that_is_made_in_another_model_tells_its_condition():
    project = shop(
        young="select id, true as is_young from {people} where born > 'c'",
        m="select coalesce(y.is_young, false) is_young from {people} p left join {young} y using (id)",
    )
    assert held(project) == {"is_young": {("birth_date", "derived")}}


@pytest.mark.parametrize(
    ("sql", "form"),
    [
        ("select avg(born) x from {people} where plan in ('a', 'b')", "aggregated"),
        ("select avg(born) x from {people} where id in (2)", "derived"),
        ("select avg(born) x from (select * from {people} where lower(email) = 'a')", "derived"),
        ("select avg(born) x from (select born from {people} limit 1)", "derived"),
        ("select sum(born) x from {numbered} group by n", "derived"),
        ("select sum(born) x from {numbered} group by n % 2", "derived"),
        ("select sum(born) x from (select uuid() n, born from {people}) group by n", "derived"),
    ],
)
def test_a_sum_over_one_person_is_no_statistic(sql, form):
    project = shop(numbered="select row_number() over () n, born from {people}", m=sql)
    assert held(project) == {"x": {("birth_date", form)}}
