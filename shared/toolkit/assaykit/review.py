"""Static checks on a script that a language model wrote. They parse it, and run none of it."""

import ast
import builtins
import importlib.util
import symtable
from collections.abc import Iterator

USELESS = {"ctypes", "http", "multiprocessing", "requests", "socket", "subprocess", "urllib"}
MOST_PASTED_NUMBERS = 100
MOST_FAULTS = 8


def faults(source: str) -> list[str]:
    """Why the script cannot work, in words for its author."""
    try:
        tree = ast.parse(source)
        scopes = symtable.symtable(source, "job.py", "exec")
    except SyntaxError as error:
        return [f"line {error.lineno}: {error.msg}"]
    except (ValueError, RecursionError, MemoryError):
        return ["the code cannot be parsed"]
    if not any(isinstance(node, ast.Call) for node in ast.walk(tree)):
        return ["the code calls nothing, so it can have no result"]
    found = [*_imports(tree), *_pasted(tree), *_undefined(tree, scopes)]
    return list(dict.fromkeys(found))[:MOST_FAULTS]


def _imports(tree: ast.Module) -> Iterator[str]:
    for node in ast.walk(tree):
        if not isinstance(node, ast.Import | ast.ImportFrom):
            continue
        for name in [alias.name for alias in node.names] if isinstance(node, ast.Import) else [node.module or ""]:
            package = name.partition(".")[0]
            if package in USELESS:
                yield f"line {node.lineno}: `{package}` is of no use in the sandbox, with one thread and no network"
            elif not package or importlib.util.find_spec(package) is None:
                yield f"line {node.lineno}: `{package}` is not installed"


def _pasted(tree: ast.Module) -> Iterator[str]:
    numbers = [node for node in ast.walk(tree) if isinstance(node, ast.Constant) and isinstance(node.value, float)]
    if len(numbers) > MOST_PASTED_NUMBERS:
        yield "the code holds a table of numbers; compute them from the data"


def _undefined(tree: ast.Module, module: symtable.SymbolTable) -> Iterator[str]:
    if any(isinstance(node, ast.alias) and node.name == "*" for node in ast.walk(tree)):
        return
    shared = [symbol for scope in _scopes(module) for symbol in scope.get_symbols() if symbol.is_global()]
    bound = {symbol.get_name() for symbol in shared if symbol.is_assigned() or symbol.is_imported()}
    used = {symbol.get_name() for symbol in shared if symbol.is_referenced()}
    for name in sorted(used - bound - set(dir(builtins))):
        if not name.startswith("__"):
            yield f"the name `{name}` is never defined or imported"


def _scopes(scope: symtable.SymbolTable) -> Iterator[symtable.SymbolTable]:
    yield scope
    for child in scope.get_children():
        yield from _scopes(child)
