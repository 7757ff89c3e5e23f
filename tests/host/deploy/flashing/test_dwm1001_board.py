"""The installed firmware and a virtual board's DWM1001, which has to be woken."""

import pytest

from beliefwire.deploy.flashing.contents import file_list
from beliefwire.deploy.flashing.repl import visit
from beliefwire.virtual.spec import Route
from support.boards import records_in
from support.trials import beliefwire, make_trial


def test_a_flashed_board_wakes_its_dwm1001_and_logs_its_ranges(bench, plug, tmp_path):
    trial = make_trial(tmp_path, sensor={"kind": "dwm1001", "tx": 17, "rx": 16})
    board = plug(micropython=True, tag=Route([(0, 3, 4), (1000, 3, 4)]))
    beliefwire("flash", trial.path)
    bench.run_for(9)
    with visit(board.device) as there:
        log = b"".join(there.read(path) for path in sorted(file_list(there)) if path.startswith("log/"))
    ranges_mm = [record.fields[0][0] for record in records_in(log, "reading")]
    assert len(ranges_mm) > 20
    assert ranges_mm == pytest.approx([5000] * len(ranges_mm), abs=300)
