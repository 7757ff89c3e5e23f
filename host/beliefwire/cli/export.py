"""`beliefwire export`."""

from pathlib import Path

import click
from pydantic import TypeAdapter, ValidationError

from beliefwire.cli.options import list_option, one_of, out_option, run_argument
from beliefwire.errors import InputError
from beliefwire.formats.runs.folder import repeatable_output
from beliefwire.formats.runs.manifest import Origin
from beliefwire.formats.runs.run import open_run
from beliefwire.formats.runs.verdict import load_verdict
from beliefwire.jobs import job_of
from beliefwire.results.export.files import FORMATS, export_files
from beliefwire.results.export.share import share as write_shareable


def _origin(_context: click.Context, _option: click.Parameter, text: str | None) -> Origin | None:
    try:
        return None if text is None else TypeAdapter(Origin).validate_python(text.replace(",", " ").split())
    except ValidationError as error:
        raise click.BadParameter("give latitude, then longitude, with decimal points: 48.15,-1.6") from error


@click.command()
@run_argument
@list_option("--format", "formats", one_of(*FORMATS), None, f"Of {', '.join(FORMATS)}.  [default: all]")
@click.option(
    "--origin", metavar="LAT,LON", callback=_origin, help="Where x = y = 0 lies.  [default: the trial's]"
)
@click.option("--share", is_flag=True, help="Instead, copy the run alone, without its key or its place.")
@out_option
def export(run: Path, formats: list[str], origin: Origin | None, share: bool, out: Path) -> None:
    """Write RUN's figures, tables and maps, or a copy of it that can be shared."""
    if share and (formats or origin):
        raise InputError("--share copies the run and hides its place, so it takes no --format or --origin.")
    with repeatable_output(out):
        opened = open_run(run)
        hooks = job_of(opened).results
        notes = (
            write_shareable(opened, hooks, out)
            if share
            else export_files(opened, hooks, formats, origin, out)
        )
        if (verdict := load_verdict(run)) and not verdict.is_sound:
            notes.append(f"`collect` said of this run: {verdict.headline} Its report says why.")
    click.echo("\n".join([f"In {out}: {', '.join(sorted(path.name for path in out.iterdir()))}", *notes]))
