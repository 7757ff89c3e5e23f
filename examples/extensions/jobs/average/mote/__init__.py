"""The average job on a mote, where this package is `bw_shared.average`."""
