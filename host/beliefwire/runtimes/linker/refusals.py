"""What no linked program can do, since it reaches into other modules by ways that cannot be followed."""

import ast
from collections.abc import Callable, Iterator

from beliefwire.errors import InputError
from beliefwire.runtimes.linker.module import Module, is_self

_Fault = tuple[ast.AST, str]
_REBINDING = "changes a global of another module. Keep the value in a list or an object, or pass it in"


class LinkError(InputError):
    """The source does something whose meaning linking would change."""


def refuse_unlinkable(module: Module, is_linked: Callable[[str], bool], where: str | None = None) -> None:
    """`is_linked` says whether a dotted name is that of one of the program's modules."""
    for node, fault in (*_hidden_constants(module), *_rebindings(module, is_linked), *_run_text(module)):
        raise LinkError(f"{where or module.name}, line {getattr(node, 'lineno', 1)}: {fault}.")


def refuse_computed_imports(module: Module, where: str) -> None:
    """The firmware's own find modules that are sure to be there. Anyone else's might not."""
    for call in module.calls("__import__"):
        if not (call.args and isinstance(call.args[0], ast.Constant)):
            raise LinkError(
                f"{where}, line {call.lineno}: __import__ cannot find a merged module by a computed name. "
                "Write an import statement for each."
            )


def _hidden_constants(module: Module) -> Iterator[_Fault]:
    """MicroPython puts a constant's value wherever its name stands, and Python does not."""
    for variables in module.scopes.owned.values():
        for name in sorted(variables.keys() & module.constants.keys()):
            for each in variables[name]:
                if each.binds:
                    yield each.node, f"{name} is both a constant and a variable. Rename one"


def _run_text(module: Module) -> Iterator[_Fault]:
    for call in module.calls("eval", "exec"):
        yield call, f"{ast.unparse(call.func)} could use names that linking changes. Write the code out"


def _rebindings(module: Module, is_linked: Callable[[str], bool]) -> Iterator[_Fault]:
    holders = {
        name.partition(".")[0]
        for name, symbol in (*module.imports.items(), *module.imports_in_tree())
        if is_linked(".".join(filter(None, symbol)))
    }
    aliases = [(each.targets, each.value) for each in module.every(ast.Assign)]
    aliases += [([each.target], each.value) for each in module.every(ast.AnnAssign) if each.value]

    def is_module(node: ast.AST) -> bool:
        match node:
            case ast.Name(name):
                return name in holders
            case ast.Attribute(owner, name):  # a package's module, as opposed to a module's class
                return is_module(owner) and is_linked(ast.unparse(node))
            case ast.Subscript(ast.Attribute(attr="modules")) | ast.Call(ast.Name("__import__")):
                return True
        return False

    for targets, value in aliases:
        if is_module(value):
            holders |= {each.id for each in targets if isinstance(each, ast.Name)}
    # Once a module is handed to a function, any object but `self` might be that module.
    is_handed_on = any(
        is_module(argument) and not isinstance(argument, ast.Subscript)
        for call in module.every(ast.Call)
        if holders and getattr(call.func, "id", "") not in ("getattr", "hasattr", "print", "dir")
        for argument in call.args
    )
    changes: list[tuple[ast.AST, ast.expr]] = [
        (each, each.value)
        for each in module.every(ast.Attribute)
        if not isinstance(each.ctx, ast.Load) and not each.attr.startswith("__")
    ]
    changes += [(call, call.args[0]) for call in module.calls("setattr") if call.args]
    for node, owner in changes:
        if is_module(owner) or (is_handed_on and isinstance(owner, ast.Name) and not is_self(owner)):
            yield node, f"{ast.unparse(node)} {_REBINDING}"
