"""Shapes that would take for ever, or overflow the stack, if routes were enumerated or chains recursed along."""

import os
import subprocess
import sys

from ropagate.lineage.trace import trace_project
from tests.lineage.cases import with_sources
from tests.lineage.chains import Chain
from tests.projects import DbtProject


def last_columns(project):
    relations = list(trace_project(project.project()).relations.values())
    assert not any(relation.blind_spots for relation in relations)
    return relations[-1].columns


def test_forty_layers_of_diamonds_in_one_query():
    layers = ["l0 as (select email x, {'f': email} s from {users})"]
    for n in range(1, 41):
        halves = f"select upper(x) x, s from l{n - 1} union all select count(x) over (partition by s), s from l{n - 1}"
        layers.append(f"l{n} as (select x, {{'f': s, 'g': s}} s from ({halves}))")
    columns = last_columns(with_sources().model("m", f"with {', '.join(layers)} select * from l40"))
    assert all(0 < len(column.inputs) < 600 for column in columns)


def test_forty_layers_of_diamonds_across_models():
    project = with_sources().model("l0", "select email x from {users}")
    for n in range(1, 41):
        project.model(f"a{n}", f"select upper(x) x from {{l{n - 1}}}").model(f"b{n}", f"select x from {{l{n - 1}}}")
        project.model(f"l{n}", f"select {{'a': a.x, 'b': b.x}} x from {{a{n}}} a, {{b{n}}} b")
    assert len(last_columns(project)[0].inputs) == 2


def test_two_thousand_columns():
    names = [f"c{n}" for n in range(2000)]
    trimmed = ", ".join(f"trim({name}) {name}" for name in names)
    sql = f"select distinct * exclude (c0) from (select {trimmed} from {{wide}})"
    columns = last_columns(DbtProject().source("wide", dict.fromkeys(names)).model("m", sql))
    assert [column.inputs[0].column for column in columns] == names[1:]


def test_a_union_of_five_thousand_branches():
    sql = " union ".join(f"select left(email, {n}) x from {{users}}" for n in range(5000))
    [column] = last_columns(with_sources().model("m", sql))
    assert sum(step > 0 for step in column.inputs[0].logic) == 5000


def test_a_chain_of_three_thousand_terms():
    names = [f"c{n}" for n in range(3000)]
    sql = f"select {' || '.join(names)} x from {{wide}} where {' or '.join(names)}"
    [column] = last_columns(DbtProject().source("wide", dict.fromkeys(names)).model("m", sql))
    assert len(column.inputs) == 3000


def test_two_hundred_levels_of_nesting():
    calls = "replace(" * 200 + "email" + ", 'a', 'b')" * 200
    sql = "select * from (" * 90 + f"select {calls} x from {{users}}" + ")" * 90
    assert last_columns(with_sources().model("m", sql))[0].inputs[0].column == "email"


def test_a_chain_of_two_thousand_models_that_do_not_declare_each_other():
    project = with_sources().model("m2000", "select email from {users}")
    for n in range(2000):
        project.model(f"m{n:04}", f"select * from analytics.m{n + 1:04}")
    relations = trace_project(project.project()).relations
    assert relations["model.shop.m0000"].columns[0].inputs[0].start == ("model.shop.m0001", "email")


def test_the_output_is_the_same_under_every_hash_seed(tmp_path):
    project = (
        Chain(1, length=25).into(DbtProject()).source("left_source", dict.fromkeys("abcd", "email"), catalog=False)
    )
    project.write(tmp_path)
    script = (
        "import sys, pathlib; from ropagate.artifacts.load import load_artifacts;"
        "from ropagate.lineage.trace import trace_project; from ropagate.cli.main import main;"
        "files = {path.name: path.read_bytes() for path in pathlib.Path(sys.argv[1]).glob('*.json')};"
        "print(trace_project(load_artifacts(files).project)); main(['trace', sys.argv[1], '--format', 'json'])"
    )
    outputs = [
        subprocess.run(
            [sys.executable, "-c", script, tmp_path],
            env=os.environ | {"PYTHONHASHSEED": seed, "XDG_CACHE_HOME": str(tmp_path / seed)},
            capture_output=True,
            check=True,
        ).stdout
        for seed in ("1", "2")
    ]
    assert outputs[0] == outputs[1]
    assert b'"derived"' in outputs[0]
