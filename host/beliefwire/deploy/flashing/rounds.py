"""One round of flashing or testing the boards that are plugged in."""

from collections.abc import Callable, Iterator, Sequence

from beliefwire.deploy.flashing.batch import Batch
from beliefwire.deploy.flashing.repl import visit
from beliefwire.deploy.flashing.selftest import Outcome, Verdict, run_selftest
from beliefwire.deploy.flashing.selftest import blink as blink_led
from beliefwire.deploy.flashing.switchboard import choose_ports
from beliefwire.deploy.usb.ports import Port
from beliefwire.errors import InputError
from beliefwire.formats.trial.trial import Trial

_BLINK_S = 5

Say = Callable[[str], None]


def ports_to_flash(trial: Trial, devices: Sequence[str], mote: str | None) -> list[Port]:
    """Whatever can be refused had better be so before a board is touched."""
    trial.key()
    trial.roster.next_counter()
    ports = choose_ports(devices)
    if mote is not None:
        if len(ports) > 1:
            raise InputError(f"--mote names one board, but there are {len(ports)}. Choose one with --port.")
        trial.mote(mote)
    return ports


def flash_boards(trial: Trial, batch: Batch, mote: str | None, say: Say) -> int:
    """Says how each board fared and what is left to do. Returns the exit code."""
    replaced = trial.roster.mac_of(trial.mote(mote).name) if mote is not None else None
    outcomes = batch.flash(mote)
    for line in [outcome.text() for outcome in outcomes] + trial.setup.warnings:
        say(line)
    names = trial.roster.names()
    if replaced and replaced not in names:
        say(f"The board {replaced} was {mote} until now. Keep it switched off, or flash it as another.")
    if waiting := [each.name for each in trial.motes if each.name not in names.values()]:
        say(f"Still without a board: {', '.join(waiting)}. Plug in the next, and run this again.")
    return max(outcome.exit_code for outcome in outcomes)


def selftest_boards(
    trial: Trial, devices: Sequence[str], wanted: str | None, blink: bool, say: Say
) -> Iterator[Outcome]:
    """In turn, and only the `wanted` mote if one is named."""
    if wanted is not None:
        wanted = trial.mote(wanted).name  # however it was spelled
    for port in choose_ports(devices):
        if outcome := _attend(trial, wanted, blink, port.device, say):
            yield outcome


def _attend(trial: Trial, wanted: str | None, blink: bool, device: str, say: Say) -> Outcome | None:
    try:
        with visit(device) as repl:
            mac = repl.mac()
            mote = trial.mote_with_mac(mac)
            if wanted is not None and (mote is None or mote.name != wanted):
                return None
            if mote is None:
                raise InputError(f"The board {mac} is not in this trial. Run `beliefwire flash`.")
            say(f"{mote.name}: {'blinking' if blink else 'testing itself'}")
            if not blink:
                return Outcome(device, run_selftest(repl, trial, mote), mote.name, mac)
            facts = "It blinked." if blink_led(repl, _BLINK_S) else "Its board file names no LED."
            return Outcome(device, Verdict(facts), mote.name, mac)
    except InputError as error:
        return Outcome(device, error)
