"""A trial: one file that says which motes do what, with its key and its roster of chips beside it."""

from beliefwire.formats.trial.parts import Mote
from beliefwire.formats.trial.roster import mac_text
from beliefwire.formats.trial.trial import Trial, load_trial
from beliefwire.trial.template import create_trial

__all__ = ["Mote", "Trial", "create_trial", "load_trial", "mac_text"]
