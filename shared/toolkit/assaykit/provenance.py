"""Whether a script's `result` can depend on the tables that it reads. It parses the script, and runs none of it.

A name is derived if anything derived flows into it, by assignment, through a call on it, or as the condition that it is
set under. The order of statements is ignored, so this errs towards passing a script.
"""

import ast
from collections.abc import Iterator

READER = "load"
RESULT = "result"
DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)


def faults(source: str) -> list[str]:
    """Why the result is no evidence, in words for the script's author. The script must parse."""
    tree = ast.parse(source)
    flows = list(_flows(tree, frozenset()))
    if not any(RESULT in targets for targets, _ in flows):
        return [f"the script must assign its answer to `{RESULT}`"]
    derived = {READER}
    while fresh := {name for targets, sources in flows if sources & derived for name in targets} - derived:
        derived |= fresh
    if RESULT not in derived:
        return [f"`{RESULT}` does not depend on any table; read one with `{READER}(name)` and compute from it"]
    return [
        f"line {value.lineno}: a number in `{RESULT}` is typed in; compute it from a table, or leave it out"
        for value in _fields(tree)
        if _is_typed_number(value, tree, derived)
    ]


def _names(node: ast.AST) -> frozenset[str]:
    return frozenset(part.id for part in ast.walk(node) if isinstance(part, ast.Name))


def _roots(target: ast.AST) -> frozenset[str]:
    """The variables that writing to `target`, or calling a method on it, changes."""
    match target:
        case ast.Name(id=name):
            return frozenset([name])
        case ast.Attribute(value=inner) | ast.Subscript(value=inner) | ast.Starred(value=inner) | ast.Call(func=inner):
            return _roots(inner)
        case ast.Tuple(elts=parts) | ast.List(elts=parts):
            return frozenset().union(*map(_roots, parts))
    return frozenset()


def _flows(node: ast.AST, under: frozenset[str]) -> Iterator[tuple[frozenset[str], frozenset[str]]]:
    """Pairs of the names that a step sets and the names that it uses."""
    match node:
        case ast.Assign(targets=targets):
            yield frozenset().union(*map(_roots, targets)), _names(node) | under
        case ast.AugAssign(target=target) | ast.AnnAssign(target=target) | ast.NamedExpr(target=target):
            yield _roots(target), _names(node) | under
        case ast.For(target=target, iter=source) | ast.comprehension(target=target, iter=source):
            under |= _names(source)
            yield _roots(target), under
        case ast.If(test=test) | ast.While(test=test) | ast.Match(subject=test):
            under |= _names(test)
        case ast.withitem(optional_vars=ast.expr() as target):
            yield _roots(target), _names(node) | under
        case ast.Expr(value=ast.Call() as call):
            yield _roots(call) | frozenset().union(*map(_roots, call.args)), _names(call) | under
        case _ if isinstance(node, DEFINITIONS):
            yield frozenset([node.name]), _names(node)
            # Whatever it is called with may be derived.
            yield frozenset(part.arg for part in ast.walk(node) if isinstance(part, ast.arg)), frozenset([READER])
    for child in ast.iter_child_nodes(node):
        yield from _flows(child, under)


def _fields(tree: ast.Module) -> Iterator[ast.expr]:
    """What unconditional assignments put into the result's fields: one at a time, or as a dict that is written out."""
    for statement in tree.body:
        match statement:
            case ast.Assign(targets=[ast.Subscript(value=ast.Name(id=name))], value=value) if name == RESULT:
                yield value
            case ast.Assign(targets=[ast.Name(id=name)], value=value) if name == RESULT:
                for node in ast.walk(value):
                    if isinstance(node, ast.Dict) and not _is_argument_of_method(node, value):
                        yield from node.values


def _is_argument_of_method(mapping: ast.Dict, expression: ast.expr) -> bool:
    """As in `.round({"price": 2})` or `.map({"yes": 1})`, where its numbers are no results."""
    return any(
        isinstance(call, ast.Call)
        and not ast.unparse(call.func).endswith(("DataFrame", "Series"))
        and mapping in [*call.args, *(keyword.value for keyword in call.keywords)]
        for call in ast.walk(expression)
    )


def _is_typed_number(value: ast.expr, tree: ast.Module, derived: set[str]) -> bool:
    names = _names(value)
    if names & derived:
        return False
    settings = [node.value for node in tree.body if isinstance(node, ast.Assign) and _roots(node.targets[0]) & names]
    constants = [part.value for node in [value, *settings] for part in ast.walk(node) if isinstance(part, ast.Constant)]
    # A list of whole numbers labels rows, as years or ranks do.
    is_labels = isinstance(value, ast.List) and len(value.elts) > 1 and float not in map(type, constants)
    return not is_labels and any(type(constant) in (int, float) for constant in constants)
