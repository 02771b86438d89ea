"""Projects that would take for ever, or overflow the stack, if routes were enumerated or chains recursed along.

Each takes a size, and a prefix for its models' names. All end in a model with a column `x` of e-mail addresses.
"""

from tests.projects import DbtProject


def sources(columns=1):
    return DbtProject().source("people", {f"c{number}": "email" for number in range(columns)})


def diamonds(layers, prefix):
    project = sources().model(f"{prefix}0", "select c0 as x from {people}")
    for number in range(1, layers + 1):
        above, name = f"{prefix}{number - 1}", f"{prefix}{number}"
        project.model(f"{name}_left", f"select upper(x) as x from {{{above}}}")
        project.model(f"{name}_right", f"select x from {{{above}}}")
        project.model(name, f"select coalesce(l.x, r.x) as x from {{{name}_left}} l, {{{name}_right}} r")
    return project


def wide_table(columns, prefix):
    trimmed = ", ".join(f"trim(c{number}) as c{number}" for number in range(columns))
    project = sources(columns).model(f"{prefix}0", f"select distinct {trimmed} from {{people}}")
    return project.model(f"{prefix}1", f"select *, c0 as x from {{{prefix}0}}")


def union(branches, prefix):
    selects = (f"select c{number} as x from {{people}} where c{number} <> ''" for number in range(branches))
    return sources(branches).model(f"{prefix}0", " union all ".join(selects))


def concatenation(terms, prefix):
    chained = " || ".join(f"c{number}" for number in range(terms))
    return sources(terms).model(f"{prefix}0", f"select {chained} as x from {{people}}")


def chain(models, prefix):
    project = sources().model(f"{prefix}0", "select c0 as x from {people}")
    for number in range(1, models):
        project.model(f"{prefix}{number}", f"select left(x, {number}) as x from {{{prefix}{number - 1}}}")
    return project


def hub(tables, readers, *, more=""):
    """As an event table: a labelled union of many sources, with short chains of models below it."""
    columns = {"id": None, "email": "email", "full_name": "name", "phone": "phone", "ip": "ip_address"}
    project = DbtProject()
    for number in range(tables):
        project.source(f"events_{number}", columns)
    selects = (f"select '{number}' as kind, * {more} from {{events_{number}}}" for number in range(tables))
    project.model("hub", " union all ".join(selects))
    for number in range(readers):
        parent = f"m{number - 1}" if number % 3 else "hub"
        project.model(f"m{number}", f"select kind, {', '.join(columns)} from {{{parent}}} where id > {number}")
    return project


SHAPES = {
    "40 layers of diamonds": (diamonds, 40),
    "2,000 columns": (wide_table, 2000),
    "A union of 500 branches": (union, 500),
    "A concatenation of 3,000 terms": (concatenation, 3000),
    "A chain of 2,000 models": (chain, 2000),
}


def commands(shape, size, folder):
    """By name: the arguments of each command that the shape must get through, and the exit code to expect."""
    project = shape(size, "m")
    target = project.write(folder / "target")
    last = list(project.nodes)[-1]
    bare = sources(len(project.nodes["people"]["columns"])).write(folder / "bare")
    renamed = shape(size, "old").write(folder / "renamed")
    return {
        "trace": (["trace", target, "--format", "json"], 0),
        "explain": (["explain", f"{last}.x", target], 0),
        "check, all new": (["check", target, "--base", bare], 1),
        "check, all renamed": (["check", target, "--base", renamed], 0),
    }
