"""What goes wrong on a rehearsed day."""

from collections.abc import Callable
from functools import partial

import click

from beliefwire.rehearsal.day import Day

PHONE_AHEAD_S = 7.0
_LEAST_ANCHORS = 3


def drains_a_battery(day: Day) -> bool:
    """Only if enough anchors are left to tell the track from its mirror image."""
    return day.has_mishaps and len(day.anchors()) > _LEAST_ANCHORS


def plan_mishaps(day: Day) -> None:
    """For a walk that starts now. The last anchor's battery may be flat for its last two fifths."""
    bench, boards = day.scene.bench, day.scene.boards
    first, last = day.anchors()[0], day.anchors()[-1]

    def happen(text: str, action: Callable[[], None]) -> None:
        click.secho(f"[{text}]", italic=True)
        action()

    sleep_s = day.walk_s / 4
    mishaps: list[tuple[float, str, Callable[[], None]]] = [
        (0.2, f"The laptop sleeps for {sleep_s:g} s", partial(bench.sleep_laptop, sleep_s)),
        (0.3, f"{first} browns out and reboots", boards[first].brown_out),
    ]
    if drains_a_battery(day):
        mishaps.append((0.6, f"The battery of {last} is flat", boards[last].drain_battery))
    for share, text, action in mishaps:
        bench.after(share * day.walk_s, partial(happen, text, action))
