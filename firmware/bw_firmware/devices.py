"""What the loop needs of the devices that it is given. Only the type checker imports this."""

from typing import Protocol


class Clock(Protocol):
    def now_ms(self) -> int:
        """Since boot. Never wraps."""


class Radio(Protocol):
    def receive(self) -> tuple[int, bytes] | None:
        """When the oldest waiting frame finished arriving, and the frame. Never blocks."""

    def send(self, frame: bytes) -> None:
        """Broadcast the frame now."""


class Transceiver(Protocol):
    """A radio chip, which carries sealed frames. It may raise OSError, RuntimeError or ValueError."""

    due_ms: int | None  # when `receive` must next be called, even if nothing arrives

    def receive(self) -> tuple[int, bytes, int] | None:
        """When the oldest waiting frame finished arriving, the frame, and its dBm. Never blocks."""

    def send(self, sealed: bytes) -> int | None:
        """Broadcast now, and return when the frame started. None if it must yield to a busy channel."""

    def start(self) -> None:
        """Reset the chip, and listen."""

    def stop(self) -> None: ...


class Stream(Protocol):
    def write(self, __data: bytes) -> object: ...


class Sensor(Protocol):
    def read(self) -> tuple[int, list[int]] | None:
        """The time and values of the oldest waiting reading. Never blocks."""
