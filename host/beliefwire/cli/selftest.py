"""`beliefwire selftest`."""

import sys
from functools import partial
from pathlib import Path

import click

from beliefwire.cli.options import port_option, trial_argument
from beliefwire.deploy.flashing.outcome import Outcome
from beliefwire.deploy.flashing.repl import visit
from beliefwire.deploy.flashing.selftest import Verdict, run_selftest
from beliefwire.deploy.flashing.selftest import blink as blink_led
from beliefwire.deploy.flashing.switchboard import choose_ports
from beliefwire.errors import InputError
from beliefwire.formats.trial.trial import Trial
from beliefwire.trial import load_trial

_BLINK_S = 5


@click.command()
@trial_argument
@port_option
@click.option("--mote", help="Only this mote.")
@click.option("--blink", is_flag=True, help="Instead of testing, name each board while its LED blinks.")
def selftest(trial: Path, devices: tuple[str, ...], mote: str | None, blink: bool) -> None:
    """Test the boards of a TRIAL (trial.toml) that are plugged in: codec, speed, memory and radio.

    They take turns, so that the others can answer each one's ping.
    """
    loaded = load_trial(trial)
    if mote is not None:
        loaded.mote(mote)
    exit_codes = []
    for outcome in map(
        partial(_attend, loaded, mote, blink), [port.device for port in choose_ports(devices)]
    ):
        if outcome:
            click.echo(outcome.text())
            exit_codes.append(outcome.exit_code)
    if not exit_codes:
        raise InputError(f"{mote!r} is not plugged in.")
    sys.exit(max(exit_codes))


def _attend(trial: Trial, wanted: str | None, blink: bool, device: str) -> Outcome | None:
    try:
        with visit(device) as repl:
            mac = repl.mac()
            mote = trial.mote_with_mac(mac)
            if wanted is not None and (mote is None or mote.name != wanted):
                return None
            if mote is None:
                raise InputError(f"The board {mac} is not in this trial. Run `beliefwire flash`.")
            click.echo(f"{mote.name}: {'blinking' if blink else 'testing itself'}", err=True)
            if not blink:
                return Outcome(device, run_selftest(repl, trial, mote), mote.name, mac)
            facts = "It blinked." if blink_led(repl, _BLINK_S) else "Its board file names no LED."
            return Outcome(device, Verdict(facts), mote.name, mac)
    except InputError as error:
        return Outcome(device, error)
