"""Finds what a merged module can do without: functions and imports that nothing reaches any more."""

import ast
from collections import defaultdict

from beliefwire.runtimes.linker.effects import is_inert
from beliefwire.runtimes.linker.exports import Exports
from beliefwire.runtimes.linker.module import Module, Symbol
from beliefwire.runtimes.linker.program import Program
from beliefwire.runtimes.linker.units import Unit


class Reach:
    def __init__(self, program: Program, units: list[Unit], exports: Exports) -> None:
        # From a function, or from None for all else, to what it mentions and in which unit.
        mentions: dict[ast.AST | None, set[tuple[str, Symbol]]] = defaultdict(set)
        for unit in units:
            for module in unit.modules:
                if module is unit.head or unit.leaves_a_stub(module, exports.entries):
                    symbols = (program.follow(Symbol(module.name, name)) for name in exports.of(module))
                    mentions[None] |= {(module.name, each) for each in symbols}
                for spelling, symbol in program.uses[module.name].items():
                    for each in module.globals.get(spelling.partition(".")[0], ()):
                        if not each.binds:
                            mentions[_function_around(module, each.node)].add((unit.head.name, symbol))
        self.used: set[tuple[str, Symbol]] = set()
        """Each symbol, with the file that needs it."""
        self._functions: set[ast.AST | None] = {None}
        waiting = list(mentions[None])
        while waiting:
            self.used.add(use := waiting.pop())
            if (function := program.definition(use[1])) not in self._functions:
                self._functions.add(function)
                waiting += mentions[function]

    def is_needed(self, statement: ast.stmt) -> bool:
        return not _only_defines(statement) or statement in self._functions


def _function_around(module: Module, node: ast.AST) -> ast.AST | None:
    while module.scopes.parent[node] is not module.tree:
        node = module.scopes.parent[node]
    return node if _only_defines(node) else None


def _only_defines(node: ast.AST) -> bool:
    return (
        isinstance(node, ast.FunctionDef)
        and all(map(is_inert, node.decorator_list))
        and all(
            isinstance(each, ast.Constant | None) for each in (*node.args.defaults, *node.args.kw_defaults)
        )
    )
