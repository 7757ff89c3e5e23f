"""The checks that stand in for a 32-bit board. Each runs on the product, and on faults it must catch."""

import ast
import importlib.util
import pkgutil
from array import array

import pytest

from beliefwire.runtimes.bundle import mote_sources
from beliefwire.runtimes.linker.compiler import CompileError
from support import kernel_inputs, source_rules
from support.native_code import ESP32_ARCHITECTURES, native_bytes
from support.strict_viper import BoardLimitError, strict_viper

# One ESP32 had 78 kB of executable RAM free, 53 kB of it in one block.
NATIVE_CODE_LIMIT_BYTES = 48_000

KERNEL = """
from bw_shared.compat import micropython, ptr8, ptr16, ptr32

@micropython.viper
def kernel(a: int, b: int, octets: ptr8, halves: ptr16, words: ptr32) -> int:
    {body}
    return 0
"""


def write_kernel(folder, body):
    source = folder / "trial.py"
    source.write_text(KERNEL.format(body=body))
    return source


def import_kernel(folder, body):
    spec = importlib.util.spec_from_file_location("trial", write_kernel(folder, body))
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def buffers():
    return bytearray(2), array("H", [0, 0]), array("i", [7, -7])


@pytest.mark.parametrize(
    ("body", "last_good", "first_bad", "complaint"),
    [
        ("return a * b >> 16", (46340, 46340), (46341, 46341), "32-bit word"),
        ("a <<= 2; a += b", (2**29 - 1, 3), (2**29 - 1, 4), "32-bit word"),
        ("a = (a << 2) - b", (-(2**29), 0), (-(2**29), 1), "32-bit word"),
        ("a = -(a * b)", (-(2**29), 3), (-(2**29), 4), "32-bit word"),
        ("a <<= b", (1, 30), (1, 31), "32-bit word"),
        ("words[0] += a * b", (2**28 - 1, 8), (2**28, 8), "32-bit word"),
        ("pass", (2**30 - 1, -(2**30)), (2**30, 0), "small int"),
        ("return a + b", (2**29, 2**29 - 1), (2**29, 2**29), "small int"),
        ("octets[0] = a", (255, 0), (256, 0), "stored"),
        ("halves[0] = a", (65535, 0), (65536, 0), "stored"),
        ("words[0] -= a", (7, 0), (8, 0), "stored"),
        ("return words[a]", (0, 0), (1, 0), "loaded"),
        ("return halves[a]", (0, 0), (-1, 0), "index"),
        ("halves[a] = 0", (1, 0), (2, 0), "index"),
        ("return a >> b", (1, 31), (1, 32), "shift"),
        ("return a << b", (0, 0), (0, -1), "shift"),
        ("return a // b", (-7, 2), (-7, 0), "division"),
        ("return a % b", (-7, 2), (-7, 0), "division"),
        ("return (a << 2) % b", (-(2**29), -2), (-(2**29), -1), "division"),
        ("return (a << 2) // b", (1 - 2**29, 5), (1 - 2**29, 6), "wraps"),
        ("return (a << 2) // b", (2**29 - 1, -4), (2**29 - 1, -5), "wraps"),
    ],
)
def test_strict_viper_draws_the_line_where_a_board_does(tmp_path, body, last_good, first_bad, complaint):
    module = import_kernel(tmp_path, body)
    kernel = module.kernel
    plain_buffers, strict_buffers = buffers(), buffers()
    plain = kernel(*last_good, *plain_buffers)
    with strict_viper(module):
        assert (kernel(*last_good, *strict_buffers), strict_buffers) == (plain, plain_buffers)
        with pytest.raises(BoardLimitError, match=complaint):
            kernel(*first_bad, *buffers())


def test_strict_viper_refuses_an_array_of_another_width(tmp_path):
    module = import_kernel(tmp_path, "pass")
    with strict_viper(module), pytest.raises(BoardLimitError, match="4-byte items got 2"):
        module.kernel(0, 0, bytearray(1), array("H", [0]), array("H", [0]))


