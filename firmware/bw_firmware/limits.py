"""Checks the radio's settings once, without keeping the regions' table and messages in the heap."""

from bw_firmware.system import unload

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def lawful_radio(radio: "dict[str, Any]") -> "dict[str, Any]":
    from bw_shared.regions import lawful

    unload("bw_shared", "regions")
    return lawful(radio)
