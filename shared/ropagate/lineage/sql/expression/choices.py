"""CASE, IF and the like: conditions, and the results that they choose between."""

from collections.abc import Sequence

from sqlglot import exp

from ropagate.lineage.sql.expression.operands import Call
from ropagate.lineage.sql.expression.structs import blend
from ropagate.lineage.sql.labels import NULL_LABEL, Masks, branches_left, branches_matching, chosen_label, narrowed
from ropagate.lineage.sql.query.parts import asked_for_presence
from ropagate.lineage.sql.scope import Scope
from ropagate.lineage.sql.values import Value, treated


def choose(call: Call) -> Value:
    node, scope = call.node, call.scope
    tests, picked = _taken_apart(call)
    results = [scope.value(part) for part in picked]
    conditions = [scope.value(test) for test in tests]
    if call.name == "decodecase" or (isinstance(node, exp.Case) and node.this):
        conditions[0] = treated(conditions[0], "among", [*conditions[1:], *results])
    else:
        # A further branch on other columns does nothing new to these.
        otherwise = [] if picked and type(picked[-1]) is exp.Null else results[len(tests) :]
        conditions = [treated(each, "when", [*results[at : at + 1], *otherwise]) for at, each in enumerate(conditions)]
    is_plain = isinstance(node, exp.Case | exp.If) or call.name in ("iff", "iif")
    reached = _reached(node, tests, scope)[: len(results)] if is_plain and scope.rows.unions else [{}] * len(results)
    value = blend(call.label, [narrowed(each, masks) for each, masks in zip(results, reached, strict=True)], conditions)
    value = asked_for_presence(value) if call.name == "nvl2" else value
    if len(results) <= len(tests) - bool(isinstance(node, exp.Case) and node.this):  # It has no ELSE.
        results, reached = [*results, Value(label=NULL_LABEL)], [*reached, {}]
    return value.with_routes(value.inputs, chosen_label(results, reached))


def _taken_apart(call: Call) -> tuple[list[exp.Expr], list[exp.Expr]]:
    node, arguments = call.node, call.arguments
    if isinstance(node, exp.Case):
        tests = [node.this, *[branch.this for branch in node.args["ifs"]]]
        picked = [*[branch.args["true"] for branch in node.args["ifs"]], node.args.get("default")]
        return list(filter(None, tests)), list(filter(None, picked))
    if call.name in ("multiif", "decodecase"):
        subject = int(call.name == "decodecase")
        tests = [*arguments[:subject], *arguments[subject:-1:2]]
        return tests, [argument for argument in arguments if not any(argument is other for other in tests)]
    return arguments[:1], arguments[1:]


def _reached(node: exp.Expr, tests: Sequence[exp.Expr], scope: Scope) -> list[Masks]:
    """For each result and the ELSE, the branches of labelled unions in which it can be the one."""
    subject = node.this if isinstance(node, exp.Case) else None
    return [
        *(
            branches_matching(subject, [test], True, scope) if subject else branches_left(test, scope)
            for test in tests[bool(subject) :]
        ),
        _passing_all(subject, tests[bool(subject) :], scope),
    ]


def _passing_all(subject: exp.Expr | None, tests: Sequence[exp.Expr], scope: Scope) -> Masks:
    masks: Masks = {}
    for test in tests:
        left = branches_matching(subject, [test], False, scope) if subject else branches_left(test, scope, False)
        masks |= {union: mask & masks.get(union, -1) for union, mask in left.items()}
    return masks
