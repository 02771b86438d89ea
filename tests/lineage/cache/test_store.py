import random
import shutil
import zlib
from dataclasses import replace
from pathlib import Path

import pytest

from ropagate.lineage.cache import store as cache
from ropagate.lineage.dbt import nodes
from ropagate.lineage.trace import trace_project
from ropagate.lineage.version import ANALYSER_VERSION, version_of
from tests.caches import unpacked
from tests.lineage.cases import with_sources
from tests.lineage.chains import Chain
from tests.projects import DbtProject


class Store(dict):
    puts = 0

    def put(self, key, value):
        self[key] = value
        self.puts += 1


@pytest.fixture
def parsed(monkeypatch):
    """The SQL texts that reach the parser."""
    texts, parse = [], nodes.parse
    monkeypatch.setattr(nodes, "parse", lambda sql, *rest: texts.append(sql) or parse(sql, *rest))
    return texts


def shop(first="select email, tier from {users}"):
    project = with_sources().model("a", first).model("b", "select * from {a}")
    return (
        project.model("hard_coded", "select * from analytics.a").model("other", "select street from {sales}").project()
    )


@pytest.mark.parametrize("seed", range(12))
def test_warm_results_equal_cold_ones_through_any_series_of_edits(seed):
    chance, store, chain = random.Random(seed), Store(), Chain(seed)
    project = chain.into(DbtProject())
    edits = [
        lambda name: project.model(name, Chain(chance.random(), length=1).models["m0"]),
        lambda name: project.listed(name, chance.sample("abcdefg", 3)),
        lambda name: project.listed("left_source", chance.sample("abcdx", 4)),
        lambda name: project.catalog.clear(),
        lambda name: project.nodes[name]["config"].update(materialized="ephemeral"),
        lambda name: project.nodes[name]["depends_on"].update(nodes=[]),
        lambda name: project.nodes[name].update(raw_code="{{ all_strings_are_rendered_in() }}"),
    ]
    for _ in range(6):
        known = {"source.shop.raw.right_source": chance.sample("xy", chance.randint(0, 1))}
        cold = trace_project(project.project(), known)
        assert trace_project(project.project(), known, store) == cold
        assert trace_project(project.project(), known, store) == cold
        chance.choice(edits)(chance.choice(list(chain.models)))


def test_a_warm_run_parses_nothing_and_writes_nothing(parsed):
    store = Store()
    trace_project(shop(), cache=store)
    parsed.clear()
    trace_project(shop(), cache=store)
    assert (parsed, store.puts, len(store)) == ([], 1, 1)


@pytest.mark.parametrize(
    ("edited", "count"), [("select lower(email) email, tier from {users}", 1), ("select phone from {users}", 3)]
)
def test_readers_are_traced_again_only_if_the_columns_changed(parsed, edited, count):
    store = Store()
    trace_project(shop(), cache=store)
    parsed.clear()
    warm = trace_project(shop(edited), cache=store)
    assert len(parsed) == count
    assert warm == trace_project(shop(edited))


@pytest.mark.parametrize(
    "damage",
    [
        lambda blob: blob[: len(blob) // 2],
        lambda blob: blob[:40] + bytes([blob[40] ^ 1]) + blob[41:],
        lambda blob: b"",
        lambda blob: zlib.compress(b"something else"),
        lambda blob: blob[:-9] + bytes([blob[-9] ^ 1]) + blob[-8:],
    ],
)
def test_a_damaged_cache_is_ignored(damage):
    store = Store()
    cold = trace_project(shop(), cache=store)
    assert trace_project(shop(), cache=Store({key: damage(blob) for key, blob in store.items()})) == cold


def test_another_projects_cache_is_ignored(parsed):
    store, other = Store(), Store()
    trace_project(shop(), cache=store)
    trace_project(replace(shop(), name="other"), cache=other)
    parsed.clear()
    trace_project(shop(), cache=Store(zip(store, other.values(), strict=True)))
    assert len(set(parsed)) == 4


def test_fields_too_deep_to_read_back_are_not_cached():
    project = DbtProject().source("deep", {"a" + ".b" * 700: None}).model("copy", "select a from {deep}")
    project.catalog.clear()
    store = Store()
    for _ in ("cold", "warm"):
        [column] = trace_project(project.project(), cache=store).relations["model.shop.copy"].columns
        assert column.fields[0].name == "b"


@pytest.mark.parametrize("sql", ['select 1 x from "a\ud800"', 'select 1 as "a\ud800"'], ids=["table", "column"])
def test_a_name_that_is_not_valid_unicode_is_traced_and_not_cached(sql):
    project = DbtProject().model("m", "select 1 x").project()
    project = replace(project, nodes={uid: replace(node, compiled_code=sql) for uid, node in project.nodes.items()})
    store = Store()
    assert (trace_project(project, cache=store), store) == (trace_project(project), {})


def test_the_cache_holds_no_literal():
    store = Store()
    trace_project(shop("select md5(email || 'hunter2') x from {users} where tier = 'hunter2'"), cache=store)
    [text] = map(unpacked, store.values())
    assert b"md5(email" in text
    assert b"hunter2" not in text


def test_a_reader_of_a_dangling_column_is_parsed_once_and_follows_its_parent(parsed):
    def project(table):
        parent = with_sources().model("a", f"select 1 x from {{{table}}}", config={"materialized": "incremental"})
        return parent.model("b", "select gone from {a}").project()

    store = Store()
    trace_project(project("users"), cache=store)
    parsed.clear()
    warm = trace_project(project("sales"), cache=store)
    assert len(parsed) == 1
    assert warm == trace_project(project("sales"))
    assert warm.relations["model.shop.b"].blind_spots[0].reads == ("source.shop.raw.sales",)


def test_any_edit_to_the_analysers_code_gives_another_version(tmp_path):
    package = shutil.copytree(
        Path(nodes.__file__).parents[2], tmp_path / "copy", ignore=shutil.ignore_patterns("*.pyc")
    )
    versions = [version_of(package)]
    for name in (
        "lineage/sql/expression/functions.py",
        "lineage/cache/codec.py",
        "artifacts/validation/validate.py",
        "digest.py",
    ):
        (package / name).write_text((package / name).read_text() + "# edited\n")
        versions.append(version_of(package))
    assert versions[0] == ANALYSER_VERSION
    assert len(set(versions)) == len(versions)


def test_another_versions_cache_is_not_read(parsed, monkeypatch):
    store = Store()
    trace_project(shop(), cache=store)
    cold = list(parsed)
    monkeypatch.setattr(cache, "ANALYSER_VERSION", "later")
    trace_project(shop(), cache=store)
    assert parsed == cold * 2
