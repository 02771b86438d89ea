"""`logic` and `shape` drive the gate: noise must leave them alone, and a real change must not."""

import pytest

from ropagate.lineage.trace import trace_project
from tests.lineage.cases import column_of, with_sources

SALTED = "select md5(email || '{}') x from {{users}}"


def meaning(sql, *, ephemeral=None, raw=None, adapter="duckdb", catalog=True):
    """For each source column, the logic on its way to the first output; and that of the conditions."""
    project = with_sources(adapter, catalog=catalog)
    if ephemeral:
        project.model("part", ephemeral, config={"materialized": "ephemeral"})
    project.model("m", sql, **({"raw_code": raw} if raw else {}))
    relations = trace_project(project.project()).relations

    def logic(inputs):
        found = {}
        for route in inputs:
            is_source = route.node.startswith("source.")
            earlier = (
                {route.column.lower(): set()}
                if is_source
                else logic(column_of(relations[route.node], route.column).inputs)
            )
            for origin, steps in earlier.items():
                found[origin] = found.get(origin, frozenset()) | steps | route.logic
        return found

    terms = [term for relation in relations.values() for term in relation.conditions]
    assert not any(relation.blind_spots for relation in relations.values())
    return logic(relations["model.shop.m"].columns[0].inputs), {
        (t.shape, *sorted(logic(t.inputs).items())) for t in terms
    }


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("select left(email, 1) x from {users}", "SELECT /* first */ LEFT( (EMAIL),\n 1 ) AS y FROM {users} -- end"),
        ("select my_f(email) x from {users}", "select other_schema.MY_F(u.email) x from {users} u"),
        ("select email || name || phone x from {users}", "select ((email || name)) || (phone) x from {users}"),
        (
            "select upper(left(email, 1)) x from {users}",
            "with a as (select left(email, 1) e from {users}) select upper(e) x from a",
        ),
        ("select upper(email) x from {users}", "select upper(email::text)::varchar x from {users}"),
        (
            "select upper(email) x from {users}",
            "select upper(email) x from (select * from {users} where false limit 0)",
        ),
        (
            "select upper(a) x from (select lower(email) a from {users} union all select trim(street) from {sales})",
            "select upper(a) x from (select trim(street) a from {sales} union all select lower(email) from {users})",
        ),
        ("select lower(illness) x from {users} group by 1", "select lower(illness) x from {users} group by x"),
        (
            "select lower(illness) x from {users} group by all",
            "select lower(illness) x from {users} group by lower(illness)",
        ),
        (
            "select uid from {users} where illness = 'x' and born > 1",
            "select uid from {users} where (born > 1) and (illness = 'x')",
        ),
        (
            "select sum(points) over (order by born desc) x from {users}",
            "select SUM(points) OVER w x from {users} window w as (order by born DESC)",
        ),
        (
            "select count(email) x from {users} join {sales} using (tier)",
            "select COUNT(email) x from {users} u join {sales} s on u.tier = s.tier",
        ),
    ],
)
def test_respelling_changes_nothing(one, other):
    assert meaning(one) == meaning(other)
    assert meaning(one) != ({}, set())


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("left(email, 1)", "left(email, 40)"),
        ("left(email, 1)", "right(email, 1)"),
        ("date_trunc('year', born)", "date_trunc('day', born)"),
        ("strftime(born, '%Y')", "strftime(born, '%Y-%m-%d')"),
        ("my_trunc(year, born)", "my_trunc(day, born)"),
        ("md5(email)", "sha256(email)"),
        ("replace(email, name, 'x')", "replace(name, email, 'x')"),
        ("email || name", "name || email"),
        ("count(email)", "count(distinct email)"),
        ("born > 1", "born >= 1"),
        ("illness like 'a%'", "illness not like 'a%'"),
        ("upper(illness ->> 'a')", "upper(illness ->> 'b')"),
        ("rank() over (order by born)", "rank() over (order by born desc)"),
        ("case when points > 1 then email end", "case when points > 2 then email end"),
        ("substring(email from 2)", "substring(email from 1 for 2)"),
    ],
)
def test_another_expression_is_other_logic(one, other):
    assert meaning(f"select {one} x from {{users}}") != meaning(f"select {other} x from {{users}}")


def test_copies_and_casts_add_no_logic():
    assert meaning("select (a)::text x from (select try_cast(email as int) a from {users})")[0] == {
        "email": frozenset()
    }


