"""The firmware's types, against an ESP32's modules in place of CPython's."""

import subprocess
import sys
from pathlib import Path

import pytest

from beliefwire.runtimes.cache import cached_folder, run_installer

ROOT = Path(__file__).parents[2]
STUBS = {"micropython-esp32-stubs": "1.29.0.post1", "micropython-stdlib-stubs": "1.29.0.post2"}
SETTINGS = """
[mypy]
strict = True
cache_dir = {cache}
custom_typeshed_dir = {stubs}
mypy_path = {root}/shared, {root}/firmware, {stubs}
no_site_packages = True
follow_imports = silent
follow_imports_for_stubs = True
[mypy-lora,flashbdev]
ignore_missing_imports = True
"""


def install_stubs(scratch):
    """Apart from the other packages, whose types they would replace."""
    pins = [f"{name}=={version}" for name, version in STUBS.items()]
    run_installer(
        [sys.executable, "-m", "pip", "install", "--target=stubs", *pins], scratch, "ESP32 stubs", ""
    )
    return scratch / "stubs"


@pytest.fixture(scope="module")
def mypy(tmp_path_factory):
    folder = tmp_path_factory.mktemp("mypy")
    stubs = cached_folder("-".join(["esp32-stubs", *STUBS.values()]), install_stubs)
    (folder / "mypy.ini").write_text(SETTINGS.format(cache=folder / "cache", stubs=stubs, root=ROOT))
    return lambda *arguments: subprocess.run(
        [sys.executable, "-m", "mypy", *arguments], cwd=folder, capture_output=True, text=True
    )


def test_the_firmware_passes_strict_mypy(mypy):
    result = mypy("--package", "bw_firmware")
    assert result.returncode == 0, result.stdout + result.stderr


def test_calls_that_a_board_would_refuse_do_not_pass(mypy):
    mistakes = ["machine.WDT(timeout_ms=8000)", "network.WLAN(0).set_channel(1)", "time.monotonic()"]
    result = mypy("--command", "\n".join(["import machine, network, time", *mistakes]))
    for line in range(2, 2 + len(mistakes)):
        assert f"<string>:{line}: error" in result.stdout
