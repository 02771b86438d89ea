"""Random projects of loosely linked models, and random edits to them."""

import random

from tests.projects import DbtProject

SOURCES = ("orders", "tickets", "visits", "shoppers")
MARKS = (None, None, None, "email", "health", "consent")
CLAIMS = ({"gdpr_anonymised": "Rounded"}, {"pii": False}, {"gdpr_retention_days": 30}, "email", "name")
POLICY = """
activities:
  care: {select: ["tag:care+"], purpose: Care, legal_basis: contract, retention_days: 90, transfer: none}
  mail: {select: ["+exposure:mailer"], purpose: Mail, legal_basis: consent, retention_days: 30, transfer: none}
"""
_QUERIES = (
    "select * from ONE",
    "select a, b, shopper_id from ONE",
    "select lower(a) a, md5(b || 'hunter2') b, shopper_id from ONE",
    "select b a, a b, shopper_id from ONE where b = 'hunter2'",
    "select count(a) a, count(b) b, shopper_id from ONE group by shopper_id",
    "select count(a) a, b, 1 shopper_id from ONE group by b",
    "select l.a, r.b, l.shopper_id from ONE l left join TWO r on l.a = r.a",
    "select a, b, shopper_id from ONE union all select a, b, shopper_id from TWO",
    "select a, b, shopper_id from ONE where (",
)


class PullRequests:
    """`project` is edited in place by each call of `edit`."""

    def __init__(self, seed, models=12):
        self._chance = random.Random(seed)
        self.project = DbtProject().policy(POLICY)
        for name in SOURCES:
            self.project.source(name, {"a": self._pick(MARKS), "b": self._pick(MARKS), "shopper_id": None})
        self.project.source("twin", dict.fromkeys("ab"), identifier="orders", relation_name="warehouse.raw.orders")
        for number in range(models):
            self._write(f"m{number}")
        for _ in range(4):
            self.edit()

    def edit(self):
        names = list(self.project.nodes)
        model, anything = self._pick(names[len(SOURCES) + 1 :]), self._pick(names)
        node, column = self.project.nodes[model], self._pick("ab")
        hook = f"insert into elsewhere.copy select * from {self._relation(anything)}"
        edits = (
            lambda: self._write(model),
            lambda: self._write(model),
            lambda: self._write(f"m{len(names)}"),
            lambda: self._rename(names[-1]),
            lambda: self._describe(anything, column, self._pick(CLAIMS)),
            lambda: self._describe(self._pick(SOURCES), column, self._pick(MARKS)),
            lambda: self.project.nodes[anything].update(meta={"contains_pii": True}),
            lambda: self.project.listed(self._pick(SOURCES), ["a", "b", "shopper_id", "phone_number"]),
            lambda: self.project.exposure("mailer", model),
            lambda: node.update(tags=["care"]),
            lambda: node["config"].update(materialized=self._pick(("view", "table"))),
            lambda: node["config"].update(grants={"select": ["analysts"]}),
            lambda: node["config"].update({"post-hook": [{"sql": hook}]}),
            lambda: self._link(node, column, self._pick(SOURCES)),
        )
        self._pick(edits)()

    def _write(self, name):
        names = list(self.project.nodes)
        above = names[: names.index(name)] if name in names else names
        sql = self._pick(_QUERIES)
        for word in ("ONE", "TWO"):
            parent = self._pick(above)
            sql = sql.replace(word, self._relation(parent) if self._chance.random() < 0.15 else f"{{{parent}}}")
        self.project.model(name, sql)

    def _rename(self, name):
        node = self.project.nodes.pop(name)
        self.project.exposures.clear()
        self.project.model(f"{name}x", node["compiled_code"], depends_on=node["depends_on"])

    def _describe(self, name, column, meta):
        meta = {"gdpr_category": meta} if isinstance(meta, str) else meta or {}
        self.project.nodes[name]["columns"][column] = {"name": column, "meta": meta}

    def _link(self, node, column, source):
        node["depends_on"]["nodes"].append(self.project.nodes[source]["unique_id"])
        node["constraints"] = [{"type": "foreign_key", "columns": [column], "to": self._relation(source)}]

    def _relation(self, name):
        return self.project.nodes[name]["relation_name"]

    def _pick(self, options):
        return self._chance.choice(options)
