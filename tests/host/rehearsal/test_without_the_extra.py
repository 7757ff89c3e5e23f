"""A plain install, which has no mock bootloader."""

import sys

import pytest
from click.testing import CliRunner

from beliefwire.cli import main
from beliefwire.errors import InputError
from beliefwire.virtual.bench import open_bench

REMEDY = "pip install '.[rehearsal]'"


@pytest.fixture(autouse=True)
def plain_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "esp32_mock_bootloader", None)


def test_a_bench_says_what_to_install_and_makes_nothing(tmp_path):
    with pytest.raises(InputError) as refusal, open_bench(tmp_path / "bench"):
        pass
    assert REMEDY in str(refusal.value)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("options", [[], ["--by-hand"]])
def test_a_rehearsal_says_what_to_install_before_its_first_command(tmp_path, options):
    result = CliRunner().invoke(main, ["rehearse", "--out", str(tmp_path), *options])
    assert (result.exit_code, result.stdout) == (2, "")
    assert REMEDY in result.stderr
    assert not list(tmp_path.iterdir())


def test_the_fault_campaign_needs_no_bootloader():
    assert CliRunner().invoke(main, ["faults", "--runs", "1", "--job", "track"]).exit_code == 0
