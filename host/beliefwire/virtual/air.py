"""Carries virtual boards' frames through the emulator's medium, a channel at a time."""

import heapq
import math
import random
from collections.abc import Callable, Sequence
from functools import partial
from itertools import count
from typing import Protocol

from beliefwire.formats.configuration.radios import emulated_radio
from beliefwire.virtual.emulator.medium import Medium, Transmission
from beliefwire.virtual.site import PathLoss, Point


class Station(Protocol):
    @property
    def mac(self) -> str: ...

    def position_m(self, time_s: float) -> Point: ...

    def hear(self, channel: str, data: bytes, rssi_dbm: int, mac: str, end_us: int) -> None: ...


class Air:
    def __init__(self, stations: Sequence[Station], path_loss: PathLoss, seed: int) -> None:
        self._stations = stations
        self._path_loss = path_loss
        self._seed = seed
        self._rng = random.Random(f"air {seed}")
        self._media: dict[str, Medium] = {}
        self._events: list[tuple[int, int, int, Callable[[], None]]] = []
        self._order = count()
        self.noise_start_us: int | None = None
        """Once set, a link's noise depends only on the seed and the whole seconds since then."""

    @property
    def next_event_us(self) -> int | None:
        return self._events[0][0] if self._events else None

    def send(self, station: Station, start_us: int, channel: str, data: bytes, airtime_us: int) -> None:
        sender = self._stations.index(station)
        self._at(start_us, sender, partial(self._begin, sender, start_us, channel, data, airtime_us))

    def run_until(self, time_us: int) -> None:
        while self._events and self._events[0][0] <= time_us:
            heapq.heappop(self._events)[-1]()

    def _at(self, time_us: int, sender: int, action: Callable[[], None]) -> None:
        # Ties go by board, not by whose process happened to answer first.
        heapq.heappush(self._events, (time_us, sender, next(self._order), action))

    def _begin(self, sender: int, now_us: int, channel: str, data: bytes, airtime_us: int) -> None:
        if channel not in self._media:
            kind = "lora" if channel.startswith("lora") else "espnow"
            self._media[channel] = Medium(emulated_radio(kind, 0, 0), self._reaches, self._seed)
        medium = self._media[channel]
        if deferral_us := medium.deferral_us(now_us):
            self.send(self._stations[sender], now_us + deferral_us, channel, data, airtime_us)
            return
        transmission = medium.begin(sender, data, now_us)
        transmission.end_us = now_us + airtime_us  # only the board knows how its radio is set
        self._at(transmission.end_us, sender, partial(self._end, channel, transmission))

    def _end(self, channel: str, sent: Transmission) -> None:
        for listener in self._media[channel].end(sent, list(range(len(self._stations)))):
            rng = self._rng
            if self.noise_start_us is not None:
                second = (sent.end_us - self.noise_start_us) // 1_000_000
                rng = random.Random(f"{self._seed} {sent.sender} {listener} {second}")
            rssi_dbm = self._path_loss.rssi_dbm(self._distance_m(sent.sender, listener, sent.end_us), rng)
            mac = self._stations[sent.sender].mac
            self._stations[listener].hear(channel, sent.frame, rssi_dbm, mac, sent.end_us)

    def _reaches(self, sender: int, listener: int, time_us: int) -> bool:
        return self._path_loss.reaches(self._distance_m(sender, listener, time_us), self._rng)

    def _distance_m(self, one: int, other: int, time_us: int) -> float:
        return math.dist(*(self._stations[each].position_m(time_us / 1e6) for each in (one, other)))
