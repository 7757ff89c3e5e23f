"""Gives every symbol that a unit defines or imports one name there, which nothing else can be taken for."""

import ast
import builtins
from itertools import chain, count

from beliefwire.linker.program import Module, Program, Symbol
from beliefwire.linker.units import Unit

# Methods of the built-in types, whose names MicroPython has in ROM.
_IN_ROM = (
    "append clear copy count difference discard endswith extend find fromkeys index insert intersection "
    "isalpha isdigit isdisjoint islower isspace issubset issuperset isupper items join keys lower lstrip "
    "popitem remove replace reverse rfind rindex rsplit rstrip setdefault sort startswith strip union update"
)


class Names:
    def __init__(self, program: Program, units: list[Unit]) -> None:
        self.program = program
        self.unit_of = {module.name: unit.head.name for unit in units for module in unit.modules}
        self._anonymous = {
            Symbol(module.name, name)
            for unit in units
            for module in unit.modules
            for name in _never_in_tracebacks(module)
            if module is not unit.head or name.startswith("_")
        }
        self.in_unit = {unit.head.name: self._choose(unit) for unit in units}

    def home(self, symbol: Symbol) -> Symbol:
        """Where to import it from, after linking."""
        if symbol.name is None or symbol.module not in self.unit_of:
            return symbol
        unit = self.unit_of[symbol.module]
        return Symbol(unit, self.in_unit[unit].get(symbol, symbol.name))

    def _choose(self, unit: Unit) -> dict[Symbol, str]:
        """The head chooses first, since it can be imported by name.

        A symbol whose name nobody will see borrows that of an attribute, which is in RAM anyway.
        """
        uses = {module.name: self.program.uses[module.name] for module in (unit.head, *unit.modules)}
        mentioned = {module.name: _identifiers(module) for module in unit.modules}
        trees = [module.tree for module in unit.modules]
        attributes = {
            node.attr for tree in trees for node in ast.walk(tree) if isinstance(node, ast.Attribute)
        }
        taken = {*dir(builtins), *chain(*mentioned.values()), *chain(*uses.values())}
        spare = chain(
            sorted(name for name in attributes - taken if not name.startswith("_")),
            sorted(set(_IN_ROM.split()) - attributes - taken),
            (f"_g{number}" for number in count()),
        )

        def is_free(name: str, symbol: Symbol) -> bool:
            return not any(
                name in mentioned[user] and spellings.get(name) != symbol
                for user, spellings in uses.items()
                if symbol in spellings.values() or (hasattr(builtins, name) and name not in spellings)
            )

        chosen: dict[Symbol, str] = {}
        for spellings in uses.values():
            for spelling, symbol in spellings.items():
                if symbol not in chosen and self.program.constant(symbol) is None:
                    name = next(spare) if symbol in self._anonymous else spelling.rpartition(".")[2]
                    while name in chosen.values() or not is_free(name, symbol):
                        name += "_"
                    chosen[symbol] = name
        return chosen


def _never_in_tracebacks(module: Module) -> set[str]:
    """Data, viper kernels, and classes other than exceptions."""
    shown = {
        each.name
        for each in module.tree.body
        if (isinstance(each, ast.FunctionDef) and not each.decorator_list)
        or (isinstance(each, ast.ClassDef) and each.name.endswith("Error"))
    }
    return {name for name in module.defines if name not in shown and not name.startswith("__")}


def _identifiers(module: Module) -> set[str]:
    found = set()
    for node in ast.walk(module.tree):
        match node:
            case ast.Name(name) | ast.arg(name) | ast.ExceptHandler(name=str(name)):
                found.add(name)
            case ast.alias(name, other_name):
                found.add(other_name or name)
            case ast.FunctionDef(body=body):
                found |= {each.name for each in body if isinstance(each, ast.FunctionDef)}
    return found
