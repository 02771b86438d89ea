"""Seeded random chains of DuckDB models. Every column is text, so any of them fits anywhere."""

import random

SOURCES = {"left_source": ["a", "b", "c", "d"], "right_source": ["a", "e", "f"]}
NAMES = ["a", "b", "c", "d", "e", "f", "g"]

_EXPRESSIONS = [
    "{x}",
    "{x}",
    "upper({x})",
    "{x} || {y}",
    "md5({x})",
    "coalesce(nullif({x}, 'v1'), {y})",
    "case when {x} < 'v2' then {y} else 'k' end",
    "({{'p': {x}, 'q': {y}}}).q",
    "struct_pack(p := {x}, q := {{'r': {y}}})['q']['r']",
    "(row({x}, {y}))[1]",
    "json_object('p', {x}, 'q', {y}) ->> 'p'",
    "list_transform([{x}], lambda a: a || {y})[1]",
    "[b || 'k' for b in [{x}, {y}]][2]",
    "(map {{'p': {x}, 'q': {y}}})['p']",
    "max({x}) over (partition by {y})",
    "(count(*) over (partition by {x}))::varchar",
    "(rank() over (order by {x}))::varchar",
    "(select max(s.e) from {{right_source}} s where s.a <= {outer})",
    "({outer} in (select f from {{right_source}}))::varchar",
]


class Chain:
    """`models` maps each name to its SQL, in order; `columns` gives what the builder knows each table to have."""

    def __init__(self, seed, length=4):
        self._random = random.Random(seed)
        self.columns = dict(SOURCES)
        self.models = {}
        for number in range(length):
            sql, columns = self._query(depth=2)
            self.models[f"m{number}"], self.columns[f"m{number}"] = sql, columns

    def _table(self, depth):
        if depth and self._random.random() < 0.5:
            sql, columns = self._query(depth - 1)
            return f"({sql})", columns
        name = self._random.choice([*self.columns, *list(self.columns)[-1:] * 3])
        return f"{{{name}}}", self.columns[name]

    def _query(self, depth):
        shapes = [self._plain, self._plain, self._star, self._join, self._using, self._union, self._grouped]
        shapes += [self._cte, self._unpivot, self._nested, self._filtered, self._by_name]
        return self._random.choice(shapes)(depth, *self._table(depth))

    def _expression(self, columns):
        x, y, outer = (self._random.choice(columns) for _ in range(3))
        template = self._random.choice(_EXPRESSIONS)
        return template.format(x=x, y=y, outer=outer if "." in outer else f"t.{outer}")

    def _list(self, columns, width=None):
        names = self._random.sample(NAMES, width or self._random.randint(2, 4))
        return ", ".join(f"{self._expression(columns)} as {name}" for name in names), names

    def _plain(self, depth, table, columns):
        items, names = self._list(columns)
        return f"select {items} from {table} t", names

    def _star(self, depth, table, columns):
        one, other = self._random.sample(columns, 2)
        if len(columns) > 2 and self._random.random() < 0.5:
            star = f"* exclude ({one}) replace ({self._expression(columns)} as {other})"
            return f"select {star} from {table} t", [name for name in columns if name != one]
        swapped = {one: other, other: one}
        star = f"* rename ({one} as {other}, {other} as {one})"
        return f"select {star} from {table} t", [swapped.get(name, name) for name in columns]

    def _join(self, depth, table, columns):
        other, its_columns = self._table(depth)
        left, right = [f"t.{name}" for name in columns], [f"u.{name}" for name in its_columns]
        items, names = self._list(left + right + [name for name in columns if name not in its_columns])
        kind = self._random.choice(["join", "left join", "full join"])
        on = f"{self._random.choice(left)} = {self._random.choice(right)}"
        return f"select {items} from {table} t {kind} {other} u on {on}", names

    def _using(self, depth, table, columns):
        key, kind = self._random.choice(columns), self._random.choice(["join", "left join", "right join", "full join"])
        extra = next(name for name in [*NAMES, *"hijklmnopqrs"] if name not in columns)
        other = f"(select e as {key}, f as {extra} from {{right_source}})"
        return f"select * from {table} t {kind} {other} u using ({key})", [*columns, extra]

    def _union(self, depth, table, columns):
        other, its_columns = self._table(depth)
        items = ", ".join(self._expression(its_columns) for _ in columns)
        operator = self._random.choice(["union all", "union all", "union", "except", "intersect"])
        return f"select * from {table} t {operator} select {items} from {other} t", columns

    def _by_name(self, depth, table, columns):
        other, its_columns = self._table(depth)
        return f"from {table} union all by name from {other}", list(dict.fromkeys(columns + its_columns))

    def _grouped(self, depth, table, columns):
        key, x, y = (self._random.choice(columns) for _ in range(3))
        aggregate = self._random.choice(
            [f"max({x})", f"count(distinct {x})::varchar", f"string_agg({x}, '' order by {y}, {x})"]
        )
        picked = f"min({y}) filter (where {x} > 'v1')"
        return f"select {key} as g, {aggregate} as a, {picked} as b from {table} group by 1", ["g", "a", "b"]

    def _cte(self, depth, table, columns):
        names = self._random.sample(columns, len(columns))
        items, outputs = self._list(names)
        return f"with t({', '.join(names)}) as (select * from {table}) select {items} from t", outputs

    def _unpivot(self, depth, table, columns):
        x, y, z = (self._random.choice(columns) for _ in range(3))
        inner = f"(select {x} as p, {y} as q, {z} as a from {table})"
        return f"select * from {inner} unpivot include nulls (b for c in (p, q))", ["a", "c", "b"]

    def _nested(self, depth, table, columns):
        x, y, z = (self._random.choice(columns) for _ in range(3))
        inner = f"(select [{{'a': {x}, 'b': {y}}}, {{'a': {z}, 'b': 'k'}}] as l from {table})"
        return f"select e.b as a, e.a as b from {inner}, unnest(l) n(e)", ["a", "b"]

    def _filtered(self, depth, table, columns):
        x = self._random.choice(columns)
        clause = self._random.choice([f"where {x} > 'v1'", "order by all limit 4", f"qualify {x} = max({x}) over ()"])
        return f"select * from {table} {clause}", columns

    def into(self, project, *, catalog=True):
        for name, columns in SOURCES.items():
            project.source(name, dict.fromkeys(columns), catalog=catalog)
        for name, sql in self.models.items():
            project.model(name, sql)
        return project
