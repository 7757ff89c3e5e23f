"""What the voltage of a board's one lithium cell says."""

FITTED_MV = 2500  # below it no cell is fitted, since the mote would not run
FLAT_MV = 3400
LOW_MV = 3650
