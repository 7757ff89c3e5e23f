"""The commands over real serial ports, to the linked code that `flash` installs."""

import shutil

from beliefwire.control import open_network
from beliefwire.deploy.usb.ports import opened_port
from beliefwire.formats.runs.run import open_run
from beliefwire.formats.trial.key import create_key
from beliefwire.formats.trial.ledger import console_folder
from beliefwire.rehearsal.scene import open_scene
from beliefwire.trial import load_trial
from support.boards import records_in
from support.trials import beliefwire, write_trial

ANCHORS = [{"x_m": 0, "y_m": 0}, {"x_m": 6, "y_m": 2}, {"x_m": -12, "y_m": 20}]
GATEWAY = {"name": "gateway", "role": "gateway"}


def test_from_calibration_to_a_verified_named_run(tmp_path, micropython):
    path, out = write_trial(tmp_path, [*ANCHORS, GATEWAY]), tmp_path / "run"
    with open_scene(load_trial(path), tmp_path / "bench", real_time=False, seed=0) as scene:
        gateway = scene.boards["gateway"]
        beliefwire("flash", path)
        scene.bench.run_for(1)
        assert "no gateway" in beliefwire(
            "radio", "stop", path, "--port", scene.boards["a1"].device, exit_code=2
        )
        with opened_port(gateway.device):
            assert "in use" in beliefwire("radio", "stop", path, "--port", gateway.device, exit_code=2)
        other = shutil.copy(path, tmp_path / "other.toml")
        create_key(other)
        assert "another trial's key" in beliefwire("radio", "stop", other, exit_code=2)

        beliefwire("radio", "calibrate", path)
        with open_network(load_trial(path)) as network:
            assert network.start("walk") == {}
            gateway.plug_in()  # under another name
            assert network.roll_call().go
        assert network.watch.beliefs
        beliefwire("radio", "stop", path)
        planned = path.read_text()
        path.write_text(f"hours = 40\n{planned}")
        assert "of the planned 40 h would be lost" in beliefwire("radio", "rollcall", path, exit_code=1)
        path.write_text(planned)
        beliefwire("collect", path, "--out", out)
        for board in scene.boards.values():
            board.unplug()
        assert "The gateway is not connected" in beliefwire("radio", "stop", path, exit_code=2)

    beliefwire("verify", out)
    trial, steps = load_trial(path), open_run(out).entries("step")
    assert steps
    for step in steps:
        assert step.config == trial.config(trial.mote(step.mote.name)) | {"run": "walk"}
    kept = b"".join(file.read_bytes() for file in sorted(console_folder(path).glob("*.bytes")))
    sent = [record for record in open_run(out).logs[4].records if record.kind == "command"]
    assert len(sent) > 40 and records_in(kept, "command") == sent
