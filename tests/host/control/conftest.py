import pytest

from beliefwire.deploy.usb.clock import using_clock
from support.boards import STANDINS
from support.deployment import GUEST, Field


@pytest.fixture(scope="session")
def field_worker(micropython):
    with micropython.start(GUEST, heap_bytes=3 << 20) as worker:
        worker.call("setup", str(GUEST.parent), str(STANDINS))
        yield worker


@pytest.fixture
def field(field_worker, tmp_path, monkeypatch):
    field = Field(field_worker, tmp_path)
    monkeypatch.setattr("beliefwire.control.network.SerialLine", lambda *_: field)
    with using_clock(field):
        yield field
