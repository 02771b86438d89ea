"""Jinja's own sandbox, made to compute with unknown values and to end soon whatever a template does."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sized
from contextvars import ContextVar
from functools import lru_cache, wraps
from typing import Any

from jinja2 import Template, nodes
from jinja2.runtime import Context, Macro
from jinja2.sandbox import SandboxedEnvironment
from jinja2.visitor import NodeTransformer

from ropagate.lineage.dbt.jinja.unknowns import HOLE, Hole, Run, Unknown, Unrenderable, has_unknown, words_in

RUN: ContextVar[Run] = ContextVar("run")
# Whether a loop over something unknown runs once, as suits a hook, or leaves a hole, as suits a query.
LOOPS_ONCE: ContextVar[bool] = ContextVar("loops_once", default=False)

_LONGEST = 1_000_000
_LARGEST_NUMBER = 10_000
# These hand on their text, so a hole stays the same hole.
_KEEPING = ("trim", "string", "as_text", "as_native", "as_number", "as_bool", "safe", "indent", "default", "d")
_PADDING = ("center", "ljust", "rjust", "zfill", "expandtabs", "indent", "format", "batch", "slice", "wordwrap")


class Sandbox(SandboxedEnvironment):
    intercepted_binops = frozenset(("+", "-", "*", "/", "//", "%", "**"))

    def __init__(self) -> None:
        super().__init__(extensions=["jinja2.ext.do", "jinja2.ext.loopcontrols"], optimized=False)
        self.filters |= dict.fromkeys(("as_text", "as_native", "as_number"), lambda value: value)
        self.filters["as_bool"] = lambda value: value in (True, "True", "true")
        self.filters = {name: _lifted(name, function) for name, function in self.filters.items()}
        self.tests = {name: _lifted(name, function) for name, function in self.tests.items()}
        self.filters |= {"_compared": _compared, "_looped": _looped, "_loop_hole": _loop_hole, "_sized": _sized}

    def getattr(self, obj: Any, attribute: str) -> Any:
        return RUN.get().derived(f".{attribute}", obj) if isinstance(obj, Unknown) else super().getattr(obj, attribute)

    def getitem(self, obj: Any, argument: Any) -> Any:
        if isinstance(argument, Unknown) and isinstance(obj, dict):
            return _looked_up(obj, argument, self.undefined())
        if isinstance(obj, Unknown) and isinstance(argument, str):
            return self.getattr(obj, argument)
        return (
            RUN.get().derived("[]", obj, argument) if has_unknown((obj, argument)) else super().getitem(obj, argument)
        )

    def call_binop(self, context: Context, operator: str, left: Any, right: Any) -> Any:
        if has_unknown((left, right)) and not (operator == "+" and isinstance(left, str) and isinstance(right, str)):
            return RUN.get().derived(operator, left, right)
        if operator in ("*", "**", "%"):
            _refuse_large(left, right)
            if operator == "**" and right > 64:
                raise Unrenderable
        return _sized(super().call_binop(context, operator, left, right))

    def call(self, context: Context, function: Any, /, *args: Any, **kwargs: Any) -> Any:
        run, owner, name = RUN.get(), getattr(function, "__self__", None), getattr(function, "__name__", "")
        run.step()
        own = {key: value for key, value in kwargs.items() if key not in ("_loop_vars", "_block_vars")}
        if isinstance(function, Unknown):
            return run.derived("()", function, *args, *own.items())
        if isinstance(owner, dict) and name == "get" and has_unknown(args[:1]):
            return _looked_up(owner, args[0], args[1] if args[1:] else None)
        if isinstance(owner, str) and name not in ("format", "replace") and has_unknown(args):
            return run.derived(name, owner, *args)
        if isinstance(owner, str) and name in ("startswith", "endswith") and _compared(owner) is not owner:
            return run.derived(name, owner, *args)
        if name in _PADDING and not isinstance(function, Macro):
            _refuse_large(owner, *args, *own.values())
        result = super().call(context, function, *args, **kwargs)
        _sized(owner)
        return _sized(result)


def _looked_up(table: Mapping[Any, Any], key: Unknown, default: object) -> object:
    return next((value for each, value in table.items() if key == each), default)


def _lifted(name: str, function: Any) -> Callable[..., Any]:
    @wraps(function)
    def lifted(*args: Any, **kwargs: Any) -> Any:
        own = args[1:] if hasattr(function, "jinja_pass_arg") else args
        if isinstance(own[0], Unknown) and name in _KEEPING:
            return own[0]
        if has_unknown(own) or (name in ("as_bool", "int") and _compared(own[0]) is not own[0]):
            return RUN.get().derived(name, *own)
        if name in _PADDING:
            _refuse_large(*own, *kwargs.values())
        return _sized(function(*args, **kwargs))

    return lifted


def _refuse_large(*values: object) -> None:
    """Padding and repeating take memory before their result can be measured."""
    for value in values:
        if (isinstance(value, int) and abs(value) > _LARGEST_NUMBER) or (
            isinstance(value, Sized) and len(value) > _LARGEST_NUMBER
        ):
            raise Unrenderable


def _sized(value: Any) -> Any:
    if isinstance(value, str | list | tuple) and len(value) > _LONGEST:
        raise Unrenderable
    return value


def _compared(value: Any) -> Any:
    """Text with a hole in it is unknown too, unless it is only a table's name."""
    if type(value) is not str or not HOLE.search(value):
        return value
    run = RUN.get()
    holes = run.holes_in(value)
    if not any(hole.depends for hole in holes):
        return value
    return Unknown(run, holes[0]) if HOLE.fullmatch(value.strip()) else run.derived("text", value.strip())


