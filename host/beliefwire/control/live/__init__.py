"""A local page that shows the network, in the field or from a finished run. See docs/operating.md."""
