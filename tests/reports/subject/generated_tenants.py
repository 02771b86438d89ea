"""Random projects over two systems with two tenants each, in all of which the same ids are in use."""

from itertools import product
from typing import NamedTuple

from tests.reports.subject.generated import PEOPLE, email
from tests.reports.subject.warehouse import Warehouse

_TENANTS = ("a", "a/")
_MATERIALISED = ("table", "view", "incremental", "incremental", "snapshot")


class Relation(NamedTuple):
    """Each has a column `ref`, which is a key of `entity`."""

    name: str
    entity: str
    system: str
    # The other columns of that key, and those of them that it has.
    needs: tuple
    has: tuple

    @property
    def is_whole(self):
        return self.needs == self.has


def warehouse(random):
    """Also gives the tables in which the person cannot be told from others."""
    project = Warehouse(with_catalog=random.random() < 0.7)
    evidence = random.choice(("name", "test", "constraint", "unique_key", "join", "one tenant"))
    tenant = "tenant_id" if evidence in ("name", "one tenant") else "realm"
    relations = [each for system in ("eu", "us") for each in _system(project, random, system, tenant, evidence)]
    label = random.choice(("source_relation", "region"))
    for entity in ("customers", "orders"):
        branches = [
            f"select '{s}' as {label}, {tenant}, ref, email, truth from {{{s}_{entity}_all}}" for s in ("eu", "us")
        ]
        _add(project, random, f"all_{entity}", " union all ".join(branches))
        relations.append(Relation(f"all_{entity}", "customers", label, (label, tenant), (label, tenant)))
    for number in range(random.randint(8, 12)):
        sql, relation = random.choice(_STEPS)(project, random, random.choice(relations), relations)
        _add(project, random, f"model{number}", sql)
        relations.append(relation._replace(name=f"model{number}"))
    is_settled = evidence == "one tenant"
    return project, {each.name for each in relations if not (each.is_whole or (is_settled and each.needs == (tenant,)))}


def _add(project, random, name, sql):
    kind = random.choice(_MATERIALISED)
    project.model(name, sql, kind="snapshot" if kind == "snapshot" else "model", config={"materialized": kind})


def _system(project, random, system, tenant, evidence):
    keys = list(product(_TENANTS[:1], PEOPLE) if evidence == "one tenant" else product(_TENANTS, (1, 2, 3)))
    customers = dict(zip(keys, random.sample(PEOPLE, len(PEOPLE)), strict=True))
    orders = {(at, 2 * key + n): random.choice([k for k in keys if k[0] == at]) for at, key in keys for n in (-1, 0)}
    names = {entity: f"{system}_{entity}" for entity in ("customers", "orders", "lines")}
    tables = {
        "customers": ("id, email:email", [(*key, email(who), who) for key, who in customers.items()]),
        "orders": ("id, customer_id", [(*key, buyer[1], customers[buyer]) for key, buyer in orders.items()]),
        "lines": ("order_id", [(*key, customers[buyer]) for key, buyer in orders.items()]),
    }
    for entity, (columns, rows) in tables.items():
        project.table(names[entity], f"{tenant}, {columns}, truth", *rows, system=system)
    for entity in ("customers", "orders"):
        if evidence == "test":
            project.unique(names[entity], tenant, "id")
        elif evidence == "constraint":
            project.constrained(names[entity], type="primary_key", columns=["id", tenant])
        elif evidence == "unique_key":
            config = {"materialized": "incremental", "unique_key": [tenant, "id"]}
            project.model(f"{names[entity]}_log", f"select * from {{{names[entity]}}}", config=config)
    if evidence == "join":
        for one, column, other in (("orders", "customer_id", "customers"), ("lines", "order_id", "orders")):
            joined = f"{{{names[one]}}} a join {{{names[other]}}} b on a.{column} = b.id and a.{tenant} = b.{tenant}"
            project.model(f"{names[one]}_joined", f"select a.{tenant}, a.{column}, a.truth from {joined}")
    for entity, key, address in (("customers", "id", "email"), ("orders", "customer_id", "null as email")):
        name = f"{names[entity]}_all"
        project.model(name, f"select {tenant}, {key} as ref, {address}, truth from {{{names[entity]}}}")
        yield Relation(name, "customers", system, (tenant,), (tenant,))
    project.model(f"{system}_items", f"select {tenant}, order_id as ref, truth from {{{names['lines']}}}")
    yield Relation(f"{system}_items", "items", system, (tenant,), (tenant,))


def _kept(random, parent):
    return parent._replace(has=tuple(each for each in parent.has if random.random() < 0.75))


def _select(*items):
    return f"select {', '.join(items)}, a.truth"


def _copy(project, random, parent, relations):
    child = _kept(random, parent)
    key = random.choice(("ref", "cast(ref as int)"))
    return f"{_select(*child.has, f'{key} as ref')} from {{{parent.name}}} as a", child


def _grouped(project, random, parent, relations):
    child = _kept(random, parent)
    return f"{_select(*child.has, 'ref', 'count(*) as total')} from {{{parent.name}}} as a group by all", child


def _joined(project, random, parent, relations):
    """The rest of the key may come from the other side."""
    other = next(each for each in relations if (each.entity, each.system) == (parent.entity, parent.system))
    if not parent.is_whole:
        return _copy(project, random, parent, relations)
    on = " and ".join(f"a.{each} = b.{each}" for each in (*parent.has, "ref"))
    items = (f"{random.choice('ab')}.{each}" for each in (*parent.has, "ref"))
    return f"{_select(*items)} from {{{parent.name}}} as a join {{{other.name}}} as b on {on}", parent


def _hashed(project, random, parent, relations):
    """Tables named `tokens` have a hash of the whole key, and `bits` one of its last column alone."""
    number = len(relations)
    for name, parts in (("tokens", (*parent.has, "ref")), ("bits", ("ref",))) if parent.is_whole else ():
        token = "md5(" + " || '-' || ".join(f"cast({each} as text)" for each in parts) + ") as token"
        project.model(f"pairs_{name}{number}", f"{_select(token, *parent.has, 'ref')} from {{{parent.name}}} as a")
        project.model(f"{name}{number}", f"{_select(token)} from {{{parent.name}}} as a", kind="snapshot")
    return _copy(project, random, parent, relations)


def _united(project, random, parent, relations):
    """Without a label."""
    other = random.choice([each for each in relations if each.system != parent.system])
    branches = [f"select ref, truth from {{{each.name}}}" for each in (parent, other)]
    return " union all ".join(branches), parent._replace(needs=("label",), has=())


_STEPS = (_copy, _copy, _grouped, _joined, _hashed, _united)
