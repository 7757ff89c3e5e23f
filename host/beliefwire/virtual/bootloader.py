"""Joins a virtual board's serial line to the mock ROM bootloader while esptool is talking."""

import asyncio
import json
import socket
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

from beliefwire.errors import InputError

SLIP_END = b"\xc0"
SYNC_START = b"\xc0\x00\x08\x24\x00"


class BootloaderServer:
    def __init__(self) -> None:
        self._requests, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        script = Path(__file__).with_name("bootloader_server.py")
        with theirs:
            self._process = subprocess.Popen(
                [sys.executable, "-P", str(script)], stdin=theirs.fileno(), start_new_session=True
            )
        if not self._requests.recv(16):
            self.close()
            raise InputError("esp32-mock-bootloader did not start. Install the `rehearsal` extra again.")

    def connect(self, chip: str, mac: str, flash: Path) -> socket.socket:
        ours, theirs = socket.socketpair()
        with theirs:
            socket.send_fds(self._requests, [json.dumps([chip, mac, str(flash)]).encode()], [theirs.fileno()])
        return ours

    def close(self) -> None:
        self._requests.close()
        self._process.wait()


class BootloaderSession:
    """A pseudo-terminal has no DTR or RTS, so a SYNC frame stands for esptool's reset into the bootloader."""

    def __init__(self, line: socket.socket, on_output: Callable[[bytes], None]) -> None:
        self.past_sync = False
        self._line = line
        self._on_output = on_output
        asyncio.get_running_loop().add_reader(line, self._read)

    def send(self, frame: bytes) -> None:
        self.past_sync |= not frame.startswith(SYNC_START)
        self._line.sendall(frame)

    def close(self) -> None:
        asyncio.get_running_loop().remove_reader(self._line)
        self._line.close()

    def _read(self) -> None:
        if data := self._line.recv(1 << 16):
            self._on_output(data)
        else:
            asyncio.get_running_loop().remove_reader(self._line)
