"""Motes with ulab and motes with viper in one network, each on its own real MicroPython."""

from contextlib import contextmanager
from itertools import pairwise

from beliefwire.results.verification import verify
from beliefwire.results.writing import write_results
from beliefwire.virtual.emulator import session
from beliefwire.virtual.emulator.network import Network
from support.scenes import scene, track


class SplitWorker:
    """Even-numbered motes live in the first worker, and odd ones in the second."""

    def __init__(self, *workers):
        self._workers = workers

    def call(self, function, first, *rest):
        if function == "run":
            return [self._workers[wake[0] % 2].call("run", [wake])[0] for wake in first]
        number = first["mote"] if function == "boot" else first
        return self._workers[number % 2].call(function, first, *rest)


def test_beliefs_pass_between_ulab_and_viper_as_if_all_ran_viper(tmp_path, monkeypatch, ulab, micropython):
    @contextmanager
    def open_mixed_network(_runtime, *conditions):
        with ulab.start("bw_firmware.emulated") as even, micropython.start("bw_firmware.emulated") as odd:
            yield Network(SplitWorker(even, odd), *conditions)

    walk, choices = scene(duration_s=3), {"bits": 400, "method": "kd"}  # the method that uses ulab most
    plain = track(walk, tmp_path / "plain", runtime="micropython", **choices)
    monkeypatch.setattr(session, "open_network", open_mixed_network)
    mixed = track(walk, tmp_path / "mixed", **choices)

    kernels = {entry.mote.number: entry.record.fields[1]["kernels"] for entry in mixed.run.entries("boot")}
    handoffs = set(pairwise(kernels[message.belief.sender] for message in mixed.track))
    assert {("ulab", "viper"), ("viper", "ulab")} <= handoffs
    assert [each.belief.to_frame() for each in mixed.messages] == [
        each.belief.to_frame() for each in plain.messages
    ]
    write_results(tmp_path / "mixed")
    verdict = verify(tmp_path / "mixed")
    assert verdict.passed, str(verdict)
