import pytest

from ropagate.lineage.sql.parse import parsing
from tests.lineage.cases import DOCUMENTED, bare, column_of, origins, read_cases, shaping, traced

each_case = pytest.mark.parametrize("case", read_cases(), ids=str)


@each_case
def test_with_a_catalog_the_lineage_is_exact(case):
    lineage, node = traced(case.adapter, True), f"model.shop.{case.model}"
    columns = [(column.name.lower(), origins(lineage, column.inputs)) for column in lineage.relations[node].columns]
    assert columns == list(case.columns.items()), lineage.relations[node].blind_spots
    assert shaping(lineage, node) == case.rows


@each_case
def test_without_a_catalog_no_documented_column_is_lost(case):
    lineage, node = traced(case.adapter, False), f"model.shop.{case.model}"
    for name, expected in case.columns.items():
        if documented := set(map(bare, expected)) & DOCUMENTED:
            assert documented <= set(map(bare, origins(lineage, column_of(lineage.relations[node], name).inputs))), name
    assert case.rows & DOCUMENTED <= shaping(lineage, node)


@pytest.mark.parametrize("adapter", sorted({case.adapter for case in read_cases()}))
def test_repairs_lose_nothing_in_sql_that_needs_none(adapter, monkeypatch):
    """One clause that the parser refuses puts all of a model's SQL through them."""

    def sources(lineage):
        return {
            node: [set(map(bare, origins(lineage, column.inputs))) for column in relation.columns]
            for node, relation in lineage.relations.items()
        }

    plain = sources(traced(adapter, True))
    monkeypatch.setattr(parsing, "_needs_rewriting", lambda *arguments: True)
    assert sources(traced.__wrapped__(adapter, True)) == plain
