"""The seal as whole boards use it."""

import binascii
import shutil

import pytest

from beliefwire.formats.configuration import first_counter
from support.boards import KEY, configure, install, sealed

HELLO = bytes((2, 15))
NOON_S = 1_800_000_000


def heard(bench):
    return [record.fields[1] for record in bench.records(1, "heard")]


def counters(bench, number):
    return [int.from_bytes(data[1:6], "big") for _, _, data in bench.air(number)]


def test_a_board_seals_as_the_cryptography_package_does(bench):
    bench.add(configure(4, role="beacon"))
    bench.run(3)
    frames = [data for _, _, data in bench.air(4)]
    assert len(frames) == 3
    assert frames == [sealed(bytes((4, 14)), counter) for counter in counters(bench, 4)]


def test_forged_replayed_and_foreign_frames_are_counted_and_dropped(bench):
    bench.add(configure(1, role="gateway"))
    good = sealed(HELLO, 5000)
    altered = [good[:at] + bytes((good[at] ^ 1,)) + good[at + 1 :] for at in range(len(good))]
    forged = [*altered, good + b"\0", sealed(HELLO, 5001, key=bytes(16))]
    foreign = [b"x", good[:-1], sealed(bytes((0, 15)), 1), sealed(bytes((5, 15)), 1)]
    twin = sealed(bytes((1, 15)), 1 << 30)
    for data in [*forged, *foreign, good, good, sealed(HELLO, 4999), twin]:
        bench.inject(1, data)
    status = bench.status(1)
    counts = [status[name] for name in ("forged", "foreign", "replayed", "twin", "received")]
    assert counts == [len(forged), len(foreign), 2, 1, 1]
    assert heard(bench) == [5000]


def test_nothing_accepted_before_a_power_cut_is_accepted_after_it(bench):
    bench.add(configure(1, role="gateway"))
    bench.add(configure(2, role="beacon", beacon_ms=100))
    bench.run(7.05)
    bench.call("switch_off", 2)
    before = heard(bench)
    bench.call("switch_on", 1)
    for _, _, data in bench.air(2):
        bench.inject(1, data)
    assert len(before) > 60
    assert heard(bench) == before


@pytest.mark.parametrize("rebooting", [(1,), (2,), (1, 2)])
def test_honest_frames_get_through_within_seconds_of_a_reboot(bench, rebooting):
    bench.add(configure(1, role="gateway"))
    bench.add(configure(2, role="beacon"))
    bench.run(20.5)
    for number in rebooting:
        bench.call("switch_on", number)
    before = len(heard(bench))
    bench.run(5.6)
    assert len(heard(bench)) > before


def test_a_new_key_forgets_the_old_trials_counters(bench):
    bench.add(configure(1, role="gateway"))
    bench.inject(1, sealed(HELLO, 5000))
    install(bench.folder(1), configure(1, role="gateway"), key=bytes(16))
    bench.call("switch_on", 1)
    bench.inject(1, sealed(HELLO, 7, key=bytes(16)))
    assert heard(bench) == [5000, 7]


def test_counters_rise_through_power_cuts_and_a_full_erase(bench):
    """The beacon sends as fast as it can, and reboots often, which uses counters up fastest."""
    config = configure(2, role="beacon", beacon_ms=1)
    bench.add(config, first_counter=first_counter(NOON_S))
    for _ in range(9):
        bench.run(0.1)
        bench.call("switch_on", 2)
    bench.run(0.1)
    bench.call("switch_off", 2)
    shutil.rmtree(bench.folder(2))
    install(bench.folder(2), config, first_counter(NOON_S + 1))
    bench.call("switch_on", 2)
    bench.run(0.1)
    used = counters(bench, 2)
    assert len(used) > 200
    assert used == sorted(set(used))


def test_boot_numbers_rise_after_a_full_erase(bench):
    bench.add(configure(2), first_counter=first_counter(NOON_S))
    bench.run(2)
    bench.call("switch_on", 2)
    bench.run(2)
    shutil.rmtree(bench.folder(2))
    install(bench.folder(2), configure(2), first_counter(NOON_S + 4))
    bench.call("switch_on", 2)
    bench.run(1)
    boots = [record.boot for record in bench.records(2, "boot")]
    assert len(boots) == 3
    assert boots == sorted(set(boots))


def test_a_mote_that_cannot_read_its_counters_does_not_send(bench):
    bench.add(configure(2, role="beacon"), on=False)
    (bench.folder(2) / "state.json").write_text('{"version": 1, "coun')
    bench.call("switch_on", 2)
    bench.run(5)
    assert bench.air(2) == []
    assert b"state.json" in bench.console(2)


@pytest.mark.parametrize("damage", ["", "zz", '"'])
def test_the_key_is_in_no_log_or_traceback(bench, damage):
    bench.add(configure(2, role="beacon"), on=False)
    file = bench.folder(2) / "key.json"
    file.write_text(file.read_text().replace(KEY.hex(), KEY.hex()[: 32 - len(damage)] + damage))
    bench.call("switch_on", 2)
    bench.run(2)
    if not damage:
        bench.do(2, "board.firmware.board.link._cipher = None")
        bench.run(2)
    others = [each.read_bytes() for each in bench.folder(2).rglob("*") if each.is_file() and each != file]
    decoded = repr(bench.records(2)).encode()
    everything = b"".join([bench.console(2), decoded, *others])
    assert b"Traceback" in everything
    for spelling in (
        KEY[:8],
        KEY[:8].hex().encode(),
        repr(KEY[:8])[2:-1].encode(),
        binascii.b2a_base64(KEY)[:8],
    ):
        assert spelling not in everything


def test_a_board_falls_silent_on_hearing_its_replacement(bench):
    bench.add(configure(2, role="beacon"), first_counter=first_counter(NOON_S))
    bench.inject(2, sealed(HELLO, first_counter(NOON_S - 60)))  # its own, from before it was flashed
    bench.run(2)
    bench.inject(2, sealed(HELLO, first_counter(NOON_S + 60)))
    assert bench.status(2)["twin"] == 1
    assert len(bench.air(2)) == 3
