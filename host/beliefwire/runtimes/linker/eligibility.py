"""Finds the modules that must stay as they are written, because a rewrite might change their meaning.

So must any module that loads one of them. What is rewritten then imports only its own kind, in no circle;
loading it does nothing but bind its names, and these never change. So it may be loaded in any order.
"""

import ast
import builtins
from collections.abc import Collection, Iterator
from graphlib import CycleError, TopologicalSorter

from beliefwire.runtimes.linker.effects import effects_of_loading
from beliefwire.runtimes.linker.module import Module, Symbol, packages_of
from beliefwire.runtimes.linker.program import Program
from beliefwire.runtimes.linker.scopes import Mention

_SEES_ITS_NAMES = {"globals", "locals", "vars", "dir", "__name__", "__file__", "__path__"}
_BUILTINS = set(dir(builtins))


def reasons_to_leave(program: Program, callers: Collection[str] = ()) -> dict[str, str]:
    """Why, by module."""
    reasons = dict.fromkeys(callers, "is a caller")
    for name, module in program.modules.items():
        for reason in (*_oddities(program, module), *effects_of_loading(program, module)):
            reasons.setdefault(name, reason)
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


def _oddities(program: Program, module: Module) -> Iterator[str]:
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
        elif times > 1:
            yield f"binds {name} twice"
        elif name in module.constants and program.constant(symbol) is None:
            yield f"has a constant, {name}, that is no integer"
        elif (inner := f"{module.name}.{name}") in program.modules and symbol != Symbol(inner, None):
            yield f"has both a global and a module called {name}"
        elif symbol.name and (home := program.modules.get(symbol.module)) and not home.bindings[symbol.name]:
            yield f"imports {name}, which is not there"
    for name in module.defines:
        if not all(_is_certain(module, each) for each in module.globals[name] if each.binds):
            yield f"may leave {name} unbound"
    for scope, variables in module.scopes.owned.items():
        for name in sorted(variables.keys() & module.bindings.keys()):
            if isinstance(scope, ast.ClassDef) and not all(each.binds for each in variables[name]):
                yield f"reads {name} in a class that also binds it"
    if module.every(ast.Assert):
        yield "asserts"  # so that a failure's line number is worth keeping


def _is_decorator(module: Module, node: ast.AST) -> bool:
    return node in getattr(module.scopes.parent.get(node), "decorator_list", ())


def _is_certain(module: Module, binding: Mention) -> bool:
    """Whether it is a definition or an assignment at the module's top level."""
    node = binding.node
    while isinstance(node, ast.Name | ast.Tuple | ast.List | ast.Starred):
        node = module.scopes.parent[node]
    return node in module.tree.body and getattr(node, "value", node) is not None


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
