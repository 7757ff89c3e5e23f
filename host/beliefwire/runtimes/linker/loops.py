"""Writes list comprehensions and sums as loops, since MicroPython keeps each as a function of its own."""

import ast
from collections.abc import Container, Iterator
from itertools import islice

from beliefwire.runtimes.linker.module import Module
from beliefwire.runtimes.linker.program import Program

_OUTLIVES_THE_LOOP = (ast.Lambda, ast.GeneratorExp, ast.NamedExpr)


def lower_comprehensions(program: Program, rewritten: list[Module]) -> None:
    attributes = (each for module in program.modules.values() for each in module.every(ast.Attribute))
    assigned = {each.attr for each in attributes if not isinstance(each.ctx, ast.Load)}
    for module in rewritten:
        if len(module.every(ast.ListComp)) + len(module.every(ast.GeneratorExp)):
            declared: list[ast.Global | ast.Nonlocal] = [
                *module.every(ast.Global),
                *module.every(ast.Nonlocal),
            ]
            lowering = _Lowering(
                program, _sums(module), {name for each in declared for name in each.names}, assigned
            )
            for function in module.every(ast.FunctionDef):
                function.body = lowering.block(function.body, 0)


def _sums(module: Module) -> dict[ast.AST, ast.GeneratorExp]:
    """Calls of the builtin `sum` on a generator alone, which is used up at once."""
    return {
        call: call.args[0]
        for call in module.calls("sum")
        if len(call.args) == 1 and not call.keywords and isinstance(call.args[0], ast.GeneratorExp)
    }


class _Lowering:
    """A call inside a comprehension might rebind one of the `variables`, or of the `attributes`."""

    def __init__(
        self,
        program: Program,
        sums: dict[ast.AST, ast.GeneratorExp],
        variables: set[str],
        attributes: set[str],
    ) -> None:
        self._program, self._sums, self._variables, self._attributes = program, sums, variables, attributes

    def block(self, block: list[ast.stmt], names_in_use: int) -> list[ast.stmt]:
        lowered = []
        for statement in block:
            used = names_in_use
            while first := self._first_to_run(statement):
                names = islice(self._program.fresh_names("_l"), used, None)
                result = next(names)
                comprehension = first if isinstance(first, ast.ListComp) else self._sums[first]
                loop, variables = _as_loop(comprehension, result, names)
                start = ast.parse(f"{result} = {'0' if first in self._sums else '[]'}").body[0]
                lowered += [start, *self.block([loop], used + 1 + variables)]
                _Replace(first, ast.Name(result, ast.Load())).visit(statement)
                used += 1
            if isinstance(statement, ast.If | ast.For | ast.While | ast.With | ast.Try):
                for owner in (statement, *getattr(statement, "handlers", ())):
                    for field in ("body", "orelse", "finalbody"):
                        if hasattr(owner, field):
                            setattr(owner, field, self.block(getattr(owner, field), used))
            lowered.append(statement)
        return lowered

    def _first_to_run(self, statement: ast.stmt) -> ast.AST | None:
        """One that can move above the statement: it is sure to run, and before all that it could affect."""
        match statement:
            case ast.Assign(value=value) | ast.AnnAssign(value=value) | ast.Return(value) | ast.Expr(value):
                steps = list(_in_order(value, self._sums)) if value else []
            case ast.If(value) | ast.For(iter=value):
                steps = list(_in_order(value, self._sums))
            case ast.AugAssign(ast.Name() as target, value=value):
                steps = [target, *_in_order(value, self._sums)]
            case _:
                return None
        first = next((step for step in steps if not self._is_steady(step)), None)
        if not isinstance(first, ast.expr) or not (isinstance(first, ast.ListComp) or first in self._sums):
            return None
        lasting = (node for node in ast.walk(first) if isinstance(node, _OUTLIVES_THE_LOOP))
        return first if all(node in self._sums.values() for node in lasting) else None

    def _is_steady(self, step: ast.expr | str) -> bool:
        if isinstance(step, str):
            return step not in self._attributes
        if isinstance(step, ast.Name):
            return step.id not in self._variables
        return isinstance(step, ast.Constant | ast.List | ast.Tuple)


def _in_order(node: ast.expr, sums: Container[ast.AST]) -> Iterator[ast.expr | str]:
    """The steps of its evaluation, with a method's as its name. What is not opened up here is one step."""
    match node:
        case ast.Call(function, arguments) if node not in sums:
            if isinstance(function, ast.Attribute):
                yield from (*_in_order(function.value, sums), function.attr)
            else:
                yield from _in_order(function, sums)
            for part in arguments:
                yield from _in_order(part, sums)
        case ast.BinOp(left, _, right):
            yield from (*_in_order(left, sums), *_in_order(right, sums))
        case ast.UnaryOp(_, operand):
            yield from _in_order(operand, sums)
        case ast.Tuple(items) | ast.List(items):
            for item in items:
                yield from _in_order(item, sums)
    yield node


def _as_loop(
    comprehension: ast.ListComp | ast.GeneratorExp, result: str, names: Iterator[str]
) -> tuple[ast.stmt, int]:
    """It builds up `result`. Its variables, which are counted, take `names` and so hide no other local."""
    item, total = comprehension.elt, ast.Name(result, ast.Load())
    body: ast.stmt = ast.Expr(ast.Call(ast.Attribute(total, "append"), [item], []))
    if isinstance(comprehension, ast.GeneratorExp):
        body = ast.Assign(
            [ast.Name(result, ast.Store())], ast.BinOp(total, ast.Add(), item), lineno=item.lineno
        )
    for clause in reversed(comprehension.generators):
        for condition in reversed(clause.ifs):
            body = ast.If(condition, [body], [])
        body = ast.For(clause.target, clause.iter, [body], [], lineno=comprehension.lineno)
    targets = [node for clause in comprehension.generators for node in ast.walk(clause.target)]
    variables = [
        node.id for node in targets if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)
    ]
    new = dict(zip(dict.fromkeys(variables), names, strict=False))
    outer_scope = set(ast.walk(comprehension.generators[0].iter))
    for node in ast.walk(body):
        if isinstance(node, ast.Name) and node not in outer_scope:
            node.id = new.get(node.id, node.id)
    return body, len(new)


class _Replace(ast.NodeTransformer):
    def __init__(self, old: ast.AST, new: ast.AST) -> None:
        self._old, self._new = old, new

    def visit(self, node: ast.AST) -> ast.AST:
        return self._new if node is self._old else self.generic_visit(node)
