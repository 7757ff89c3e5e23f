"""Works out which scope each mention of a name belongs to."""

import ast
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda)
_COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)


class Mention(NamedTuple):
    node: ast.AST
    name: str
    binds: bool
    inside: ast.AST
    """The scope in which it is written, which need not be the one that owns the name."""

    def respell(self, new: str) -> None:
        match node := self.node:
            case ast.Name():
                node.id = new
            case ast.arg():
                node.arg = new
            case ast.alias():
                node.asname = new
            case ast.Global() | ast.Nonlocal():
                node.names = [new if each == self.name else each for each in node.names]
            case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef() | ast.ExceptHandler():
                node.name = new


class Scopes:
    """`owned[scope][name]` lists the mentions of one variable. The module's scope also has the builtins."""

    def __init__(self, tree: ast.Module) -> None:
        self.nodes: list[ast.AST] = []
        self.parent: dict[ast.AST, ast.AST] = {}
        self._outer: dict[ast.AST, ast.AST] = {}
        self._mentions: list[Mention] = []
        self._visit(tree.body, tree, tree)
        self._tree = tree
        self._bound = {(each.inside, each.name) for each in self._mentions if each.binds}
        self._declared = {
            (each.inside, each.name): each.node
            for each in self._mentions
            if isinstance(each.node, ast.Global | ast.Nonlocal)
        }
        self.owned: dict[ast.AST, dict[str, list[Mention]]] = defaultdict(dict)
        for each in self._mentions:
            self.owned[self._owner(each)].setdefault(each.name, []).append(each)

    def _owner(self, mention: Mention) -> ast.AST:
        scope = mention.inside
        while scope is not self._tree:
            if scope is mention.inside or not isinstance(scope, ast.ClassDef):
                declared = self._declared.get((scope, mention.name))
                if isinstance(declared, ast.Global):
                    return self._tree
                if not declared and (scope, mention.name) in self._bound:
                    break
            scope = self._outer[scope]
        return scope

    def _visit(self, nodes: Iterable[ast.AST], parent: ast.AST, scope: ast.AST) -> None:
        for node in nodes:
            self.nodes.append(node)
            self.parent[node] = parent
            if isinstance(node, ast.Name):
                self._mentions.append(Mention(node, node.id, not isinstance(node.ctx, ast.Load), scope))
            elif not isinstance(node, ast.Constant):
                self._note_names(node, scope)
                self._visit_parts(node, scope)

    def _note_names(self, node: ast.AST, scope: ast.AST) -> None:
        match node:
            case ast.FunctionDef(name) | ast.AsyncFunctionDef(name) | ast.ClassDef(name) | ast.arg(name):
                self._mentions.append(Mention(node, name, True, scope))
            case ast.ExceptHandler(name=str(name)):
                self._mentions.append(Mention(node, name, True, scope))
            case ast.alias(name, other_name):
                self._mentions.append(Mention(node, other_name or name.partition(".")[0], True, scope))
            case ast.Global(names) | ast.Nonlocal(names):
                self._mentions += [Mention(node, name, False, scope) for name in names]

    def _visit_parts(self, node: ast.AST, scope: ast.AST) -> None:
        if isinstance(node, (*FUNCTIONS, ast.ClassDef)):
            self._outer[node] = scope
            self._visit(header(node), node, scope)
            if not isinstance(node, ast.ClassDef):
                self._visit(parameters(node.args), node, node)
            self._visit(node.body if isinstance(node.body, list) else [node.body], node, node)
        elif isinstance(node, _COMPREHENSIONS):
            self._outer[node] = scope
            first = node.generators[0]
            self._visit([first.iter], node, scope)
            rest = [each for each in ast.iter_child_nodes(node) if each is not first]
            self._visit([first.target, *first.ifs, *rest], node, node)
        elif isinstance(node, ast.NamedExpr):
            self._visit([node.value], node, scope)
            while isinstance(scope, _COMPREHENSIONS):
                scope = self._outer[scope]
            self._visit([node.target], node, scope)
        elif isinstance(node, ast.AnnAssign):
            self._visit(filter(None, (node.target, node.value)), node, scope)
        elif not isinstance(node, ast.arg):
            self._visit(ast.iter_child_nodes(node), node, scope)


def header(node: ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda | ast.ClassDef) -> list[ast.AST]:
    """What a definition evaluates in the scope around it. MicroPython evaluates no annotation."""
    if isinstance(node, ast.ClassDef):
        return [*node.decorator_list, *node.bases, *node.keywords]
    return [*getattr(node, "decorator_list", ()), *node.args.defaults, *filter(None, node.args.kw_defaults)]


def parameters(arguments: ast.arguments) -> list[ast.arg]:
    starred = filter(None, (arguments.vararg, arguments.kwarg))
    return [*arguments.posonlyargs, *arguments.args, *arguments.kwonlyargs, *starred]
