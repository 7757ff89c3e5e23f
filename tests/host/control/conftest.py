import pytest

from beliefwire.deploy.usb.clock import using_clock
from support.deployment import Field


@pytest.fixture
def field(probed_rack, tmp_path, monkeypatch):
    field = Field(probed_rack, tmp_path)
    monkeypatch.setattr("beliefwire.control.network.SerialLine", lambda *_: field)
    with using_clock(field):
        yield field
