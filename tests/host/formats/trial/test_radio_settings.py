"""Power and regions, from a trial file to a mote's `radio` table."""

import pytest

from beliefwire.deploy.plan import make_plan
from beliefwire.errors import InputError
from beliefwire.trial import load_trial
from support.trials import beliefwire, make_trial

# From LoRaMac-node's RegionAS923.c: each plan's offset from 923.2 MHz in kHz, and its dBm EIRP.
PLANS = {
    "AS923": (0, 16),
    "AS923-1": (0, 16),
    "AS923-2": (-1800, 16),
    "AS923-3": (-6600, 16),
    "AS923-4": (-5900, 16),
    "AS923-JP": (0, 13),
}


@pytest.mark.parametrize("region", PLANS)
def test_each_plan_of_as923_has_its_own_channels_and_power(tmp_path, region):
    offset_khz, eirp_dbm = PLANS[region]

    def radio(**keys):
        return make_trial(tmp_path, region=region.lower(), radio={"kind": "lora"} | keys).radio

    beliefwire("init", tmp_path / "new.toml", "--board", "t3", "--radio", "lora", "--region", region)
    for table in (radio(), load_trial(tmp_path / "new.toml").radio):
        assert (table["freq_khz"], table["power_dbm"]) == (923_200 + offset_khz, eirp_dbm - 2)
        assert ("free_channel_dbm" in table) == (region == "AS923-JP")
    assert radio(frequency_mhz=(923_400 + offset_khz) / 1000)["duty_ppm"] == 10_000
    for unlawful in ({"power_dbm": eirp_dbm - 1}, {"frequency_mhz": (923_600 + offset_khz) / 1000}):
        with pytest.raises(InputError, match="limits"):
            radio(**unlawful)


def test_a_site_in_japan_needs_japans_plan_to_send_but_not_to_be_opened(tmp_path):
    def trial(region, latitude, longitude):
        site = {"latitude": latitude, "longitude": longitude}
        return make_trial(tmp_path, region=region, radio={"kind": "lora"}, site=site, beacon_ms=10_000)

    for site in ((35.68, 139.77), (26.21, 127.68), (43.06, 141.35)):  # Tokyo, Naha, Sapporo
        assert make_plan(trial("AS923-JP", *site))
        opened = trial("AS923", *site)
        with pytest.raises(InputError, match="AS923-JP"):
            make_plan(opened)
    for site in ((25.03, 121.56), (1.35, 103.82)):  # Taipei, Singapore
        assert make_plan(trial("AS923", *site))


@pytest.mark.parametrize(("power_dbm", "quarters"), [(8.5, 34), (2, 8), (14, 56), (20, 80), (None, None)])
def test_espnows_power_reaches_the_mote_only_if_it_is_given(tmp_path, power_dbm, quarters):
    given = {"power_dbm": power_dbm} if power_dbm else {}
    assert make_trial(tmp_path, radio={"kind": "espnow"} | given).radio.get("power_quarter_dbm") == quarters


@pytest.mark.parametrize(("kind", "power_dbm"), [("espnow", 21), ("espnow", 1), ("lora", 8.5)])
def test_a_power_that_the_chip_cannot_give_is_refused(tmp_path, kind, power_dbm):
    with pytest.raises(InputError, match="power_dbm"):
        make_trial(tmp_path, region="EU868", radio={"kind": kind, "power_dbm": power_dbm})