def test_logic_moved_into_an_ephemeral_model_is_the_same():
    inline = meaning("select upper(left(email, 1)) || name x from {users} where lower(illness) = 'x'")
    moved = meaning(
        "select upper(e) || name x from {part} where i = 'x'",
        ephemeral="select left(email, 1) e, name, lower(illness) i from {users}",
    )
    assert inline == moved


@pytest.mark.parametrize(
    "sql",
    [
        "select lower(e) x from (select upper(email) a, a || 'k' e from {users}) where e > 'a'",
        "select (select max(street || phone) from {sales}) x from {users}",
        "select md5(name) x from {users} join {sales} on email = street",
    ],
)
def test_a_missing_catalog_changes_no_logic(sql):
    (without, its_terms), (with_catalog, terms) = meaning(sql, catalog=False), meaning(sql)
    assert with_catalog.items() <= without.items()
    assert {term[0] for term in its_terms} == {term[0] for term in terms}


@pytest.mark.parametrize(
    "raw",
    [
        "select md5(email || '{{ env_var(\"SALT\") }}') x",
        "select md5(email || '{{ env_var('SALT', 'dev') }}') x",
        'select md5(email || \'{{ var("salt", "dev") }}\') x',
        "{% if target.name == 'dev' %}{% endif %} select md5(email || '{{ target.name }}') x",
        "{% if target.name in ['dev', 'ci'] or 'prod' != target.name %}{% endif %} select '{{ target.name }}'",
        "-- it's 'dev' or 'prod'\nselect md5(email || '{{ target.name }}') x, 'development' y",
    ],
)
def test_a_string_that_was_rendered_in_is_noise(raw):
    raw += " from {{ source('raw', 'users') }}"
    assert meaning(SALTED.format("dev"), raw=raw) == meaning(SALTED.format("prod"), raw=raw)


def test_a_string_that_the_author_wrote_counts():
    assert meaning(SALTED.format("it''s")) != meaning(SALTED.format("it''s not"))
    year, day = (
        meaning(
            f"select date_trunc('{part}', born) x from {{users}}", raw=f"select {{{{ trunc(\"{part}\", 'born') }}}}"
        )
        for part in ("year", "day")
    )
    assert year != day


def test_digests_are_pinned_because_decisions_are_bound_to_them():
    assert meaning("select left(email, 1) x from {users}")[0] == {"email": {5304279831503251860, -3126937049034829183}}


@pytest.mark.parametrize(
    ("expression", "clauses", "keys"),
    [
        ("count(email)", "", [set()]),
        ("count(email)", "group by tier, lower(name)", [{"tier", "name"}]),
        ("count(email), boss", "group by 2", [{"boss"}]),
        ("count(email), boss", "group by all", [{"boss"}]),
        ("count(email) over (partition by boss)", "", [{"boss"}]),
        ("count(email) over (order by 1 rows between unbounded preceding and unbounded following)", "", [set()]),
        ("count(email) over (order by 1)", "", []),
        ("sum(count(email)) over ()", "group by boss", [{"boss"}, set()]),
        ("(select count(street) from {sales} where buyer = uid and state > 'x')", "", [{"buyer", "uid"}]),
        ("count(email)", "where uid = 7 and boss > 1 group by tier", [{"uid", "tier"}]),
    ],
)
def test_a_statistic_knows_what_its_groups_are_made_from(expression, clauses, keys):
    project = with_sources().model("m", f"select {expression} from {{users}} {clauses}")
    route = trace_project(project.project()).relations["model.shop.m"].columns[0].inputs[0]
    assert [{key.column for key in grouping} for grouping in route.groupings] == keys


@pytest.mark.parametrize(
    ("condition", "is_statistic"),
    [
        ("count(email) > 10", True),
        ("count(distinct illness) > 1", False),
        ("sum(case when illness = 'flu' then 1 end) > 1", False),
        ("flu > 1", False),
    ],
)
def test_having_picks_groups_by_their_values_with_anything_but_a_plain_count(condition, is_statistic):
    sql = f"select tier, count_if(illness = 'flu') flu from {{users}} group by tier having {condition}"
    relation = trace_project(with_sources().model("m", sql).project()).relations["model.shop.m"]
    [having] = [term for term in relation.conditions if term.clause == "having"]
    assert [bool(route.groupings) for route in having.inputs] == [is_statistic]
