"""Plays a scenario's events against its boards, in virtual time."""

import heapq
import math

from bw_shared.rng import Rng

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from beliefwire.rehearsal.campaign.guest.airspace import Airspace
    from beliefwire.rehearsal.campaign.guest.rigged_board import NEVER, RiggedBoard
else:
    from airspace import Airspace
    from rigged_board import NEVER, RiggedBoard

_INPUT_POLL_US = 5000  # how often the firmware's own loop looks for input
_LONGEST_HELLO_BYTES = 11


class Storm:
    def __init__(
        self, seed: int, specs: "list[Any]", events: "list[Any]", boot: "Callable[[str, Any], Any]"
    ) -> None:
        self._rng = Rng(seed)
        self._events = events
        self.air = Airspace(self._rng)
        self.boards = {spec["mote"]: RiggedBoard(spec, self.air, boot) for spec in specs}
        self.now_us = 0
        self.struck: list[list[Any]] = []  # the events that found something to strike

    def run(self, until_us: int) -> None:
        boards = [self.boards[mote] for mote in sorted(self.boards)]
        while True:
            board = min(boards, key=_due_us)
            landing_us = self.air.flying[0][0] if self.air.flying else NEVER
            event_us = self._events[0][0] if self._events else NEVER
            self.now_us = max(self.now_us, min(landing_us, event_us, _due_us(board), until_us))
            if self.now_us >= until_us:
                return
            if landing_us <= self.now_us:
                self._land()
            elif event_us <= self.now_us:
                event = self._events.pop(0)
                if self._strike(*event[1:]):
                    self.struck.append(event)
            else:
                board.run(self.now_us)

    def is_over(self) -> bool:
        """Whether all that is left is for the firmware to recover."""
        return not (
            self._events
            or any(loss[0] > self.now_us for loss in self.air.losses)
            or any(
                _is_doomed(board) or (not board.powered and board.wake_us < NEVER)
                for board in self.boards.values()
            )
        )

    def _land(self) -> None:
        flight = heapq.heappop(self.air.flying)
        end_us, _, _, channel, data = flight
        for mote in self.air.hearers(flight, sorted(self.boards)):
            board = self.boards[mote]
            if board.powered:
                rssi_dbm = int(-40 - 20 * math.log10(board.distance_m())) + self._rng.below(5) - 2
                board.deliver(channel, data, rssi_dbm, bytes(6), end_us)
                looks_us = max(board.time_us, end_us + self._rng.below(_INPUT_POLL_US))
                board.wake_us = min(board.wake_us, looks_us)

    def _strike(self, kind: str, mote: int, duration_us: int, detail: "Any") -> bool:
        if kind in ("burst loss", "partition"):
            self.air.losses += [[self.now_us + duration_us] + loss for loss in detail]  # noqa: RUF005
        elif kind in ("forgery", "replay"):
            return self.air.resend(self.now_us, kind == "forgery")
        elif kind == "dead leader":
            leaders = [flight[2] for flight in self.air.genuine if len(flight[4]) > _LONGEST_HELLO_BYTES]
            board = self.boards[leaders[-1] if leaders else mote]
            board.time_us = max(board.time_us, self.now_us)
            board.end_life("power cut", 0)
            board.wake_us = NEVER
        elif self.boards[mote].powered:
            self._strike_board(self.boards[mote], kind, duration_us, detail)
        else:
            return False
        return True

    def _strike_board(self, board: RiggedBoard, kind: str, duration_us: int, detail: "Any") -> None:
        if kind == "power cut":
            board.cut_us, board.off_us = max(board.time_us, self.now_us) + detail, duration_us
        elif kind == "power cut while writing":
            board.writes_to_cut, board.off_us = detail, duration_us
        elif kind == "crash":
            board.must_crash = True
        elif kind == "radio fault":
            board.faults.add(detail)
        else:
            board.time_us = max(board.time_us, self.now_us)
            board.stop(duration_us)
            if kind == "reflash":
                board.reflash(detail)


def _due_us(board: RiggedBoard) -> int:
    return min(board.wake_us, board.cut_us)


def _is_doomed(board: RiggedBoard) -> bool:
    return board.powered and (board.must_crash or min(board.cut_us, board.writes_to_cut) < NEVER // 2)
