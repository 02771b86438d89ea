"""DuckDB is the oracle: change one source column, and whatever moves must have been reported."""

import os
import random
import re
from collections import Counter

import duckdb
import pytest

from ropagate.lineage.trace import trace_project
from tests.lineage.chains import SOURCES, Chain
from tests.projects import DbtProject

SEEDS = range(int(os.environ.get("ROPAGATE_CHAINS", "25")))
VALUES = ["v0", "v1", "v2", "v3", None]


@pytest.fixture(scope="module")
def database():
    with duckdb.connect(config={"threads": 1}) as connection:
        yield connection


def run(database, chain, data):
    """Each model's columns, as bags of values."""
    for table, columns in data.items():
        lists = ", ".join(
            f"unnest({[*values]}::varchar[]) as {name}".replace("None", "null") for name, values in columns.items()
        )
        database.execute(f"create or replace table {table} as select {lists}")
    results = {}
    for model, sql in chain.models.items():
        database.execute(f"create or replace table {model} as " + re.sub(r"\{(\w+)\}", r"\1", sql))
        rows = database.execute(f"from {model}").fetchall()
        results[model] = {
            name: Counter(row[place] for row in rows) for place, (name, *_) in enumerate(database.description)
        }
    return results


def reached(lineage, source, column):
    """The columns that a source column flows into, and the nodes whose rows it picks."""
    columns, shaped = {(f"source.shop.raw.{source}", column)}, set()

    def is_hit(inputs):
        return any(listed_as(lineage, route.node, route.column) in columns for route in inputs)

    for node, relation in lineage.relations.items():
        columns.update([(node, each.name) for each in relation.columns if is_hit(each.inputs)])
        if shaped.intersection(relation.reads) or any(is_hit(condition.inputs) for condition in relation.conditions):
            shaped.add(node)
    return columns, shaped


def listed_as(lineage, node, name):
    return node, name if any(column.name == name for column in lineage.relations[node].columns) else "*"


@pytest.mark.parametrize("seed", SEEDS)
def test_every_output_that_moves_was_reported(database, seed):
    chain, chance = Chain(seed), random.Random(seed)
    lineages = [trace_project(chain.into(DbtProject(), catalog=catalog).project()) for catalog in (True, False)]
    data = {table: {name: chance.choices(VALUES, k=5) for name in names} for table, names in SOURCES.items()}
    before = run(database, chain, data)
    for model, columns in before.items():
        relation = lineages[0].relations[f"model.shop.{model}"]
        assert [column.name for column in relation.columns] == list(columns)
        assert not relation.blind_spots
    for source, column in [(table, name) for table, names in SOURCES.items() for name in names]:
        changed = [chance.choice([value, "v2", "v9-changed", "a-changed"]) for value in data[source][column]]
        after = run(database, chain, data | {source: data[source] | {column: changed}})
        for lineage in lineages:
            columns, shaped = reached(lineage, source, column)
            for model, outputs in after.items():
                node = f"model.shop.{model}"
                for name, values in outputs.items():
                    # Picking rows explains other values showing up, but never the changed ones themselves.
                    holds_it = any("changed" in (value or "").lower() for value in values)
                    if holds_it or (values != before[model][name] and node not in shaped):
                        assert listed_as(lineage, node, name) in columns, (source, column, chain.models[model])
