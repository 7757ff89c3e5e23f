"""A board whose power can fail at any moment, and which notes all that can be seen of it."""

import math

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from beliefwire.rehearsal.campaign.guest.airspace import Airspace
    from beliefwire.virtual.standins import flash_chip, world
else:
    import flash_chip
    import world

NEVER = 1 << 60
_BOOTLOADER_US = 400_000
_RANGING_US = 20_000


class RiggedBoard(world.Hardware):
    """Firmware that loses power in the middle of a pass runs on to its end, but nothing sees what it does."""

    def __init__(self, spec: "dict[str, Any]", air: "Airspace", boot: "Callable[[str, Any], Any]") -> None:
        super().__init__(bytes((2, 0, 0, 0, 0, spec["mote"])), spec["wiring"])
        self.spec = spec
        self.powered = self.must_crash = False
        self.wake_us = self.time_us = spec["start_us"]
        self.cut_us = self.writes_to_cut = NEVER
        self.off_us = 0
        self.lives: list[dict[str, Any]] = []
        self.stored_log = ""
        self.accepted: list[list[Any]] = []
        self.ticks_offset_ms = spec["ticks_offset_ms"]
        self.console = self  # type: ignore[assignment]
        self._air = air
        self._boot = boot
        self._folder = f"/beliefwire-mote-{spec['mote']}"
        self._blocks = flash_chip.freshly_flashed(self._folder, spec["files"])
        self._erasures = 0
        self._next_cause = world.PWRON_RESET
        self._firmware: Any = None

    def run(self, now_us: int) -> None:
        """Boot, or make one pass of the loop."""
        world.board = self
        self.sleep_us(max(now_us - self.time_us, 0))
        if not self.powered:
            if now_us >= self.wake_us:
                self._start()
            return
        board = self._firmware.board
        steps = board.mote.job.steps if board else 0
        try:
            sleep_us = max(1000 * self._firmware.poll(), 100)
        except world.Reset as reset:
            self.end_life("watchdog" if reset.cause == world.WDT_RESET else "reset", 0, reset.cause)
            return
        if board and board.mote.job.steps > steps:
            self.sleep_us(self.spec["step_us"])
        if not board and self._firmware.board:
            self._tap(self._firmware.board)
        if self.powered:
            self.wake_us = self.time_us + (min(sleep_us, _RANGING_US) if self.uart_input else sleep_us)

    def end_life(self, ending: str, off_us: int, cause: int = world.PWRON_RESET) -> None:
        if self.powered:
            self.lives[-1].update(ending=ending, end_us=self.time_us)
            self.powered, self.receiver, self._next_cause = False, None, cause
            self.cut_us = self.writes_to_cut = NEVER
            self.wake_us = self.time_us + off_us + _BOOTLOADER_US
            self._blocks = self.flash.snapshot()

    def stop(self, off_us: int) -> None:
        """As Ctrl-C does."""
        if self.powered:
            world.board = self
            self.watchdog_ms, self.cut_us, self.writes_to_cut = None, NEVER, NEVER
            self._firmware.stop()
            self.end_life("stop", off_us, world.HARD_RESET)

    def collect_log(self) -> None:
        self.stored_log += flash_chip.stored_log(self._folder, self._blocks)

    def reflash(self, files: "dict[str, str]") -> None:
        self.collect_log()
        self._blocks = flash_chip.freshly_flashed(self._folder, files)
        self._erasures += 1

    def distance_m(self) -> float:
        """To the target, which walks in a circle."""
        angle = self.time_us / 10e6
        x_m, y_m = self.spec["position_m"]
        return math.sqrt((x_m - 3 * math.cos(angle)) ** 2 + (y_m - 3 * math.sin(angle)) ** 2)

    def write(self, line: bytes) -> None:
        if self.powered:
            self.lives[-1]["printed"].append([self.time_us, line.decode()])

    def sleep_us(self, duration_us: int) -> None:
        self.time_us += duration_us
        if self.time_us >= self.cut_us:
            self.time_us = self.cut_us
            self.end_life("power cut", self.off_us)
        elif self.powered and duration_us >= 1_000_000 and "no_mem" in self.faults:
            self.lives[-1]["blocked_us"] = 2_000_000

    def uptime_ms(self, at_us: int) -> int:
        drift_us = (at_us - self.boot_us) * self.spec["drift_ppm"] // 1_000_000
        return super().uptime_ms(at_us + drift_us)

    def transmit(self, channel: str, data: bytes, airtime_us: int) -> None:
        if self.powered:
            self._air.send(self.spec["mote"], self.time_us, airtime_us, channel, data)

    def pump(self) -> None:
        if self.must_crash:
            self.must_crash = False
            raise MemoryError("injected")

    def uart_written(self, data: bytes) -> None:
        """A RYUW122 answers."""
        self.uart_input.extend(b"+OK\r\n")
        if data.startswith(b"AT+ANCHOR_SEND="):
            self.uart_input.extend(f"+ANCHOR_RCV=TARGET01,0,,{int(100 * self.distance_m())} cm\r\n".encode())

    def _start(self) -> None:
        self.power_on(self._next_cause)
        self.powered, self.wake_us = True, self.time_us
        self.lives.append({"printed": [], "blocked_us": 0})
        self.flash = flash_chip.FlashChip(self._blocks, self._use_flash)
        self.flash.mount(self._folder)
        self._firmware = self._boot(self._folder, self)

    def _use_flash(self, duration_us: int, is_writing: bool) -> None:
        self.writes_to_cut -= is_writing
        if self.writes_to_cut == 0:
            self.cut_us = self.time_us
        self.stall_us(duration_us)

    def _tap(self, board: "Any") -> None:
        """Pair each frame that the job is given with the bytes that last came from the radio."""
        from_radio, from_link = board.radio.receive, board.link.receive
        last = [b""]

        def radio_receive() -> "Any":
            arrival = from_radio()
            last[0] = arrival[1] if arrival else last[0]
            return arrival

        def link_receive() -> "Any":
            arrival = from_link()
            if arrival and self.powered:
                self.accepted.append([self._erasures, last[0].hex(), arrival[1].hex()])
            return arrival

        board.radio.receive, board.link.receive = radio_receive, link_receive
