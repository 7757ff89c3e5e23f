"""Which chip is which mote. Port names and USB serial numbers repeat; a chip's MAC does not."""

import re
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

import tomlkit
from filelock import FileLock
from pydantic import Field

from beliefwire.errors import InputError
from beliefwire.formats.configuration import first_counter
from beliefwire.formats.toml import Section, VersionOne, read_toml
from beliefwire.storage import write_durably

_MAC = "^([0-9a-f]{2}:){5}[0-9a-f]{2}$"
_HEADING = "# Which chip has which mote's number. `beliefwire flash` keeps this file; do not delete it.\n"
_NEW_KEY = "delete the .key file, run `beliefwire init --key-only`, and flash every mote again"
_LEAP = 1 << 32  # more than a mote can count in 49 days
_COUNTER_LIMIT = (1 << 40) - _LEAP


class _RosterFile(Section):
    version: VersionOne
    flashed_unix_s: int = 0
    counter_lead: int = Field(default=0, ge=0)
    """How far the trial's counters are ahead of the clock."""
    motes: dict[Annotated[str, Field(pattern=_MAC)], int] = Field(default={})


def roster_path(trial_path: Path) -> Path:
    return trial_path.with_suffix(".roster")


def mac_text(mac: bytes | str) -> str:
    """`aa:bb:cc:dd:ee:ff`, from six bytes or any usual spelling."""
    digits = mac.hex() if isinstance(mac, bytes) else re.sub("[:. -]", "", mac.lower())
    if not re.fullmatch("[0-9a-f]{12}", digits):
        raise InputError(f"{mac!r} is not a MAC, such as 24:6f:28:01:02:03")
    return bytes.fromhex(digits).hex(":")


class Roster:
    """Kept beside the trial file, and read afresh each time, since several commands may be running."""

    def __init__(self, trial_path: Path, names: dict[int, str]) -> None:
        self.path = roster_path(trial_path)
        self._names = names

    def names(self) -> dict[str, str]:
        """Each mote's name, by MAC. The file holds numbers, so a renamed mote keeps its board."""
        return {
            mac: self._names[number] for mac, number in self._read().motes.items() if number in self._names
        }

    def mac_of(self, name: str) -> str | None:
        return next((mac for mac, holder in self.names().items() if holder == name), None)

    def assign(self, mac: str, name: str) -> None:
        """Any other chip that was this mote ceases to be."""
        number = next(number for number, held in self._names.items() if held == name)
        with self._editing() as roster:
            before = roster["motes"]
            roster["motes"] = {key: held for key, held in before.items() if held != number} | {mac: number}
            if not before.items() <= roster["motes"].items():
                # A board that lost its place may still be running, and count up to its successor's nonces.
                roster["counter_lead"] += _LEAP

    def next_counter(self, used: int = 0) -> int:
        """Where a mote flashed now starts counting its frames. From now on that is also above `used`."""
        with self._editing() as roster:
            now_s = int(time.time())
            if now_s < roster["flashed_unix_s"]:
                then = time.ctime(roster["flashed_unix_s"])
                raise InputError(
                    f"This computer's clock is behind the last flashing, on {then}, "
                    f"so nonces could repeat. Set the clock. If that date was the wrong one, {_NEW_KEY}."
                )
            roster["flashed_unix_s"] = now_s
            try:
                by_clock = first_counter(now_s)
            except ValueError as error:
                raise InputError(f"Set this computer's clock: {error}.") from error
            roster["counter_lead"] = max(roster["counter_lead"], used + 1 - by_clock)
            counter: int = by_clock + roster["counter_lead"]
            if counter >= _COUNTER_LIMIT:
                raise InputError(f"This key has run out of nonces, so {_NEW_KEY}.")
            return counter

    def forget_counters(self) -> None:
        """For a new key, under which none has been used."""
        with self._editing() as roster:
            roster["flashed_unix_s"] = roster["counter_lead"] = 0

    def _read(self) -> _RosterFile:
        return read_toml(self.path, _RosterFile) if self.path.exists() else _RosterFile(version=1)

    @contextmanager
    def _editing(self) -> Iterator[dict[str, Any]]:
        with FileLock(self.path.with_name(f".{self.path.name}.lock")):
            roster = self._read().model_dump()
            yield roster
            write_durably(self.path, (_HEADING + tomlkit.dumps(roster)).encode())
