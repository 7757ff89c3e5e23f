"""Chooses the boards to collect from, and downloads them all at once."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from beliefwire.deploy.collecting.collection import SETUP_NAME, Collection
from beliefwire.deploy.collecting.download import download
from beliefwire.deploy.collecting.listener import Listener, check_port_count
from beliefwire.deploy.flashing.switchboard import choose_ports
from beliefwire.deploy.flashing.workers import for_each
from beliefwire.deploy.usb.ports import Port, list_ports
from beliefwire.errors import InputError


def ports_to_read(folder: Path, devices: Sequence[str], is_listening: bool) -> list[Port]:
    """A collection that was begun can be finished again without any board."""
    if not (is_listening or devices or list_ports()) and (folder / SETUP_NAME).exists():
        return []
    ports = choose_ports(devices)
    check_port_count([port.device for port in ports])
    return ports


def download_all(
    collection: Collection, devices: Sequence[str], erase: bool, say: Callable[[str], None]
) -> bool:
    """Returns whether all were done."""
    with Listener(collection, devices, say=lambda _: None) as listener:  # the download will say what is wrong
        listener.stop_boards()
    results = for_each([(device, device) for device in devices], partial(download, collection, erase))
    for device, result in zip(devices, results, strict=True):
        say(f"{device}: NOT DONE. {result}" if isinstance(result, InputError) else str(result))
    return not any(isinstance(result, InputError) for result in results)
