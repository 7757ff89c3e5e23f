"""The fault campaign vouches for the files that a board gets."""

import hashlib
from pathlib import Path

from beliefwire.deploy.flashing.contents import file_list
from beliefwire.deploy.flashing.repl import visit
from beliefwire.runtimes import Worker
from beliefwire.virtual import installed
from support.trials import beliefwire

MOTE_CODE = ("lib/bw_shared/", "lib/bw_firmware/")


def test_faults_runs_the_very_files_that_flash_installs(a1, monkeypatch):
    _, board = a1
    with visit(board.device) as there:
        flashed = {
            path: digest for path, (_, digest) in file_list(there).items() if path.startswith(MOTE_CODE)
        }
    given = {}

    def watched_worker(command, module):
        lib = Path(command[-1])
        for file in filter(Path.is_file, lib.rglob("*")):
            given[file.relative_to(lib.parent).as_posix()] = hashlib.sha256(file.read_bytes()).hexdigest()
        return Worker(command, module)

    monkeypatch.setattr(installed, "Worker", watched_worker)
    beliefwire("faults", "--job", "track", "--runs", 1)
    assert "lib/bw_firmware/main.mpy" in flashed
    assert {path: digest for path, digest in given.items() if path.startswith(MOTE_CODE)} == flashed
