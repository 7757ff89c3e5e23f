"""An interrupted write leaves the file as it was."""

import os
import stat

import pytest
from matplotlib.figure import Figure

from beliefwire.formats.runs.folder import write_summary, write_table
from beliefwire.formats.runs.manifest import Manifest, save_manifest
from beliefwire.formats.trial.key import create_key
from beliefwire.results.export.files import write_quoted
from beliefwire.results.report.page import write_page
from beliefwire.results.report.plots import save_figure
from beliefwire.storage import write_durably

MANIFEST = Manifest(job="track", title="", source="boards", motes=[], job_settings={})
WRITERS = {
    "track.csv": lambda path: write_table(path, ["a"], [[1]]),
    "quoted.csv": lambda path: write_quoted(path, [["a"], ["1"]], ()),
    "summary.json": lambda path: write_summary(path.parent, {}),
    "run.json": lambda path: save_manifest(MANIFEST, path.parent),
    "report.html": lambda path: write_page(path, "", "", {}, []),
    "curve.svg": lambda path: save_figure(Figure(figsize=(1, 1)), path),
}


@pytest.fixture
def interrupted(monkeypatch):
    def fsync(_):
        raise KeyboardInterrupt

    monkeypatch.setattr(os, "fsync", fsync)


@pytest.mark.parametrize("name", WRITERS)
def test_the_old_file_outlasts_an_interruption(tmp_path, interrupted, name):
    (tmp_path / name).write_text("old")
    with pytest.raises(KeyboardInterrupt):
        WRITERS[name](tmp_path / name)
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {name: "old"}


def test_an_interruption_leaves_no_half_key(tmp_path, interrupted):
    with pytest.raises(KeyboardInterrupt):
        create_key(tmp_path / "trial.toml")
    assert not list(tmp_path.iterdir())


def test_a_replaced_file_keeps_its_mode_and_its_links(tmp_path):
    (file := tmp_path / "model.toml").touch(0o600)
    (link := tmp_path / "link.toml").symlink_to(file)
    write_durably(link, b"new")
    assert link.is_symlink() and file.read_bytes() == b"new" and stat.S_IMODE(file.stat().st_mode) == 0o600
