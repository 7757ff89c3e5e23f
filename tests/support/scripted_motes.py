"""Motes whose every record a test dictates, and the commands that collect them."""

from beliefwire.formats.runs.run import open_run
from beliefwire.rehearsal.trials import copy_trial
from beliefwire.trial import create_trial, load_trial
from bw_shared.records import format_record
from support.trials import beliefwire


def placed_trial(folder, anchors=3):
    path = folder / "trial.toml"
    create_trial(path, "espnow", "esp32", anchors=anchors)
    copy_trial(path, path)
    return load_trial(path)


class ScriptedMote:
    """Its nth reading is -n dBm, n seconds into its boot."""

    def __init__(self, trial, name, mac, boot=100, **changes):
        self.number = trial.mote(name).number
        self.boot = boot
        self._first = ["boot", trial.config(trial.mote(name)) | changes, {"mac": mac, "kernels": "viper"}]

    def lines(self, first, end):
        return b"".join(
            self.line(n, *(["reading", [-100 * n]] if n else self._first)) for n in range(first, end)
        )

    def line(self, index, *record):
        return format_record([self.number, self.boot, index, 1000 * index, *record])


def collect(trial, out, *options, status=0):
    return beliefwire("collect", trial.path, "--out", out, *options, exit_code=status)


def log_of(out, mote):
    return open_run(out).logs[mote.number]


def indices(log):
    return [record.index for record in log.records]
