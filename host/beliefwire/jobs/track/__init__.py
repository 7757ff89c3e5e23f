"""The host side of the tracking job: configuring motes, and reading results from their logs."""
