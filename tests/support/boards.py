"""Sets boards up as `flash` leaves them, and runs their firmware on MicroPython against the stand-ins."""

import json
from pathlib import Path

import numpy as np
from cryptography.hazmat.primitives.ciphers.aead import AESCCM

import beliefwire
from beliefwire.formats.model import default_model
from beliefwire.formats.runs.records import Record, scan
from beliefwire.jobs.track.settings import Box, track_settings

STANDINS = Path(beliefwire.__file__).parent / "virtual" / "standins"
GUEST = Path(__file__).with_name("boards_guest.py")
KEY = bytes.fromhex("8d1f4c7a03b6e9520fa3d87c415e92b0")

ESPNOW = {"kind": "espnow", "channel": 6, "max_frame_bytes": 30, "duty_ppm": None}
LORA = {
    "kind": "lora",
    "region": "EU868",
    "freq_khz": 869_525,
    "power_dbm": 14,
    "max_frame_bytes": 30,
    "sf": 7,
    "bandwidth_khz": 125,
    "coding_rate": 5,
    "preamble": 8,
    "duty_ppm": None,
}
ONE_PERCENT = LORA | {"freq_khz": 868_100}

PLAIN = {"name": "plain"}
SX1262 = {
    "name": "sx1262",
    "led": [35, 1],
    "power": [[36, 0]],
    "battery": {"pin": 1, "scale_milli": 4900, "enable": [37, 0]},
    "lora": {"chip": "sx1262", "sck": 9, "mosi": 10, "miso": 11, "cs": 8, "reset": 12, "busy": 13, "dio1": 14}
    | {"tcxo_mv": 1800, "rx_enable": 38},
}
SX1276 = {
    "name": "sx1276",
    "pmu": {"sda": 21, "scl": 22},
    "lora": {"chip": "sx1276", "sck": 5, "mosi": 27, "miso": 19, "cs": 18, "reset": 23, "dio0": 26},
}
RADIOS = {"espnow": (ESPNOW, PLAIN), "sx1262": (LORA, SX1262), "sx1276": (LORA, SX1276)}


def configure(number, radio="espnow", **changes):
    settings, board = RADIOS[radio] if isinstance(radio, str) else radio
    config = {"version": 1, "mote": number, "mote_count": 4, "seed": 0, "kernels": None, "job": None}
    return config | {"role": "anchor", "radio": settings, "board": board} | changes


def tracking(number, sensor="rssi"):
    """The job's keys for one of three anchors."""
    model, positions_m = default_model(sensor), np.array([[0.0, 0, 0], [8, 0, 0], [0, 8, 0]])
    box = Box.around(positions_m, model.reach_m)
    settings = track_settings(model, ["a", "b", "c"], positions_m, box, 200, "compact")
    return {"job": "track", "track": settings[number - 1]}


def install(folder, config, first_counter=0, key=KEY):
    folder.mkdir(exist_ok=True)
    (folder / "config.json").write_text(json.dumps(config))
    secret = {"version": 1, "key": key.hex(), "first_counter": first_counter}
    (folder / "key.json").write_text(json.dumps(secret))


def sealed(frame, counter, key=KEY):
    """As docs/security.md specifies, by the `cryptography` package."""
    clear = frame[:1] + counter.to_bytes(5, "big")
    return clear + AESCCM(key, 4).encrypt(clear + b"BW1" + bytes(4), frame[1:], None)


def records_in(log, kind=None):
    return [item for _, item in scan(log) if isinstance(item, Record) and kind in (None, item.kind)]


class Bench:
    def __init__(self, worker, folder):
        self.call = worker.call
        self._folder = folder
        self.call("clear")

    def folder(self, number):
        return self._folder / str(number)

    def add(self, config, wiring=None, on=True, **secret):
        number = config["mote"]
        install(self.folder(number), config, **secret)
        self.call("add", number, str(self.folder(number)), wiring or config["board"])
        if on:
            self.call("power_on", number)

    def add_with_flash(self, config, block_count=64):
        self.add(config, on=False)
        self.call("fit_flash", config["mote"], block_count)
        self.call("power_on", config["mote"])

    def run(self, seconds):
        self.call("run", round(1000 * seconds))

    def do(self, number, code):
        return self.call("execute", number, code)

    def get(self, number, expression):
        return self.do(number, f"result = {expression}")

    def fault(self, number, name):
        self.do(number, f"board.faults.add({name!r})")

    def inject(self, number, data, rssi_dbm=-70):
        self.run(0.3)
        self.call("inject", number, [[data.hex(), rssi_dbm, 0]])
        self.run(0.01)

    def air(self, number):
        """That board's frames, as (start in s, airtime in s, bytes)."""
        frames = self.get(number, "air")
        return [(at / 1e6, us / 1e6, bytes.fromhex(data)) for by, at, us, data in frames if by == number]

    def console(self, number):
        return self.get(number, "board.console.data.decode()").encode()

    def flash_log(self, number):
        return b"".join(file.read_bytes() for file in sorted(self.folder(number).glob("log/*")))

    def records(self, number, kind=None):
        return records_in(self.console(number), kind)

    def status(self, number):
        """The next one that the board writes."""
        self.run(10.1)
        return self.records(number, "status")[-1].fields[0]
