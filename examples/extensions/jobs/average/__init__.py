"""A network-wide average of every mote's latest reading. docs/extending.md walks through it."""
