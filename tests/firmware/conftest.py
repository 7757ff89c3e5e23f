import pytest

from support.boards import Bench


@pytest.fixture
def bench(probed_rack, tmp_path):
    return Bench(probed_rack, tmp_path)