def _looped(items: Iterable[Any]) -> Iterator[Any]:
    run = RUN.get()
    if isinstance(items, Unknown):
        items = [run.derived("item", items)] if LOOPS_ONCE.get() else []
    for item in items:
        run.step()
        yield item


def _loop_hole(items: object, body: str, changes_state: bool) -> str:
    if not isinstance(items, Unknown) or LOOPS_ONCE.get():
        return ""
    if changes_state:
        raise Unrenderable
    hole = items.hole
    return RUN.get().hole(Hole(f"for {hole.key} {body}", hole.depends, hole.names | {*words_in(body)}, is_code=True))


class _Guards(NodeTransformer):
    """Puts the filters above where Jinja has no hook."""

    def __init__(self) -> None:
        self._loops = 0

    def visit_Compare(self, node: nodes.Compare) -> nodes.Node:
        self.generic_visit(node)
        node.expr = _filtered(node.expr, "_compared")
        for operand in node.ops:
            operand.expr = _filtered(operand.expr, "_compared")
        return node

    def visit_Concat(self, node: nodes.Concat) -> nodes.Node:
        self.generic_visit(node)
        return _filtered(node, "_sized")

    def visit_For(self, node: nodes.For) -> list[nodes.Node]:
        body = " ".join(text for part in node.body for text in _texts(part))
        own = {each.name for each in node.find_all(nodes.Name) if each.ctx == "store"}
        changes_state = bool(node.find(nodes.ExprStmt)) or any(
            each.name not in own for each in node.find_all(nodes.NSRef)
        )
        self.generic_visit(node)
        self._loops += 1
        name = f"_items_{self._loops}"
        kept = nodes.Assign(nodes.Name(name, "store"), node.iter, lineno=1)
        hole = _filtered(nodes.Name(name, "load"), "_loop_hole", nodes.Const(body), nodes.Const(changes_state))
        node.iter = _filtered(nodes.Name(name, "load"), "_looped")
        return [kept, nodes.Output([hole], lineno=1), node]


def _texts(node: nodes.Node) -> Iterator[str]:
    for part in (node, *node.find_all((nodes.TemplateData, nodes.Const))):
        if isinstance(part, nodes.TemplateData):
            yield part.data
        elif isinstance(part, nodes.Const):
            yield str(part.value)


def _filtered(value: nodes.Expr, name: str, *arguments: nodes.Expr) -> nodes.Expr:
    return nodes.Filter(value, name, list(arguments), [], None, None, lineno=1)


_SANDBOX = Sandbox()
GLOBALS: Mapping[str, Any] = {
    name: _SANDBOX.globals[name] for name in ("range", "dict", "namespace", "cycler", "joiner")
}


@lru_cache(maxsize=1024)
def template_of(code: str) -> Template:
    return _SANDBOX.from_string(_Guards().visit(_SANDBOX.parse(code)))


def run_template(code: str, names: Any) -> tuple[str, Mapping[str, Any]]:
    """Its output, and the macros that it defines. `names` only needs `in` and `[]`."""
    template = template_of(code)
    context = template.new_context(names, shared=True)
    pieces, length = [], 0
    for piece in template.root_render_func(context):
        pieces.append(piece)
        length += len(piece)
        if length > _LONGEST:
            raise Unrenderable
    return "".join(pieces), context.vars
