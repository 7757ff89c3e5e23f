"""`beliefwire plan`."""

from pathlib import Path

import click

from beliefwire.cli.options import trial_argument
from beliefwire.cli.tables import print_table
from beliefwire.deploy.plan import make_plan
from beliefwire.formats.configuration.radios import describe_radio
from beliefwire.trial import load_trial
from bw_shared.airtime import airtime_us, period_ms
from bw_shared.frames import SEAL_BYTES


@click.command()
@trial_argument
def plan(trial: Path) -> None:
    """Check a TRIAL (trial.toml), and estimate its airtime, update rate, flash use and battery life."""
    loaded = load_trial(trial)
    estimates = make_plan(loaded)
    radio, size, file = loaded.radio, loaded.setup.frame_bytes, loaded.file
    click.echo(f"Radio: {describe_radio(radio)}.")
    click.echo(
        f"The longest frame has {size + SEAL_BYTES} bytes and takes {airtime_us(radio, size) / 1000:.1f} ms."
    )
    if radio["duty_ppm"]:
        click.echo(f"Each mote may send one every {period_ms(radio, size) / 1000:.1f} s.")
    click.echo(f"\nEstimates, not measured on a board, for {file.hours:g} h on {file.battery_mah:g} mAh:")
    click.echo(f"Up to {estimates.updates_per_s:.2g} updates a second.")
    rows = [
        [
            each.mote.name,
            each.mote.role,
            ", ".join(f"{value:.1f}" for value in each.mote.position_m or ()),
            f"{each.air_share:.2%}",
            f"{each.log_bytes_per_s * 3600 * file.hours / 1e6:.1f} MB",
            f"{each.log_hours:.1f} h",
            f"{each.battery_hours:.1f} h",
        ]
        for each in estimates.motes
    ]
    print_table(["Mote", "Role", "x, y, z (m)", "Airtime", "Log", "Log lasts", "Battery"], rows)
    for warning in estimates.warnings:
        click.echo(f"\n{warning}")
