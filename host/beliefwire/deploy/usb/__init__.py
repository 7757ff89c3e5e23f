"""What the commands that talk to boards share: ports, a clock to wait by, and captures of consoles."""
