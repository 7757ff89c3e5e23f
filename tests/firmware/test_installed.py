"""The linked files that `flash` installs, on a board that cannot load their native code."""

import subprocess

import pytest

from beliefwire.deploy.flashing.code import build_code
from beliefwire.runtimes.bundle import Build
from support.boards import STANDINS, configure, install, records_in, tracking

RUN_TWO_SECONDS = """
import sys
sys.path[:] = ["lib", sys.argv[1]]
import world
world.board = board = world.Hardware(bytes(6), {})
board.echo_us = 10_000
from bw_firmware.main import Firmware
firmware = Firmware(".", board.console)
while board.time_us < 2_000_000:
    board.time_us += 1000 * firmware.poll()
sys.stdout.write(board.console.data)
"""


@pytest.fixture(scope="module")
def files(micropython):
    return build_code("track", Build(mpy=True, architecture=micropython.architecture), ())


def test_a_mote_whose_native_code_does_not_load_sends_the_same_and_says_so(micropython, files, tmp_path):
    kernels = "lib/bw_shared/kernels/viper_set"
    native = files[f"{kernels}.mpy"]
    for_an_esp32 = native[:2] + bytes((native[2] & 3 | 10 << 2,)) + native[3:]
    boards = {
        "sound": {},
        "no executable RAM": {f"{kernels}.py": b"raise MemoryError"},  # source is preferred to .mpy
        "another architecture": {f"{kernels}.mpy": for_an_esp32},
    }
    sonar = {"kind": "hcsr04", "trigger": 4, "echo": 5, "period_ms": 700}
    results = []
    for name, changes in boards.items():
        folder = tmp_path / name
        install(folder, configure(1, sensor=sonar, **tracking(1, "range")))
        for path, content in (files | changes).items():
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / path).write_bytes(content)
        command = [micropython.executable, "-c", RUN_TWO_SECONDS, STANDINS]
        console = subprocess.run(command, cwd=folder, capture_output=True, check=True, timeout=60).stdout
        (boot,) = records_in(console, "boot")
        results.append((boot.fields[1]["native"], records_in(console, "step")))
    steps = results[0][1]
    assert len(steps) >= 2
    assert results == [(True, steps), (False, steps), (False, steps)]
