"""Programs that the host runs inside a MicroPython runtime."""

from pathlib import Path


def guest_path(name: str) -> Path:
    return Path(__file__).with_name(f"{name}.py")
