"""Finds whether it matters when a module is loaded: whether that may touch any state but its own."""

import ast
from collections.abc import Iterator

from beliefwire.runtimes.linker.module import Module, Symbol, is_self
from beliefwire.runtimes.linker.program import Program
from beliefwire.runtimes.linker.scopes import header

_STATELESS_MODULES = {"array", "binascii", "collections", "math", "micropython", "struct", "typing", "ulab"}
_STATEFUL_BUILTINS = {"print", "input", "open", "setattr", "delattr", "__import__"}
_INERT_DECORATORS = {"viper", "native", "staticmethod", "classmethod", "property", "setter"}
_CONTAINERS = (ast.List, ast.Dict, ast.Set, ast.ListComp, ast.DictComp, ast.SetComp)
_LITERALS = (ast.Constant, ast.Tuple, ast.BinOp, ast.UnaryOp, ast.operator, ast.unaryop, ast.Load)


class Effects:
    def __init__(self, program: Program) -> None:
        self._program = program

    def of_loading(self, module: Module) -> str | None:
        """One of them, if there may be any."""
        seen: set[Symbol] = set()
        for part in _run_by_loading(module.tree.body):
            nodes = list(ast.walk(part))
            if any(isinstance(node, ast.Raise) for node in nodes):
                return "may raise as it loads"
            is_decorator = part in getattr(module.scopes.parent[part], "decorator_list", ())
            runs = is_decorator or any(isinstance(node, ast.Call) for node in nodes)
            if effect := next(self._within(module, module, nodes, seen if runs else None), None):
                return f"{effect} as it loads"
        if any(each.name in ("__init_subclass__", "__set_name__") for each in module.every(ast.FunctionDef)):
            return "runs code when a class is made"
        return None

    def _within(
        self, loading: Module, module: Module, nodes: list[ast.AST], seen: set[Symbol] | None
    ) -> Iterator[str]:
        """With `seen`, any function or class that the nodes mention is taken to be called."""
        for node in nodes:
            if isinstance(node, ast.Import | ast.ImportFrom | ast.Global):
                yield "imports or rebinds a name"
            elif isinstance(node, ast.Attribute) and not isinstance(node.ctx, ast.Load):
                if not is_self(node.value):
                    yield f"sets {node.attr}"
            elif symbol := self._program.resolve(module, node):
                is_opened = isinstance(module.scopes.parent[node], ast.Attribute | ast.Subscript)
                yield from self._of_using(loading, symbol, is_opened, seen)

    def _of_using(
        self, loading: Module, symbol: Symbol, is_opened: bool, seen: set[Symbol] | None
    ) -> Iterator[str]:
        home, definition = self._program.modules.get(symbol.module), self._program.definition(symbol)
        uses = f"uses {symbol.name or symbol.module}"
        if symbol.module == "builtins":
            if symbol.name in _STATEFUL_BUILTINS:
                yield uses
        elif home is None:
            if symbol.module not in _STATELESS_MODULES and (is_opened or seen is not None):
                yield uses
        elif symbol.name is None:
            if not is_opened:
                yield uses
        elif definition and is_opened:
            yield uses
        elif home is not loading and not definition:
            if self._program.constant(symbol) is None and not self._never_changes(home, symbol.name):
                yield uses
        elif seen is not None and symbol not in seen:
            seen.add(symbol)
            if definition and _has_state(definition):
                yield uses
            for statement in [definition] if definition else _statements_with(home, symbol.name):
                yield from self._within(loading, home, list(ast.walk(statement)), seen)

    def _never_changes(self, home: Module, name: str) -> bool:
        """A literal, or a flat table that is only ever looked up."""
        mentions = home.globals.get(name, [])
        assigned = [home.scopes.parent[each.node] for each in mentions if each.binds]
        if len(assigned) != 1 or not isinstance(assigned[0], ast.Assign | ast.AnnAssign):
            return False
        nodes = list(ast.walk(assigned[0].value or assigned[0]))
        symbols = [self._program.resolve(home, node) for node in nodes]
        if all(
            isinstance(node, _LITERALS) or (symbol and self._program.constant(symbol) is not None)
            for node, symbol in zip(nodes, symbols, strict=True)
        ):
            return True
        outermost = nodes[0].args if isinstance(nodes[0], ast.Call) else []
        if any(isinstance(node, _CONTAINERS) and node not in outermost for node in nodes[1:]):
            return False
        return all(
            "." not in spelling and _is_looked_up(user, each.node)
            for user in self._program.modules.values()
            for spelling, symbol in self._program.uses[user.name].items()
            if symbol == Symbol(home.name, name)
            for each in user.globals.get(spelling.partition(".")[0], ())
            if not each.binds
        ) and not any(
            symbol == Symbol(home.name, name)
            for user in self._program.modules.values()
            for _, symbol in user.imports_in_tree()
        )


def _is_looked_up(module: Module, node: ast.AST) -> bool:
    item = module.scopes.parent[node]
    return (
        isinstance(item, ast.Subscript)
        and isinstance(item.ctx, ast.Load)
        and getattr(module.scopes.parent[item], "attr", None) is None
        and not isinstance(getattr(module.scopes.parent[item], "ctx", None), ast.Store | ast.Del)
    )


def _run_by_loading(block: list[ast.stmt]) -> Iterator[ast.AST]:
    for statement in block:
        if isinstance(statement, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            inert = [each for each in statement.decorator_list if is_inert(each)]
            yield from (each for each in header(statement) if each not in inert)
            if isinstance(statement, ast.ClassDef):
                yield from _run_by_loading(statement.body)
        else:
            yield statement


def is_inert(decorator: ast.expr) -> bool:
    return getattr(decorator, "attr", getattr(decorator, "id", None)) in _INERT_DECORATORS


def _has_state(definition: ast.FunctionDef | ast.ClassDef) -> bool:
    """In a default argument, a decorator's closure or a class's own attribute."""
    return any(
        not all(isinstance(node, _LITERALS) for node in ast.walk(part))
        for part in _run_by_loading([definition])
        if part not in getattr(definition, "bases", ())
        and not isinstance(part, ast.Pass)
        and not isinstance(getattr(part, "value", None) if isinstance(part, ast.Expr) else None, ast.Constant)
    )


def _statements_with(module: Module, name: str) -> Iterator[ast.AST]:
    """Those that may have given the module's datum its value."""
    for each in module.globals.get(name, ()):
        node = each.node
        while module.scopes.parent[node] is not module.tree:
            node = module.scopes.parent[node]
        if not isinstance(node, ast.FunctionDef | ast.ClassDef):
            yield node
