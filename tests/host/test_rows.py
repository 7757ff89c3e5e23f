"""The host's packages stand in the rows of docs/architecture.md, and import downwards only."""

import ast
import re
from pathlib import Path

import pytest

from beliefwire.jobs.registry import BUILT_IN
from support.source_rules import imported_names, project_sources

MANUAL = (Path(__file__).parents[2] / "docs" / "architecture.md").read_text(encoding="utf-8")
ROWS = {
    name: int(row)
    for row, names in re.findall(r"^\| (\d+) \| (`.*?) \|", MANUAL, re.MULTILINE)
    for name in re.findall(r"`(\w+)`", names)
}
MOST_PACKAGES = 14
MOTIONS_PACKAGE = "bw_shared.track.motions"  # where users' motion models are staged


@pytest.fixture(scope="module")
def sources():
    """Without the two files at the top, which only hand on to `api` and `cli`."""
    return {name: tree for name, tree in project_sources().items() if re.match(r"beliefwire\.[a-z]", name)}


def package_of(name):
    return name.split(".")[1]


def strings(tree):
    return [
        each.value for each in ast.walk(tree) if isinstance(each, ast.Constant) and type(each.value) is str
    ]


def modules_used(name, tree):
    """By an import statement anywhere, or by a string such as `import_module` takes."""
    named = [text for text in strings(tree) if re.fullmatch(r"beliefwire\.\w[\w.]*", text)]
    named += [f"beliefwire.{text[2:]}" for text in strings(tree) if re.fullmatch(r"\.\.\w[\w.]*", text)]
    return [each for each in (*imported_names(name, tree), *named) if each.startswith("beliefwire.")]


def imports_not_downwards(sources):
    """What `beliefwire` itself offers, such as `encode`, is the API's."""
    return [
        f"{name} imports {used}"
        for name, tree in sources.items()
        for used in modules_used(name, tree)
        if package_of(used) != package_of(name)
        and ROWS.get(package_of(used), ROWS["api"]) <= ROWS[package_of(name)]
    ]


def jobs_named_below(sources):
    return [
        f"{name} names {text}"
        for name, tree in sources.items()
        if package_of(name) in ("control", "deploy", "results", "formats", "runtimes")
        for text in (*strings(tree), *imported_names(name, tree))
        if text.removeprefix("bw_shared.").partition(".")[0] in BUILT_IN and text != MOTIONS_PACKAGE
    ]


def jobs_that_import_each_other(sources):
    return [
        f"{name} imports {used}"
        for name, tree in sources.items()
        for used in modules_used(name, tree)
        if package_of(name) == package_of(used) == "jobs" and name != "beliefwire.jobs.registry"
        if any(used.split(".")[2:3] == [job] != name.split(".")[2:3] for job in BUILT_IN)
    ]


FAULTS = {
    imports_not_downwards: [
        ("formats.a", "import beliefwire.jobs"),
        ("formats.a", "from beliefwire import cli"),
        ("formats.a", "from ..results.b import c"),
        ("formats.a", "from beliefwire.runtimes import b"),
        ("deploy.a", "def f():\n    from beliefwire.control import b"),
        ("deploy.a", "if TYPE_CHECKING:\n    from beliefwire.trial import B"),
        ("results.a", "import_module('beliefwire.jobs.track')"),
        ("results.a", "import_module(f'beliefwire.jobs.{name}')"),
        ("results.a", "import_module('..jobs', __package__)"),
        ("errors", "from beliefwire import encode"),
    ],
    jobs_named_below: [
        ("control.a", "if job == 'track':\n    pass"),
        ("results.a", "config['field']"),
        ("deploy.a", "from bw_shared.codebook.wire import B"),
        ("control.a", "from bw_shared.track.belief import B"),
    ],
    jobs_that_import_each_other: [
        ("jobs.field.a", "from beliefwire.jobs.track import b"),
        ("jobs.replaying", "from .track.b import c"),
    ],
}


@pytest.mark.parametrize("rule", FAULTS)
def test_the_host_keeps_a_rule_that_catches_planted_faults(rule, sources):
    assert rule(sources) == []
    for name, text in FAULTS[rule]:
        assert rule({f"beliefwire.{name}": ast.parse(text)}), text


def test_every_package_has_a_row_and_tests_of_its_own(sources):
    assert set(map(package_of, sources)) == set(ROWS)
    packages = {package_of(name) for name in sources if name.count(".") > 1}
    assert len(packages) <= MOST_PACKAGES
    tested = {path.name for path in Path(__file__).parent.iterdir() if any(path.rglob("test_*.py"))}
    assert tested == packages - {"data"}
