"""Parses one module, and takes out what linking replaces: imports, constants and checker-only code."""

import ast
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NamedTuple, TypeVar

from beliefwire.runtimes.linker.scopes import Scopes

# The compiler knows this module's names by their spelling, so compiled code has no need of it.
_COMPILER_NAMES = "bw_shared.compat"
_Node = TypeVar("_Node", bound=ast.AST)


class Symbol(NamedTuple):
    """A name in the module that defines it, or with no `name`, that module itself."""

    module: str
    name: str | None


class Module:
    """`tree` lacks what `imports` and `constants` describe."""

    def __init__(self, file: str, text: str) -> None:
        self.file, self.text = file, text
        self.name = file.removesuffix(".__init__")
        self.imports: dict[str, Symbol] = {}
        self.constants: dict[str, ast.expr] = {}
        self.bindings: Counter[str] = Counter()
        """How many places bind each global."""
        self.dropped: set[str] = set()
        """Names that mean nothing once the code is compiled."""
        self.tree = ast.Module([kept for each in self.parse().body for kept in self._take(each)], [])
        self.scopes = Scopes(self.tree)
        self.globals = self.scopes.owned[self.tree]
        self.global_nodes = {each.node for mentions in self.globals.values() for each in mentions}
        bound = [name for name, mentions in self.globals.items() for each in mentions if each.binds]
        self.bindings.update(bound)
        self.defines = list(dict.fromkeys(bound))
        self._by_kind: dict[type, list[ast.AST]] = defaultdict(list)
        for node in self.scopes.nodes:
            self._by_kind[type(node)].append(node)

    def parse(self) -> ast.Module:
        return ast.parse(self.text)

    def every(self, kind: type[_Node]) -> list[_Node]:
        """The nodes of this kind, as they were before any rewrite."""
        return self._by_kind[kind]  # type: ignore[return-value]

    def calls(self, *builtin_names: str) -> Iterator[ast.Call]:
        for name in builtin_names:
            for mention in () if self.bindings[name] else self.globals.get(name, ()):
                call = self.scopes.parent[mention.node]
                if isinstance(call, ast.Call) and call.func is mention.node:
                    yield call

    def imported(self, statement: ast.Import | ast.ImportFrom) -> list[tuple[str, Symbol]]:
        """Each name that it binds, with what it asks for."""
        if isinstance(statement, ast.Import):
            return [(each.asname or each.name, Symbol(each.name, None)) for each in statement.names]
        package = self.file.split(".")[: -statement.level] if statement.level else []
        source = ".".join(filter(None, [*package, statement.module]))
        return [(each.asname or each.name, Symbol(source, each.name)) for each in statement.names]

    def imports_in_tree(self) -> list[tuple[str, Symbol]]:
        """Those that run where they stand, as in a function."""
        statements: list[ast.Import | ast.ImportFrom] = [*self.every(ast.Import), *self.every(ast.ImportFrom)]
        return [pair for each in statements for pair in self.imported(each)]

    def _take(self, statement: ast.stmt) -> list[ast.stmt]:
        match statement:
            case ast.Assign(targets=[ast.Name("TYPE_CHECKING" as name)], value=ast.Constant(False)):
                self.dropped.add(name)
            case ast.If(test=ast.Name("TYPE_CHECKING" as name), orelse=at_run_time) if name in self.dropped:
                return [kept for each in at_run_time for kept in self._take(each)]
            case ast.Expr(ast.Constant()):
                pass
            case ast.Assign([ast.Name(name)], ast.Call(ast.Name("const"), [value])):
                self.constants[name] = value
                self.bindings[name] += 1
            case ast.ImportFrom(source, aliases) if source == _COMPILER_NAMES and all(
                each.name != "*" and not each.asname for each in aliases
            ):
                self.dropped |= {each.name for each in aliases}
            case ast.Import() | ast.ImportFrom():
                pairs = self.imported(statement)
                if any(name == "*" or "." in name or self.bindings[name] for name, _ in pairs):
                    return [statement]
                self.imports |= pairs
                self.bindings.update(name for name, _ in pairs)
            case _:
                return [statement]
        return []


def packages_of(module: str) -> list[str]:
    parts = module.split(".")
    return [".".join(parts[:length]) for length in range(1, len(parts))]


def is_self(node: ast.AST) -> bool:
    return isinstance(node, ast.Name) and node.id == "self"