def test_strict_viper_knows_what_ran_and_then_steps_aside(tmp_path):
    module = import_kernel(tmp_path, "return a << b")
    with strict_viper(module) as kernels:
        assert kernels.unexercised() == ["trial.kernel"]
        module.kernel(1, 1, *buffers())
        assert kernels.unexercised() == []
    assert module.kernel(1, 40, *buffers()) == 2**40


def test_every_kernel_stays_within_32_bits():
    with strict_viper() as kernels:
        for module in pkgutil.iter_modules(kernel_inputs.__path__, "support.kernel_inputs."):
            importlib.import_module(module.name).exercise()
    assert kernels.unexercised() == []


@pytest.mark.parametrize("architecture", ESP32_ARCHITECTURES)
def test_mote_code_compiles_and_its_kernels_fit_executable_ram(architecture):
    sizes = {name: native_bytes(source, architecture) for name, source in mote_sources()}
    assert 0 < sum(sizes.values()) <= NATIVE_CODE_LIMIT_BYTES, {
        name: size for name, size in sizes.items() if size
    }


@pytest.mark.parametrize("architecture", ESP32_ARCHITECTURES)
def test_the_compile_check_catches_a_type_error_and_an_oversized_kernel(tmp_path, architecture):
    with pytest.raises(CompileError, match="ViperTypeError"):
        native_bytes(write_kernel(tmp_path, "return a + len(octets)"), architecture)
    oversized = write_kernel(tmp_path, "; ".join(["words[a] += halves[b] * octets[a + b]"] * 1000))
    assert native_bytes(oversized, architecture) > NATIVE_CODE_LIMIT_BYTES


@pytest.fixture(scope="module")
def sources():
    return source_rules.project_sources()


FAULTS = {
    source_rules.floats_in_shared: [
        {"bw_shared.a": "x = 0.5"},
        {"bw_shared.a": "x = y / 2"},
        {"bw_shared.a": "x /= 2"},
        {"bw_shared.a": "x = float(y)"},
    ],
    source_rules.imports_a_board_lacks: [
        {"bw_shared.a": "def f():\n    import functools"},
        {"bw_shared.a": "import time"},
        {"bw_shared.a": "if TYPE_CHECKING:\n    pass\nelse:\n    import typing"},
        {"bw_firmware.a": "import typing", "bw_firmware.b": "from bw_firmware.a import C"},
        {"bw_firmware.a": "from dataclasses import dataclass"},
    ],
    source_rules.imports_the_wrong_way: [
        {"bw_shared.a": "if TYPE_CHECKING:\n    from bw_firmware.b import C"},
        {"bw_firmware.a": "import beliefwire"},
        {"beliefwire.a": "from bw_firmware import b"},
    ],
    source_rules.mote_code_in_reference: [
        {"beliefwire.reference.a": "from bw_shared import fixed"},
        {"beliefwire.reference.a": "from ..b import f", "beliefwire.b.__init__": "import bw_shared.fixed"},
    ],
}


@pytest.mark.parametrize("rule", FAULTS)
def test_the_source_keeps_a_rule(rule, sources):
    assert rule(sources) == []


@pytest.mark.parametrize("rule", FAULTS)
def test_a_rule_catches_its_faults(rule):
    for fault in FAULTS[rule]:
        assert rule({name: ast.parse(text) for name, text in fault.items()}), fault


def test_every_shared_module_imports_on_micropython(ulab, tmp_path):
    program = tmp_path / "importer.py"
    program.write_text("def load(name):\n    return __import__(name).__name__\n")
    with ulab.start(program) as worker:
        for name, _ in mote_sources():
            if name.startswith("bw_shared."):
                assert worker.call("load", name.removesuffix(".__init__")) == "bw_shared"
