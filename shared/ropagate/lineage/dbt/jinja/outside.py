"""Renders what is not a model's query: hooks, settings, and nodes that this target does not run."""

import ast
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

from ropagate.artifacts.model import Node
from ropagate.lineage.dbt.jinja.context import Library
from ropagate.lineage.dbt.jinja.renderings import Renderer
from ropagate.lineage.dbt.jinja.sandbox import LOOPS_ONCE
from ropagate.lineage.dbt.jinja.unknowns import HOLE, Depends, Hole, Run, Unrenderable, unescaped
from ropagate.lineage.dbt.stand_ins import SOME_CODE, SOME_VALUE, value_of


def hook_renderings(hook: str, node: Node, library: Library) -> list[str] | None:
    """All the SQL that the hook runs, in each way that it can be rendered. None if it cannot be followed."""
    token = LOOPS_ONCE.set(True)
    try:
        runs = Renderer(library, hook, node).all()
    except Unrenderable:
        return None
    finally:
        LOOPS_ONCE.reset(token)
    return list(dict.fromkeys(_plain(";".join([*run.statements, run.text]), run) for run in runs))


def _plain(text: str, run: Run) -> str:
    def written(found: Any) -> str:
        (hole,) = run.holes_in(found[0])
        if hole.default and hole.depends in (Depends.NOTHING, Depends.ADAPTER):
            return hole.default
        return SOME_CODE if hole.is_code else value_of(_spelled(hole, run))

    return HOLE.sub(written, text)


def _spelled(hole: Hole, run: Run) -> str:
    """The settings that it is made from. What the warehouse answered is known by no name."""
    if hole.depends & Depends.WAREHOUSE:
        return "the warehouse"
    parts = run.holes_in(unescaped(hole.key))
    return " ".join(_spelled(part, run) for part in parts) or hole.key.removesuffix(", None)")


def configs_of(node: Node, library: Library) -> list[Mapping[str, Any]]:
    """What the model's own `config()` says, in each way that it can be rendered."""
    with suppress(Unrenderable):
        return [
            {key: _plain_value(value, run) for key, value in run.config.items()}
            for run in Renderer(library, node.raw_code, node).all()
        ]
    return []


def values_of(written: Any, node: Node, library: Library) -> Iterator[Any]:
    """What a setting of dbt_project.yml can come out as. Each part of a list or mapping varies in turn."""
    if isinstance(written, dict):
        yield from ({key: each} for key, value in written.items() for each in values_of(value, node, library))
    elif isinstance(written, list):
        yield from (
            each if isinstance(each, list) else [each] for item in written for each in values_of(item, node, library)
        )
    elif isinstance(written, str) and "{" in written:
        for text in hook_renderings(written, node, library) or [SOME_VALUE]:
            try:
                yield ast.literal_eval(text.strip())
            except (ValueError, SyntaxError, MemoryError, RecursionError):
                yield text.strip()
    else:
        yield written


def _plain_value(value: Any, run: Run) -> Any:
    if isinstance(value, dict):
        return {str(key): _plain_value(each, run) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [_plain_value(each, run) for each in value]
    return (
        _plain(str(value), run)
        if isinstance(value, str)
        else value
        if isinstance(value, int | float | None)
        else SOME_VALUE
    )


def sql_of(node: Node, library: Library) -> str | None:
    """For a node that dbt did not compile. None unless every part of its text is known."""
    with suppress(Unrenderable):
        run = Renderer(library, node.raw_code, node).first()
        if not any(hole.is_code for hole in run.holes_in(run.text)):
            return HOLE.sub(lambda found: run.holes_in(found[0])[0].default or SOME_VALUE, run.text)
    return None
