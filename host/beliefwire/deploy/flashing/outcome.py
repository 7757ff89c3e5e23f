"""How each board fared, and what the command then says and returns."""

from dataclasses import dataclass

from beliefwire.deploy.flashing.selftest import Verdict
from beliefwire.errors import InputError


@dataclass(frozen=True)
class Outcome:
    device: str
    result: Verdict | InputError
    name: str | None = None
    mac: str | None = None

    @property
    def exit_code(self) -> int:
        return 2 if isinstance(self.result, InputError) else int(bool(self.result.failures))

    def text(self) -> str:
        who = f"{self.name} ({self.mac}) on {self.device}" if self.name else self.device
        if isinstance(self.result, InputError):
            return f"{who}: NOT DONE. {self.result}"
        heading = f"{who}: {'FAILED' if self.result.failures else 'ok'}. {self.result.facts}"
        return "\n  ".join([heading, *self.result.failures, *self.result.warnings])
