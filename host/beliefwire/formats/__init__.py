"""Every file that is read or stored."""
