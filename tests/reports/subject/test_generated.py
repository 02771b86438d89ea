import os
import re
from collections import Counter
from random import Random

import pytest

from tests.reports.subject import generated_tenants
from tests.reports.subject.generated import PEOPLE, email, warehouse
from tests.reports.subject.warehouse import located

SEEDS = range(int(os.environ.get("ERASURE_SEEDS", "6")))


@pytest.mark.parametrize("seed", SEEDS)
def test_after_erasure_and_a_rebuild_the_person_is_nowhere_and_everyone_else_is_whole(seed):
    random = Random(seed)
    project, person = warehouse(random), random.choice(PEOPLE)
    project.model("abandoned", "select order_id, truth from {order_lines}")
    earlier = located(project.build())
    del project.nodes["abandoned"]
    project.catalog.pop("model.shop.abandoned", None)
    project.db.execute("update warehouse.raw.customers set email = 'new.' || email where id % 2 = 0")
    project.db.execute("delete from warehouse.raw.orders where id % 3 = 0")
    project.build()
    [(address,)] = project.db.execute(f"select email from warehouse.raw.customers where truth = {person}").fetchall()
    by, before = f"email={random.choice((address, email(person)))}", project.contents("truth")

    found = project.access(by, earlier=earlier)
    assert {row[-1] for rows in found.values() for row in rows} == {person}
    assert project.contents("truth") == before

    project.erase(by, earlier=earlier)
    others = {name: Counter({who: n for who, n in rows.items() if who != (person,)}) for name, rows in before.items()}
    assert project.contents("truth") == others
    assert {reason for _, reason, _ in project.left} <= {"mentions the person"}
    assert "planted-salt" not in project.script

    after = project.build().contents("truth")
    assert {name: set(rows) for name, rows in after.items()} == {name: set(rows) for name, rows in others.items()}


@pytest.mark.parametrize("seed", SEEDS)
def test_among_tenants_and_unions_nobody_else_is_touched_and_what_is_ambiguous_is_named(seed):
    random = Random(seed)
    (project, ambiguous), person = generated_tenants.warehouse(random), random.choice(PEOPLE)
    before = project.build().contents("truth")
    ambiguous |= {name for name in before if name.startswith("bits")}

    found = project.access(f"email={email(person)}")
    assert {row[-1] for rows in found.values() for row in rows} == {person}

    project.erase(f"email={email(person)}")
    after = project.contents("truth")
    assert {who for name in before for (who,) in before[name] - after[name]} == {person}
    remains_in = {name for name, rows in after.items() if (person,) in rows}
    assert remains_in <= ambiguous
    assert remains_in <= {name for name, reason, _ in project.left if reason.startswith("may be the person's")}
    assert all(re.search(rf"\b{name}\b", project.comments) for name in remains_in)
