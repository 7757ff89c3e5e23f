"""A trial file, with its key, its roster and its ledger of runs."""
