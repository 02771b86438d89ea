import os
from collections import Counter
from random import Random

import pytest

from tests.reports.subject.generated import PEOPLE, email, warehouse
from tests.reports.subject.warehouse import located


@pytest.mark.parametrize("seed", range(int(os.environ.get("ERASURE_SEEDS", "6"))))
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
