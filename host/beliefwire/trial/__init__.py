"""A trial: one file that says which motes do what, with its key and its roster of chips beside it."""

from beliefwire.formats.trial.trial import Trial
from beliefwire.trial.loading import load_trial
from beliefwire.trial.template import create_trial

__all__ = ["Trial", "create_trial", "load_trial"]
