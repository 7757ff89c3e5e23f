"""Finds the modules that must stay as they are written, because a rewrite might change their meaning.

So must any module that loads one of them. What is rewritten then imports only its own kind, in no circle;
loading it does nothing but bind its names, and these never change. So it may be loaded in any order.
"""

import ast
import builtins
from collections.abc import Collection, Iterator
from graphlib import CycleError, TopologicalSorter

from beliefwire.runtimes.linker.effects import Effects
from beliefwire.runtimes.linker.module import Module, Symbol, packages_of
from beliefwire.runtimes.linker.program import Program

_SEES_ITS_NAMES = {"globals", "locals", "vars", "dir", "__name__", "__file__", "__path__"}
_BINDS_FOR_CERTAIN = (ast.FunctionDef, ast.ClassDef, ast.Assign, ast.AnnAssign, ast.AugAssign)
_BUILTINS = set(dir(builtins))


def reasons_to_leave(program: Program, callers: Collection[str] = ()) -> dict[str, str]:
    """Why, by module."""
    reasons = dict.fromkeys(callers, "is a caller")
    effects, shared = Effects(program), _shared_names(program)
    for name, module in program.modules.items():
        found = (*_odd_names(program, module, shared), *_odd_statements(module), effects.of_loading(module))
        if found[0]:
            reasons.setdefault(name, found[0])
    loads = {name: _loads(program, module) for name, module in program.modules.items()}
    while circle := _circle({name: row for name, row in loads.items() if name not in reasons}):
        reasons |= dict.fromkeys(circle, "is imported in a circle")
    while more := {
        name: f"loads {other}"
        for name, row in loads.items()
        for other in (*row, *packages_of(name))
        if name not in reasons and other in reasons
    }:
        reasons |= more
    return reasons


def _shared_names(program: Program) -> set[str | None]:
    """Any by which a module might reach a global of another."""
    found: set[str | None] = set()
    for module in program.modules.values():
        found |= {symbol.name for _, symbol in (*module.imports.items(), *module.imports_in_tree())}
        found |= {
            each.attr for each in module.every(ast.Attribute) if getattr(each.value, "id", "") != "self"
        }
        found |= {each.value for each in module.every(ast.Constant) if isinstance(each.value, str)}
    return found


def _odd_names(program: Program, module: Module, shared: set[str | None]) -> Iterator[str]:
    for name in sorted(module.globals.keys() & (_SEES_ITS_NAMES | {"const", "TYPE_CHECKING"})):
        if not (name == "const" and program.definition(Symbol(module.name, name))):
            yield f"uses {name}"
    for name in sorted(module.dropped & module.globals.keys()):
        for each in module.globals[name]:
            if not _is_decorator(module, module.scopes.parent[each.node]):
                yield f"uses {name} at run time"
    for name, times in module.bindings.items():
        symbol = program.follow(Symbol(module.name, name))
        if name in _BUILTINS or name in ("__getattr__", "__path__"):
            yield f"has its own {name}"
        elif times > 1 and (name in module.imports or name in module.constants):
            yield f"binds {name} twice"
        elif name in module.constants and program.constant(symbol) is None:
            yield f"has a constant, {name}, that is no integer"
        elif (inner := f"{module.name}.{name}") in program.modules and symbol != Symbol(inner, None):
            yield f"has both a global and a module called {name}"
        elif symbol.name and (home := program.modules.get(symbol.module)) and not home.bindings[symbol.name]:
            yield f"imports {name}, which is not there"
    for name in module.defines:
        if not _is_settled(module, name) and (name in shared or not name.startswith("_")):
            yield f"may rebind {name}, or leave it unbound"
    for scope, variables in module.scopes.owned.items():
        for name in sorted(variables.keys() & module.bindings.keys()):
            if isinstance(scope, ast.ClassDef) and not all(each.binds for each in variables[name]):
                yield f"reads {name} in a class that also binds it"


def _is_decorator(module: Module, node: ast.AST) -> bool:
    return node in getattr(module.scopes.parent.get(node), "decorator_list", ())


def _is_settled(module: Module, name: str) -> bool:
    """Whether loading binds it for certain, and nothing does later."""
    statements = []
    for each in module.globals[name]:
        if each.binds:
            if each.inside is not module.tree:
                return False
            node = each.node
            while isinstance(node, ast.Name | ast.Tuple | ast.List | ast.Starred):
                node = module.scopes.parent[node]
            statements.append(node)
    return any(
        isinstance(each, _BINDS_FOR_CERTAIN)
        and getattr(each, "value", True)
        and module.scopes.parent[each] is module.tree
        for each in statements
    )


def _odd_statements(module: Module) -> Iterator[str]:
    for name, mentions in module.globals.items():
        for each in mentions:
            if isinstance(each.node, ast.alias):
                yield f"imports {name} twice, by a dotted name or only sometimes"
            elif isinstance(each.node, ast.ExceptHandler) or isinstance(
                getattr(each.node, "ctx", 0), ast.Del
            ):
                yield f"deletes {name}"
            elif isinstance(each.node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef) and (
                module.bindings[name] > 1 or module.scopes.parent[each.node] is not module.tree
            ):
                yield f"defines {name} twice or only sometimes"
    if module.every(ast.Assert):
        yield "asserts"  # so that a failure's line number is worth keeping


def _loads(program: Program, module: Module) -> set[str]:
    found = set()
    for symbol in module.imports.values():
        inner = f"{symbol.module}.{symbol.name}"
        source = inner if program.follow(symbol) == Symbol(inner, None) else symbol.module
        found |= {source, *(set(packages_of(source)) - {module.name, *packages_of(module.name)})}
    return found & program.modules.keys()


def _circle(loads: dict[str, set[str]]) -> list[str]:
    try:
        TopologicalSorter({name: sorted(row) for name, row in loads.items()}).prepare()
    except CycleError as error:
        return list(error.args[1])
    return []
