"""Radio commands, as a mote answers and relays them. docs/messages.md has the layouts."""
