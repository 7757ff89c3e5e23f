"""Where, how loud and how long a radio may send. The figures follow Semtech's LoRaMac-node, not the law."""

from bw_shared.airtime import airtime_us
from bw_shared.frames import HEADER_BYTES, SEAL_BYTES

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    Region = tuple[Any, tuple[int, ...], int, int | None]

WIFI_DBM = (2, 20)  # what ESP-IDF takes
_JAPAN = "AS923-JP"
# Semtech's -80 dBm in 200 kHz, less 2 dB since a LoRa receiver hears only 125 kHz of that.
_FREE_CHANNEL_DBM = -82


def _as923(first_khz: int, eirp_dbm: int = 16) -> "Region":
    """A plan's two default channels, which are 200 kHz wide."""
    bands = ((first_khz - 100, first_khz + 100, 10_000), (first_khz + 100, first_khz + 300, 10_000))
    return bands, (125,), eirp_dbm, 400


# Sub-bands as (lowest kHz, highest kHz, duty in ppm), bandwidths in kHz, dBm EIRP, and dwell time in ms.
REGIONS: "dict[str, Region]" = {
    "EU868": (
        (
            (863_000, 865_000, 1000),
            (865_000, 868_000, 10_000),
            (868_000, 868_600, 10_000),
            (868_700, 869_200, 1000),
            (869_400, 869_650, 100_000),
            (869_700, 870_000, 10_000),
        ),
        (125, 250),
        16,
        None,
    ),
    "US915": (((902_000, 928_000, None),), (500,), 30, None),  # narrower channels would have to hop
    "AS923": _as923(923_200),
    "AS923-1": _as923(923_200),
    "AS923-2": _as923(921_400),
    "AS923-3": _as923(916_600),
    "AS923-4": _as923(917_300),
    _JAPAN: _as923(923_200, 13),
}


def lawful(radio: "dict[str, Any]") -> "dict[str, Any]":
    """The table with its duty cycle and any duty to listen, or ValueError that says what would fit."""
    if radio["kind"] == "espnow":
        _require_range(radio, "channel", 1, 11)
        if "power_quarter_dbm" in radio:
            _require_range(radio, "power_quarter_dbm", 4 * WIFI_DBM[0], 4 * WIFI_DBM[1])
        _require_range(radio, "max_frame_bytes", HEADER_BYTES, 250 - SEAL_BYTES)
        return dict(radio, duty_ppm=radio.get("duty_ppm"))
    if radio.get("region") not in REGIONS:
        raise ValueError("LoRa needs a region: " + ", ".join(sorted(REGIONS)))
    bands, bandwidths_khz, eirp_dbm, dwell_ms = REGIONS[radio["region"]]
    if radio["bandwidth_khz"] not in bandwidths_khz:
        raise ValueError("bandwidth_khz must be " + " or ".join(map(str, bandwidths_khz)) + " in this region")
    antenna_dbi = radio.get("antenna_dbi")
    # Below 2 dBm, an SX1276 would send louder than asked.
    _require_range(radio, "power_dbm", 2, eirp_dbm - (2 if antenna_dbi is None else antenna_dbi))
    _require_range(radio, "sf", 7, 12)
    _require_range(radio, "coding_rate", 5, 8)
    _require_range(radio, "preamble", 6, 65_535)

    limits_ppm = [limit for limit in (_band_duty_ppm(radio, bands), radio.get("duty_ppm")) if limit]
    duty_ppm = min(limits_ppm) if limits_ppm else None
    most_us = 1800 * (duty_ppm or 1_000_000)  # half of an hour's allowance
    if dwell_ms:
        most_us = min(most_us, 1000 * dwell_ms)
    most_bytes = 255 - SEAL_BYTES
    while airtime_us(radio, most_bytes) > most_us:
        most_bytes -= 1
        if most_bytes < HEADER_BYTES:
            raise ValueError(f"no frame fits this region's {most_us // 1000} ms; lower sf")
    _require_range(radio, "max_frame_bytes", HEADER_BYTES, most_bytes)
    if radio["region"] == _JAPAN:
        return dict(radio, duty_ppm=duty_ppm, free_channel_dbm=_FREE_CHANNEL_DBM)
    return dict(radio, duty_ppm=duty_ppm)


def _band_duty_ppm(radio: "dict[str, Any]", bands: "list[tuple[int, int, int | None]]") -> "int | None":
    half_khz = (radio["bandwidth_khz"] + 1) // 2
    choices = []
    for low_khz, high_khz, duty_ppm in bands:
        if low_khz + half_khz <= radio["freq_khz"] <= high_khz - half_khz:
            return duty_ppm
        choices.append(f"{low_khz + half_khz} to {high_khz - half_khz}")
    raise ValueError("the channel must lie within one sub-band: freq_khz " + ", ".join(choices))


def _require_range(radio: "dict[str, Any]", key: str, least: int, most: int) -> None:
    if not least <= radio[key] <= most:
        raise ValueError(f"{key} must be from {least} to {most} with these settings, not {radio[key]}")
