"""Flash that takes time: real littlefs on a chip with estimated timings, in virtual time."""

import pytest

from support.boards import configure, tracking

LISTEN = {"kind": "beacon_rssi", "beacon": 4}
STEP_US = 130_000
TIMED_STEPS = f"""
board.steps_us = []
def time_steps(tracker):
    step = tracker.step
    def timed_step(*arguments):
        board.time_us += {STEP_US}
        board.steps_us.append(board.time_us)
        return step(*arguments)
    tracker.step = timed_step
time_steps(board.firmware.board.mote.job._filter)
"""


@pytest.mark.parametrize(("radio", "period_ms"), [("espnow", 430), ("espnow", 1000), ("sx1262", 1450)])
def test_nothing_is_written_to_flash_between_a_step_and_its_frame(bench, radio, period_ms):
    sonar = {"kind": "hcsr04", "trigger": 4, "echo": 5, "period_ms": period_ms}
    bench.add_with_flash(configure(1, radio, sensor=sonar, **tracking(1, "range")))
    bench.run(2)
    bench.do(1, TIMED_STEPS)
    for turn in range(30):
        bench.do(1, f"board.echo_us = {8000 + 6000 * (turn % 3)}")
        bench.run(1)
    steps_us = bench.get(1, "board.steps_us")
    starts_us = [1e6 * start_s for start_s, _, data in bench.air(1) if start_s > 2.2 and len(data) > 11]
    waits_us = [start_us - max(us for us in steps_us if us <= start_us + 1) for start_us in starts_us]
    assert len(waits_us) > 10
    assert max(waits_us) < 1000


def test_a_long_log_never_stalls_the_board_for_half_a_second(bench):
    """With littlefs as an ESP32 mounts it, this log's longest stall is several times that."""
    bench.add_with_flash(configure(1, role="gateway"), block_count=512)
    bench.run(1)
    earlier = "for n in range(50): open(board.folder + '/log/0000000000-%05d.log' % (n + 1000), 'w').close()"
    bench.do(1, earlier + "\nboard.watchdog_ms = None")
    bench.add(configure(4, role="beacon", beacon_ms=200))
    bench.run(20)
    bench.do(1, "board.uses.clear()")
    bench.run(60)
    stalls_us = [duration_us for _, duration_us in bench.get(1, "board.uses")]
    assert len(stalls_us) > 60
    assert max(stalls_us) < 500_000
    assert sum(stalls_us) < 0.13 * 60e6


@pytest.mark.parametrize(("radio", "beacon_ms"), [("sx1262", 415), ("sx1276", 430)])
def test_a_lora_frame_that_ends_during_a_flash_write_keeps_its_time(bench, radio, beacon_ms):
    bench.add_with_flash(configure(1, radio, sensor=LISTEN))
    bench.add(configure(4, radio, role="beacon", beacon_ms=beacon_ms))
    bench.run(60)
    frames, uses = bench.air(4), bench.get(1, "board.uses")
    ends_us = [1e6 * (start_s + airtime_s) for start_s, airtime_s, _ in frames]
    assert sum(at < end_us < at + us - 20_000 for end_us in ends_us for at, us in uses) > 10
    boot_ms = bench.get(1, "board.boot_us") / 1000
    times_ms = [boot_ms + record.time_ms for record in bench.records(1, "reading")]
    errors_ms = [min(abs(time_ms - 1000 * start_s) for start_s, _, _ in frames) for time_ms in times_ms]
    assert len(errors_ms) > 100
    assert max(errors_ms) <= 10  # a counter tells the time to 8 ms


SLOW_STEPS = """
def watch(job, recorder, clock):
    flush, begin_ms, steps = recorder.flash.flush, clock.now_ms() + {after_ms}, job.steps + 4
    def poll(now_ms, clear_ms):
        if now_ms < begin_ms or job.steps == steps:
            return begin_ms if now_ms < begin_ms else now_ms + 1000
        board.time_us += 250_000
        job.steps += 1
        return now_ms
    job.poll, board.flushes_us = poll, []
    recorder.flash.flush = lambda: flush() or board.flushes_us.append(board.time_us - now_us)
    recorder.write(clock.now_ms(), ["mark"])
watch(board.firmware.board.mote.job, board.firmware._recorder, board.firmware._clock)
"""


@pytest.mark.parametrize("after_ms", [0, 240, 395, 495])
def test_a_record_reaches_the_flash_within_a_second_though_slow_steps_follow_each_other(bench, after_ms):
    bench.add_with_flash(configure(1))
    bench.run(3)
    bench.do(1, SLOW_STEPS.format(after_ms=after_ms))
    bench.run(3)
    assert bench.get(1, "board.flushes_us")[0] < 1_000_000
