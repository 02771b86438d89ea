"""The statements before a model's query: variables, temporary tables and temporary functions."""

from sqlglot import exp

from ropagate.lineage.model import BlindSpotKind
from ropagate.lineage.sql.expression.structs import unite
from ropagate.lineage.sql.parse.parsing import Parsed, Unreadable
from ropagate.lineage.sql.rows import Rows
from ropagate.lineage.sql.scope import Context, Cte, Scope
from ropagate.lineage.sql.values import NOTHING, pack


def run_script(parsed: Parsed, context: Context) -> Rows:
    scope = Scope(context)
    for statement in parsed.preamble:
        if not _run(statement, scope):
            raise Unreadable(BlindSpotKind.UNSUPPORTED, "Its SQL is not one query.")
    return context.query(parsed.tree, scope)


def _run(statement: exp.Expr, scope: Scope) -> bool:
    """Whether the statement is understood, and leaves nothing behind once the script ends."""
    if isinstance(statement, exp.Declare):
        items = statement.expressions
        return all(_assign(name, item.args.get("default"), scope) for item in items for name in _listed(item.this))
    if isinstance(statement, exp.Set):
        equations = [item.this for item in statement.expressions]
        return all(isinstance(each, exp.EQ) and _assign(each.this, each.expression, scope) for each in equations)
    if not isinstance(statement, exp.Create) or not statement.find(exp.TemporaryProperty):
        return False
    if statement.kind == "FUNCTION":
        return _define_function(statement, scope)
    if not isinstance(statement.this, exp.Table) or not isinstance(statement.expression, exp.Query):
        return False
    with scope.context.apart() as effects:
        rows = scope.context.query(statement.expression, scope.beside())
    scope.ctes = {**scope.ctes, scope.context.grammar.key(statement.this.this): Cte(rows, effects)}
    return True


def _listed(names: exp.Expr | list[exp.Expr]) -> list[exp.Expr]:
    return names if isinstance(names, list) else [names]


def _assign(target: exp.Expr, expression: exp.Expr | None, scope: Scope) -> bool:
    if not isinstance(target, exp.Identifier | exp.Column | exp.Parameter | exp.Var):
        return False
    variables, name = scope.context.variables, target.name.lower()
    value = scope.value(expression) if expression else NOTHING
    variables[name] = unite([variables[name], value]) if name in variables else value
    return True


def _define_function(statement: exp.Create, scope: Scope) -> bool:
    """A call computes from its arguments anyway. This adds what the body reads by itself."""
    function, body = statement.this, statement.expression
    if not isinstance(function, exp.UserDefinedFunction) or body is None:
        return False
    with scope.binding({parameter.name.lower(): NOTHING for parameter in function.expressions}):
        value = pack(scope.value(body))
    if value.inputs:
        scope.context.functions[function.this.name.lower().replace("_", "")] = value
    return True
