"""Runs on MicroPython: boards on the stand-ins, in virtual time, on a medium that loses nothing."""

import sys

boards = {}
air = []  # [mote, start_us, airtime_us, hex] of every frame
_flying = []
_now_us = 0


def setup(standins):
    global world, Firmware, Hardware
    sys.path.insert(0, standins)
    sys.modules["gc"] = __import__("shared_heap")
    import world

    from bw_firmware.main import Firmware

    class Hardware(world.Hardware):
        def transmit(self, channel, data, airtime_us):
            air.append([self.number, self.time_us, airtime_us, data.hex()])
            _flying.append((self.time_us + airtime_us, self, channel, data))

        def uart_written(self, data):
            self.written.append(data.decode())
            if self.module:
                self.uart_input.extend(self.module.answer(data, self.time_us))
            self.uart_input.extend(self.answers.get(data.decode(), "").encode())

        def sleep_us(self, duration_us):
            self.time_us += duration_us
            if self.ctrl_c_us is not None and self.time_us >= self.ctrl_c_us:
                self.ctrl_c_us = None
                raise KeyboardInterrupt
            if self.in_foreground:
                _run_until(self.time_us)
                world.board = self

        ctrl_c_us = module = None
        in_foreground = False


def clear():
    global _now_us
    boards.clear()
    del air[:], _flying[:]
    _now_us = 0


def add(number, folder, wiring):
    board = boards[number] = Hardware(bytes((2, 0, 0, 0, 0, number)), wiring)
    board.number, board.folder, board.rssi_dbm = number, folder, -40 - number
    board.firmware, board.wake_us = None, None
    board.written, board.answers, board.resets = [], {}, []


def fit_flash(number, block_count):
    """Move its files to littlefs on a chip that takes time. `board.uses` has each stall's start and µs."""
    import os

    import flash_chip

    board = boards[number]
    files = {}
    for name in os.listdir(board.folder):
        with open(board.folder + "/" + name) as file:
            files[name] = file.read()

    def busy(duration_us, is_writing):
        if not board.uses or sum(board.uses[-1]) != board.time_us:
            board.uses.append([board.time_us, 0])
        board.uses[-1][1] += duration_us
        board.stall_us(duration_us)

    board.folder, board.uses = f"/beliefwire-mote-{number}", []
    blocks = flash_chip.freshly_flashed(board.folder, files, block_count)
    board.flash = flash_chip.FlashChip(blocks, busy, block_count)
    board.flash.mount(board.folder)


def power_on(number, cause=1):
    board = world.board = boards[number]
    board.time_us = board.wake_us = max(board.time_us, _now_us)
    board.power_on(cause)
    board.firmware = Firmware(board.folder, board.console)


def cut_power(number):
    board = boards[number]
    board.firmware = board.wake_us = board.receiver = None


def stop(number):
    board = world.board = boards[number]
    board.time_us = max(board.time_us, _now_us)
    board.firmware.stop()
    board.firmware = board.wake_us = None


def run(duration_ms):
    _run_until(_now_us + 1000 * duration_ms)


def _run_until(until_us):
    global _now_us
    while True:
        times_us = [each.wake_us for each in boards.values() if each.wake_us is not None]
        next_us = min(times_us + [frame[0] for frame in _flying] + [until_us + 1])
        if next_us > until_us:
            _now_us = max(_now_us, until_us)
            return
        _now_us = max(_now_us, next_us)
        for frame in [frame for frame in _flying if frame[0] <= _now_us]:
            _flying.remove(frame)
            end_us, sender, channel, data = frame
            for board in boards.values():
                if board is not sender:
                    board.deliver(channel, data, sender.rssi_dbm, sender.mac, end_us)
                    _wake(board)
        for board in boards.values():
            if board.wake_us is not None and board.wake_us <= _now_us:
                _poll(board)


def _wake(board):
    if board.firmware:
        board.wake_us = max(board.time_us, _now_us)


def _poll(board):
    world.board = board
    board.time_us = max(board.time_us, _now_us)
    try:
        sleep_ms = board.firmware.poll()
        board.wake_us = board.time_us + max(1000 * sleep_ms, 100)
    except world.Reset as reset:
        board.resets.append([board.time_us // 1000, reset.cause])
        power_on(board.number, reset.cause)


def inject(number, frames):
    """Each [hex, dBm, ms ago] arrives before the board next looks."""
    board = boards[number]
    for data, rssi_dbm, age_ms in frames:
        board.deliver(
            board.receiver._channel(), bytes.fromhex(data), rssi_dbm, bytes(6), _now_us - 1000 * age_ms
        )
    _wake(board)


def execute(number, code):
    """With `board`, its hardware. Returns what the code leaves in `result`."""
    world.board = boards[number]
    names = {"board": boards[number], "result": None, "air": air, "now_us": _now_us}
    exec(code, names)
    _wake(boards[number])
    return names["result"]


def at_repl(number, code):
    """Run code that blocks, while the other boards carry on. Returns what it printed."""
    import builtins
    import os

    board = world.board = boards[number]
    board.time_us = max(board.time_us, _now_us)
    printed, real_print = [], builtins.print
    builtins.print, board.in_foreground = printed.append, True
    os.chdir(board.folder)
    try:
        exec(code, {"board": board})
    finally:
        builtins.print, board.in_foreground = real_print, False
    return printed
