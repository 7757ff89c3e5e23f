import numpy as np
import pytest

from bw_shared.airtime import DutyAccount, airtime_us
from bw_shared.frames import SEAL_BYTES

LORA = {"kind": "lora", "bandwidth_khz": 125, "coding_rate": 5, "preamble": 8, "duty_ppm": 10_000}
# For 64 bytes at SF7 to SF12, as micropython-lib's lora driver computes them.
DRIVER_MS = {125: [118.0, 215.6, 390.1, 698.4, 1560.6, 2793.5], 500: [29.5, 53.9, 97.5, 174.6, 328.7, 616.4]}


@pytest.mark.parametrize("bandwidth_khz", DRIVER_MS)
def test_lora_airtime_matches_the_driver(bandwidth_khz):
    radios = [{**LORA, "sf": sf, "bandwidth_khz": bandwidth_khz} for sf in range(7, 13)]
    times_ms = [airtime_us(radio, 64 - SEAL_BYTES) / 1000 for radio in radios]
    assert times_ms == pytest.approx(DRIVER_MS[bandwidth_khz], abs=0.051)


@pytest.mark.parametrize("sf", [7, 12])
def test_a_greedy_sender_that_reboots_fills_but_never_exceeds_one_percent_of_an_hour(sf):
    radio = {**LORA, "sf": sf, "max_frame_bytes": 55}
    rng = np.random.default_rng(sf)
    account, sent = DutyAccount(radio, 0), []
    while (now_ms := account.clear_ms) < 4 * 3_600_000:
        size = int(rng.integers(2, 56))
        assert account.allows(now_ms, size) and not account.allows(now_ms - 1, size)
        account.charge(now_ms, size)
        sent.append((now_ms, airtime_us(radio, size) / 1000))
        if rng.random() < 0.05:
            account = DutyAccount(radio, now_ms + 1)
    starts_ms, lengths_ms = np.transpose(sent)
    busiest_ms = max(
        lengths_ms[(starts_ms >= start) & (starts_ms < start + 3_600_000)].sum() for start in starts_ms
    )
    assert 32_000 < busiest_ms <= 36_000
    assert not account.allows(10**9, 56)


def test_an_espnow_frame_takes_its_preamble_and_a_microsecond_a_bit():
    assert airtime_us({"kind": "espnow"}, 33 - SEAL_BYTES) == 192 + 8 * (43 + 33)
