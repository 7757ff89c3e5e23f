"""Keeps track of boards whose ports change name, as native USB does at every reset."""

import os
import threading
import time
from collections.abc import Callable, Sequence
from typing import TypeVar

from beliefwire.deploy.flashing.esptool import BootloaderError
from beliefwire.deploy.flashing.repl import NoAnswerError
from beliefwire.deploy.usb.ports import Port, PortError, list_ports, require_ports
from beliefwire.errors import InputError

Result = TypeVar("Result")

_RETURN_S = 12.0
_LOOK_S = 0.2


class OtherBoardError(InputError):
    """The port now leads to another chip."""

    def __init__(self, device: str) -> None:
        super().__init__(f"{device} now leads to another board. Leave them plugged in, and try again.")


def choose_ports(devices: Sequence[str]) -> list[Port]:
    """These, or with none given, every port that may lead to a board."""
    if not devices:
        return require_ports()
    listed = {os.path.realpath(port.device): port for port in list_ports()}
    chosen = {os.path.realpath(device): device for device in devices}
    return [listed.get(real, Port(device, 0, 0, None)) for real, device in chosen.items()]


class Switchboard:
    """Each port belongs to one worker at a time. Ports that were there but not chosen are never opened."""

    def __init__(self, chosen: list[Port]) -> None:
        self._lock = threading.Lock()
        self._bystanders = {port.device for port in list_ports()} - {port.device for port in chosen}
        self._holders = {port.device: port for port in chosen}
        self._devices = {port: port.device for port in chosen}

    def device(self, port: Port) -> str:
        """The last known name of the board that was first seen at `port`."""
        return self._devices[port]

    def reach(self, port: Port, attempt: Callable[[str], Result]) -> Result:
        """Call `attempt` with the board's present device. It must check the MAC before any change."""
        deadline_s = None
        device: str | None = self._devices[port]
        others: set[str] = set()
        while True:
            if device:
                try:
                    return attempt(device)
                except OtherBoardError as error:
                    failure: InputError = error
                    others.add(device)
                    self._release(device, port)
                except (PortError, NoAnswerError, BootloaderError) as error:
                    failure = error
            deadline_s = deadline_s or time.monotonic() + _RETURN_S
            if time.monotonic() > deadline_s:
                raise failure
            time.sleep(_LOOK_S)
            device = self._next_device(port, others)

    def _release(self, device: str, port: Port) -> None:
        with self._lock:
            if self._holders.get(device) == port:
                del self._holders[device]

    def _next_device(self, port: Port, others: set[str]) -> str | None:
        listed = [each.device for each in list_ports()]
        last = self._devices[port]
        if self._holders.get(last) == port and (last in listed or os.path.exists(last)):
            return last
        self._release(last, port)
        with self._lock:
            for device in listed:
                if device not in self._bystanders | others and self._holders.setdefault(device, port) == port:
                    self._devices[port] = device
                    return device
        return None
