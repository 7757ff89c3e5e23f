"""A reader who tries the manual's examples as they are written, in the current folder."""

import os
import shlex
import tomllib
from pathlib import Path

import click

from beliefwire.cli import main
from beliefwire.formats.model import load_model
from support.trials import beliefwire, write_trial

# These words leave a command to `parse`. The test that each names runs that command in another form.
ONLY_PARSED = {
    "bench": "It takes hours: tests/host/bench",
    "rehearse": "It plays a whole day: tests/host/rehearsal/test_rehearsal.py",
    "--fetch-only": "It needs the internet: tests/host/deploy/flashing/test_supplies.py",
    "--cluster": "It needs a cluster: tests/host/jobs/track/sweep/test_sweep.py",
}
# A command with all of these words gets these options too. Of an option given twice, the last counts.
SHORTENED = {
    "init": "--anchors 4",
    "radio calibrate --walk": "--walk 40",
    "live": "--seconds 0.2",
    "collect --listen": "--seconds 2",
    "sweep": "--bits 96 --seeds 1 --jobs 1",
    "faults --runs": "--runs 1",
}


def parse(words, command=main):
    """With the real parser. A mention may lack arguments, and paths and CAPITALS are the reader's own."""
    context = click.Context(command)
    values, rest, _ = command.make_parser(context).parse_args(list(words))
    for parameter in command.params:
        value = values.get(parameter.name)
        for each in value if isinstance(value, list) else [value]:
            if isinstance(each, str) and not each.isupper() and not isinstance(parameter.type, click.Path):
                parameter.type.convert(each, parameter, context)
    if rest and not isinstance(command, click.Group):
        raise click.UsageError(f"{command.name} does not take {rest}.")
    if rest:
        _, inner, arguments = command.resolve_command(context, rest)
        parse(arguments, inner)


class Reader:
    def __init__(self, monkeypatch):
        self._monkeypatch = monkeypatch
        self.names = {}
        """What the page's Python blocks share."""

    def try_out(self, example):
        """Returns what a command printed."""
        match example.kind:
            case "beliefwire":
                return self._type(shlex.split(example.text))
            case "export":
                name, value = shlex.split(example.text)[0].split("=", 1)
                self._monkeypatch.setenv(name, value.replace("$PWD", os.getcwd()))
            case "python":
                exec(example.text, self.names)
            case "toml":
                self._save(example.text)
        return ""

    def _type(self, words):
        if ONLY_PARSED.keys() & words:
            return ""
        extra = [options for trigger, options in SHORTENED.items() if set(trigger.split()) <= set(words)]
        return beliefwire(*words, *" ".join(extra).split())

    def _save(self, text):
        """As a board file, a model file or a part of a trial file, by its keys."""
        keys = tomllib.loads(text)
        if "chip" in keys:
            Path("mine.toml").write_text(text, encoding="utf-8")
            assert keys["title"] in beliefwire("boards", "mine.toml")
        elif keys.keys() & {"range", "rssi"}:
            Path("model.toml").write_text(text, encoding="utf-8")
            load_model(Path("model.toml"))
        else:
            beliefwire("plan", write_trial(Path(), **keys))
