"""About once a period, a mote sends its newest reading and logs the mean of all that it holds."""

from bw_shared.airtime import period_ms
from bw_shared.compat import const
from bw_shared.frames import frame_kind
from bw_shared.job import Job
from bw_shared.readings import is_usable
from bw_shared.rng import Rng

from .wire import READING, frame_bytes, pack_reading, values_in

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from bw_shared.kernels import Kernels

_KEPT_PERIODS = const(5)  # then a silent mote no longer counts


class Average(Job):
    def __init__(self, config: "dict[str, Any]", kernels: "Kernels", seed: int) -> None:
        super().__init__(config, kernels, seed)
        self._mote: int = config["mote"]
        self._settings = config["average"]
        self._frame_bytes = frame_bytes(self._settings["features"])
        self._period_ms: int = max(self._settings["period_ms"], period_ms(config["radio"], self._frame_bytes))
        self._rng = Rng(seed)
        self._due_ms = self._rng.below(self._period_ms)
        self._unsent = b""
        self._held: dict[int, tuple[int, bytes]] = {}  # by sender, when it spoke and its frame

    def on_reading(self, time_ms: int, values: "list[int]") -> None:
        if is_usable(values, self._settings["features"], self._settings["codes"]):
            self._unsent = pack_reading(self._mote, values)

    def on_frame(self, sent_ms: int, frame: bytes) -> None:
        if frame_kind(frame) == READING and len(frame) == self._frame_bytes:
            self._held[frame[0]] = sent_ms, frame

    def poll(self, now_ms: int, clear_ms: int) -> int:
        if now_ms >= max(self._due_ms, clear_ms):
            # At random, so that no two motes keep colliding.
            self._due_ms = now_ms + self._period_ms // 2 + self._rng.below(self._period_ms)
            if self._unsent:
                self.frames.append(self._unsent)
                self._held[self._mote], self._unsent = (now_ms, self._unsent), b""
            self._log_mean(now_ms - _KEPT_PERIODS * self._period_ms)
        return max(self._due_ms, clear_ms)

    def _log_mean(self, since_ms: int) -> None:
        """With the frames that it is made of, so that `verify` can follow it. Dicts have no order here."""
        frames = sorted([frame for sent_ms, frame in self._held.values() if sent_ms >= since_ms])
        if count := len(frames):
            readings = [values_in(frame) for frame in frames]
            sums = [sum([each[at] for each in readings]) for at in range(self._settings["features"])]
            self.records.append(["average", [(each + count // 2) // count for each in sums], frames])


JOB = Average
