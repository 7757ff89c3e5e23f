"""Commands a trial's motes by radio, through the gateway on USB. See docs/operating.md."""

from beliefwire.control.network import Network, open_network

__all__ = ["Network", "open_network"]
