"""Reuses a few short names for arguments, since each distinct name stays in RAM."""

import ast

from beliefwire.runtimes.linker.effects import is_inert
from beliefwire.runtimes.linker.module import Module
from beliefwire.runtimes.linker.program import Program


def shorten_arguments(program: Program, rewritten: list[Module]) -> None:
    """Those with a default keep theirs, for a caller that is not here, such as the REPL."""
    keywords = {each.arg for module in program.modules.values() for each in module.every(ast.keyword)}
    kept = keywords | {"self"}  # which MicroPython has in ROM
    spread_into: set[str | None] = set()
    for module in program.modules.values():
        for each in module.every(ast.keyword):
            if each.arg is None and not _is_passed_on(module, each.value):
                spread_into |= _callees(program, module, module.scopes.parent[each])
    if None in spread_into:
        return
    for module in rewritten:
        for function in module.every(ast.FunctionDef):
            if function.name not in spread_into and _is_outermost(module, function):
                required = function.args.args[: len(function.args.args) - len(function.args.defaults)]
                names = [each.arg for each in required if each.arg not in kept]
                for name, short in zip(names, program.fresh_names("_"), strict=False):
                    mentions = module.scopes.owned[function][name]
                    # `import a.b` cannot be respelled.
                    if not any(isinstance(each.node, ast.alias) for each in mentions):
                        for mention in mentions:
                            mention.respell(short)


def _is_outermost(module: Module, function: ast.FunctionDef) -> bool:
    around = module.scopes.parent[function]
    return (module.scopes.parent[around] if isinstance(around, ast.ClassDef) else around) is module.tree


def _is_passed_on(module: Module, value: ast.expr) -> bool:
    """Whether it is a function's own `**keywords`, untouched, so that some other call spells them out."""
    for function in module.every(ast.FunctionDef):
        if function.args.kwarg:
            mentions = module.scopes.owned[function][function.args.kwarg.arg][1:]
            around = [module.scopes.parent[each.node] for each in mentions]
            if any(each.node is value for each in mentions):
                return all(isinstance(each, ast.keyword) and each.arg is None for each in around)
    return False


def _callees(program: Program, module: Module, call: ast.AST) -> set[str | None]:
    """The names of the functions that a call's keywords may reach. None stands for any."""
    callee = getattr(call, "func", call)
    symbol = program.resolve(module, callee)
    if symbol and symbol.module not in program.modules:
        return set()
    match program.definition(symbol), callee:
        case ast.FunctionDef(name), _:
            names = {name}
        case (ast.ClassDef(decorator_list=[]), _) | (None, ast.Attribute(attr="__init__")):
            names = {"__init__", "__new__"}
        case None, ast.Attribute(attr=name) if _is_only_a_function(program, name):
            names = {name}
        case _:
            return {None}
    hands_them_on = any(
        (function.args.kwarg or not all(map(is_inert, function.decorator_list)))
        for each in program.modules.values()
        for function in each.every(ast.FunctionDef)
        if function.name in names
    )
    return {None} if hands_them_on else {*names}


def _is_only_a_function(program: Program, attribute: str) -> bool:
    """Whether nothing but `def` gives any object of the program an attribute of this name."""
    for module in program.modules.values():
        scopes = [module.tree, *module.every(ast.ClassDef)]
        mentions = [each for scope in scopes for each in module.scopes.owned[scope].get(attribute, ())]
        if (
            any(each.binds and not isinstance(each.node, ast.FunctionDef) for each in mentions)
            or (attribute in module.imports and module.imports[attribute].module in program.modules)
            or any(
                each.attr == attribute and isinstance(each.ctx, ast.Store)
                for each in module.every(ast.Attribute)
            )
            or any(module.calls("setattr"))
            or any(each.name == "__getattr__" for each in module.every(ast.FunctionDef))
        ):
            return False
    return True
