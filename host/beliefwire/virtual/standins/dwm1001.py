"""The UART of a DWM1001 that runs PANS, after LEAPS's guide and its users' transcripts."""

_DOUBLE_RETURN_US = 1_000_000
_REFUSAL = b"\x40\x01\x01"  # to any text, outside the shell
_PROMPT = b"dwm> "


class Dwm1001:
    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self.is_streaming = self.is_in_shell = False
        self._return_us: int | None = None
        self._last_command = b""

    def answer(self, keys: bytes, now_us: int) -> bytes:
        """To a command with its return, or a return alone."""
        command = keys.rstrip(b"\r")
        if not self.is_in_shell:
            earlier_us, self._return_us = self._return_us, now_us
            if command or earlier_us is None or now_us - earlier_us > _DOUBLE_RETURN_US:
                return _REFUSAL
            self.is_in_shell = True
            return b"\r\nDWM1001 TWR Real Time Location System\r\n\r\n" + _PROMPT
        self._last_command = command or self._last_command  # a return alone is taken to repeat it
        if self._last_command == b"lec":
            self.is_streaming = not self.is_streaming
        elif self._last_command == b"reset":
            self.reset()
            return command + b"\r\n"
        return command + b"\r\n" + _PROMPT
