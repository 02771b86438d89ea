"""Random projects over two systems whose keys all overlap. In every row, `truth` says whose it really is."""

from typing import NamedTuple

from tests.reports.subject.warehouse import Warehouse

PEOPLE = range(1, 7)
_MATERIALISED = ("table", "view", "incremental", "incremental", "snapshot", "ephemeral")


class Relation(NamedTuple):
    name: str
    # For each column that leads to the row's subject, and each that mentions somebody: the source that it refers to.
    own: dict
    mentions: dict


def email(person):
    return f"person{person}@example.org"


def warehouse(random):
    project = Warehouse(with_catalog=random.random() < 0.7)
    relations = _sources(project, random)
    for number in range(random.randint(6, 10)):
        kind, name = random.choice(_MATERIALISED), f"model{number}"
        sql, own, mentions = random.choice(_STEPS)(project, random, relations)
        project.model(name, sql, kind="snapshot" if kind == "snapshot" else "model", config={"materialized": kind})
        if kind == "ephemeral":  # The test project inlines only one at a time.
            project.model(name := f"{name}_stored", f"select * from {{model{number}}}")
        relations.append(Relation(name, own, mentions))
    project.model("failures", f"select * from {{{relations[-1].name}}}", kind="test", config={"store_failures": True})
    # The source keeps no history, so only this knows who had an old address or a purged order.
    project.model("customer_history", "select * from {customers}", kind="snapshot")
    project.model("order_log", "select * from {orders}", config={"materialized": "incremental"})
    return project


def _sources(project, random):
    def owned(count, owners):
        return dict(enumerate(random.choices(list(owners), k=count), 1))

    def somebody():
        return random.choice(PEOPLE)

    customers, contacts = (dict(enumerate(random.sample(PEOPLE, len(PEOPLE)), 1)) for _ in range(2))
    orders = owned(12, customers)
    lines = owned(18, orders)
    rows = [(key, email(who), f"555-010{who // 2}", "Same Name", somebody(), who) for key, who in customers.items()]
    project.table("customers", "id, email:email, phone:phone, full_name:name, referrer_id, truth", *rows)
    rows = [(key, f"staff{key}@example.org", somebody(), 100 + key) for key in PEOPLE]
    project.table("employees", "id, email:email, manager_id, truth", *rows)
    rows = [(key, buyer, somebody(), email(somebody()), customers[buyer]) for key, buyer in orders.items()]
    project.table("orders", "id, customer_id, employee_id, gift_email:email, truth", *rows)
    rows = [(key, order, somebody(), customers[orders[order]]) for key, order in lines.items()]
    project.table("order_lines", "id, order_id, product_id, truth", *rows)
    rows = [(key, line, customers[orders[lines[line]]]) for key, line in owned(8, lines).items()]
    project.table("refunds", "id, order_line_id, truth", *rows)
    project.table("products", "id, truth", *((key, 0) for key in PEOPLE))
    project.table("signups", "email:email, truth", *((f" {email(who).upper()}", who) for who in PEOPLE))
    project.table("contacts", "id, email:email, truth", *((k, email(w), w) for k, w in contacts.items()), system="crm")
    rows = [(key, contact, contacts[contact]) for key, contact in owned(8, contacts).items()]
    project.table("notes", "id, contact_id, truth", *rows, system="crm")
    return [
        Relation("customers", {"id": "customers", "email": "email"}, {"referrer_id": "customers"}),
        Relation("employees", {"id": "employees", "email": "email"}, {"manager_id": "employees"}),
        Relation("orders", {"id": "orders", "customer_id": "customers"}, {"employee_id": "employees"}),
        Relation("order_lines", {"id": "order_lines", "order_id": "orders"}, {}),
        Relation("refunds", {"order_line_id": "order_lines"}, {}),
        Relation("contacts", {"id": "contacts", "email": "email"}, {}),
        Relation("notes", {"id": "notes", "contact_id": "contacts"}, {}),
    ]


def _some(random, columns, least=0):
    return {name: columns[name] for name in random.sample(sorted(columns), random.randint(least, len(columns)))}


def _select(*items):
    return f"select {', '.join(items)}, a.truth"


def _copy(project, random, relations):
    parent = random.choice(relations)
    own, mentions = _some(random, parent.own, 1), _some(random, parent.mentions)
    names = {column: random.choice((column, f"{column}_{len(relations)}")) for column in own}
    wraps = {False: ("{}", "cast({} as int)", "coalesce({}, -1)"), True: ("{}", "lower(trim({}))", "upper({})")}
    items = [f"{random.choice(wraps[own[each] == 'email']).format('a.' + each)} as {names[each]}" for each in own]
    sql = f"{_select(*items, *mentions)} from {{{parent.name}}} as a"
    return sql, {names[column]: source for column, source in own.items()}, mentions


def _hashed(project, random, relations):
    """A table with nothing but hashes, and another that pairs them with a key."""
    parent = random.choice(relations)
    column = random.choice(sorted(parent.own))
    value = f"lower({column})" if parent.own[column] == "email" else f"cast({column} as text)"
    hashed, number = f"md5('planted-salt' || {value}) as token", len(relations)
    pairs = f"{_select(hashed, *parent.own)} from {{{parent.name}}} as a"
    project.model(f"pairs{number}", pairs, config={"materialized": "incremental"})
    project.model(f"tokens{number}", f"{_select(hashed)} from {{{parent.name}}} as a", kind="snapshot")
    return _copy(project, random, relations)


def _joined(project, random, relations):
    parent = random.choice(relations)
    keys = {name: source for name, source in (parent.own | parent.mentions).items() if source != "email"}
    if not keys:
        return _copy(project, random, relations)
    column = random.choice(sorted(keys))
    other = next(each for each in relations if each.name == keys[column])
    taken = {f"{column.removesuffix('_id')}_{name}_{len(relations)}": name for name in _some(random, other.own, 1)}
    own = _some(random, parent.own, 1)
    items = [*(f"a.{name}" for name in own), *(f"b.{name} as {alias}" for alias, name in taken.items())]
    sql = f"{_select(*items)} from {{{parent.name}}} as a left join {{{other.name}}} as b on a.{column} = b.id"
    return sql, own, {}


def _united(project, random, relations):
    parents = random.sample([each for each in relations if "email" in each.own.values()], 2)
    columns = [min(name for name, source in each.own.items() if source == "email") for each in parents]
    # The keys of both land in one column, where 1 may be anybody.
    branches = [
        f"select {column} as email, {'id' if 'id' in parent.own else 'null'} as any_id, truth from {{{parent.name}}}"
        for parent, column in zip(parents, columns, strict=True)
    ]
    return " union all ".join(branches), {"email": "email"}, {}


def _grouped(project, random, relations):
    parent = random.choice(relations)
    column = random.choice(sorted(parent.own))
    sql = f"{_select(column, 'count(*) as total')} from {{{parent.name}}} as a group by {column}, truth"
    return sql, {column: parent.own[column]}, {}


_STEPS = (_copy, _copy, _hashed, _joined, _joined, _united, _grouped)
