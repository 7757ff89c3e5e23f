"""Decides which mote a chip is to be."""

from beliefwire.errors import InputError
from beliefwire.formats.boards.chips import CHIPS
from beliefwire.formats.trial.parts import Mote
from beliefwire.formats.trial.trial import Trial


def choose_mote(trial: Trial, mac: str, chip_title: str, name: str | None) -> Mote:
    """The one named, or else the one that it was before, or else the first that still has no board."""
    mote = trial.mote(name) if name else trial.mote_with_mac(mac)
    suited = [
        each for each in ([mote] if mote else trial.motes) if CHIPS[each.board.chip].title == chip_title
    ]
    if not suited:
        board = (mote or trial.motes[0]).board
        raise InputError(
            f"This is an {chip_title}, but the trial's {board.name} is an {CHIPS[board.chip].title}. "
            "Nothing was erased. Correct `board` in the trial file; `beliefwire boards` lists them."
        )
    if mote:
        return mote
    taken = trial.roster.names().values()
    free = [each for each in suited if each.name not in taken]
    if not free:
        raise InputError(
            f"Every mote on an {chip_title} has its board already. Add one to the trial file, or let this "
            "board replace one with --port and --mote."
        )
    if len(kinds := sorted({each.board.name for each in free})) > 1:
        raise InputError(
            f"From its chip alone, this could be a {' or a '.join(kinds)}. Name it with --port and --mote."
        )
    return free[0]
