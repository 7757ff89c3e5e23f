"""The console and the flash log."""

import shutil

import pytest

from beliefwire.formats.runs.logs import merge_copies
from beliefwire.formats.runs.records import GAP_MARK
from support.boards import configure, records_in


def chatter(bench, **changes):
    """Mote 1 logs 20 frames a second."""
    bench.add(configure(1, role="gateway", **changes))
    bench.add(configure(4, role="beacon", beacon_ms=50))


def test_a_host_that_stops_reading_costs_no_reset_and_no_record_in_flash(bench):
    chatter(bench)
    bench.run(2)
    bench.fault(1, "host_stalled")
    bench.run(30)
    bench.do(1, "board.faults.clear()")
    assert bench.status(1)["unprinted"] > 400
    bench.call("stop", 1)
    assert bench.get(1, "board.resets") == []
    console = merge_copies({"console": bench.console(1)}, 1)
    assert console.faults == []
    assert any("gap" in event.text for event in console.events)
    assert len(records_in(bench.flash_log(1), "heard")) >= len(bench.air(4)) - 1


@pytest.mark.parametrize("cut_s", [2.0, 2.3, 2.49, 2.8])
def test_a_power_cut_loses_at_most_the_last_second(bench, cut_s):
    chatter(bench)
    bench.run(cut_s)
    bench.call("switch_off", 1)
    old = [record for record in bench.records(1) if record.time_ms < 1000 * (cut_s - 1)]
    assert len(old) > 15
    assert records_in(bench.flash_log(1))[: len(old)] == old


def test_a_lone_record_is_flushed_within_a_second(bench):
    bench.add(configure(1))
    bench.run(11.1)
    assert bench.records(1)[-1].kind == "status"
    assert bench.flash_log(1) == bench.console(1)


def test_the_log_spans_small_files_that_sort_in_order(bench):
    chatter(bench)
    for _ in range(2):
        bench.run(40)
        bench.call("stop", 1)
        bench.call("switch_on", 1)
    sizes = [file.stat().st_size for file in bench.folder(1).glob("log/*")]
    assert len(sizes) >= 4
    assert max(sizes) < 36_000
    assert bench.flash_log(1) == bench.console(1)


def test_a_full_log_keeps_what_it_has_and_says_so_until_it_is_erased(bench):
    chatter(bench, log_bytes=8000)
    assert bench.status(1)["log_full"]
    stored = bench.flash_log(1)
    assert 5000 < len(stored) <= 8000
    assert records_in(stored)[-1].kind == "log_full"
    assert merge_copies({"flash": stored + GAP_MARK}, 1).faults == []
    bench.call("switch_on", 1)
    assert bench.status(1)["log_full"]
    assert bench.flash_log(1) == stored
    bench.call("stop", 1)
    shutil.rmtree(bench.folder(1) / "log")
    bench.call("switch_on", 1)
    bench.run(1)
    assert records_in(bench.flash_log(1))[0].kind == "boot"


def test_the_log_leaves_the_filesystem_room_for_the_state(bench):
    small = """
import os, bw_firmware.flash_log as module
class Small:
    listdir, ilistdir, mkdir, stat = map(staticmethod, (os.listdir, os.ilistdir, os.mkdir, os.stat))
    statvfs = staticmethod(lambda _: (4096, 4096, 512, 18, 18, 0, 0, 0, 0, 255))
module.os = Small
"""
    chatter(bench)
    bench.do(1, small)
    try:
        assert bench.status(1)["log_full"]
    finally:
        bench.do(1, "import os, bw_firmware.flash_log as module; module.os = os")
    assert 0 < len(bench.flash_log(1)) <= 18 * 4096 - 65_536


def test_a_flash_that_refuses_writes_does_not_stop_the_mote(bench):
    chatter(bench)
    bench.run(1)
    shutil.rmtree(bench.folder(1) / "log")
    status = bench.status(1)
    assert status["log_full"]
    assert status["received"] > 150


def test_ctrl_c_in_the_middle_of_a_record_leaves_logs_that_pass(bench):
    interrupt = """
def write(data):
    del board.console.write
    board.console.write(data[:20])
    raise KeyboardInterrupt
board.console.write = write
board.time_us += 10_000_000
board.fed_us = board.time_us
try:
    board.firmware.poll()
except KeyboardInterrupt:
    board.firmware.stop()
"""
    bench.add(configure(1))
    bench.run(1)
    bench.do(1, interrupt)
    assert any("torn" in event.text for event in merge_copies({"console": bench.console(1)}, 1).events)
    for log in (bench.console(1), bench.flash_log(1)):
        assert merge_copies({"log": log}, 1).faults == []
