"""Writes list comprehensions as loops, since MicroPython keeps each one as a function of its own."""

import ast
from collections.abc import Iterator
from itertools import islice

from beliefwire.linker.module import Module
from beliefwire.linker.program import Program

_OUTLIVES_THE_LOOP = (ast.Lambda, ast.GeneratorExp, ast.NamedExpr)


def lower_comprehensions(program: Program, rewritten: list[Module]) -> None:
    attributes = (each for module in program.modules.values() for each in module.every(ast.Attribute))
    assigned = {each.attr for each in attributes if not isinstance(each.ctx, ast.Load)}
    for module in rewritten:
        if module.every(ast.ListComp):
            declared: list[ast.Global | ast.Nonlocal] = [
                *module.every(ast.Global),
                *module.every(ast.Nonlocal),
            ]
            lowering = _Lowering(program, {name for each in declared for name in each.names}, assigned)
            for function in module.every(ast.FunctionDef):
                function.body = lowering.block(function.body, 0)


class _Lowering:
    """A call inside a comprehension might rebind one of the `variables`, or of the `attributes`."""

    def __init__(self, program: Program, variables: set[str], attributes: set[str]) -> None:
        self._program, self._variables, self._attributes = program, variables, attributes

    def block(self, block: list[ast.stmt], names_in_use: int) -> list[ast.stmt]:
        lowered = []
        for statement in block:
            used = names_in_use
            while comprehension := self._first_to_run(statement):
                names = islice(self._program.fresh_names("_l"), used, None)
                result = next(names)
                loop, variables = _as_loop(comprehension, result, names)
                lowered += [ast.parse(f"{result} = []").body[0], *self.block([loop], used + 1 + variables)]
                _Replace(comprehension, ast.Name(result, ast.Load())).visit(statement)
                used += 1
            if isinstance(statement, ast.If | ast.For | ast.While | ast.With | ast.Try):
                for owner in (statement, *getattr(statement, "handlers", ())):
                    for field in ("body", "orelse", "finalbody"):
                        if hasattr(owner, field):
                            setattr(owner, field, self.block(getattr(owner, field), used))
            lowered.append(statement)
        return lowered

    def _first_to_run(self, statement: ast.stmt) -> ast.ListComp | None:
        """One that can move above the statement: it is sure to run, and before all that it could affect."""
        match statement:
            case ast.Assign(value=value) | ast.AnnAssign(value=value) | ast.Return(value) | ast.Expr(value):
                steps = list(_in_order(value)) if value else []
            case ast.AugAssign(ast.Name() as target, value=value):
                steps = [target, *_in_order(value)]
            case _:
                return None
        first = next((step for step in steps if not self._is_steady(step)), None)
        if not isinstance(first, ast.ListComp):
            return None
        return None if any(isinstance(node, _OUTLIVES_THE_LOOP) for node in ast.walk(first)) else first

    def _is_steady(self, step: ast.expr | str) -> bool:
        if isinstance(step, str):
            return step not in self._attributes
        return (
            step.id not in self._variables if isinstance(step, ast.Name) else isinstance(step, ast.Constant)
        )


def _in_order(node: ast.expr) -> Iterator[ast.expr | str]:
    """The steps of its evaluation, with a method's as its name. What is not opened up here is one step."""
    match node:
        case ast.Call(function, arguments):
            if isinstance(function, ast.Attribute):
                yield from (*_in_order(function.value), function.attr)
            else:
                yield from _in_order(function)
            for part in arguments:
                yield from _in_order(part)
        case ast.BinOp(left, _, right):
            yield from (*_in_order(left), *_in_order(right))
        case ast.Tuple(items) | ast.List(items):
            for item in items:
                yield from _in_order(item)
    yield node


def _as_loop(comprehension: ast.ListComp, result: str, names: Iterator[str]) -> tuple[ast.stmt, int]:
    """It appends to `result`. Its variables, which are counted, take `names` and so hide no other local."""
    item = comprehension.elt
    body: ast.stmt = ast.Expr(ast.Call(ast.Attribute(ast.Name(result, ast.Load()), "append"), [item], []))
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
