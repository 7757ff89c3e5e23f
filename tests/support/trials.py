"""Small trial files, and the command line that reads them."""

import tomlkit
from click.testing import CliRunner

from beliefwire.cli import main
from beliefwire.formats.trial.key import create_key, key_path
from beliefwire.trial import load_trial

TRIANGLE = [{"x_m": 0, "y_m": 0}, {"x_m": 30, "y_m": 0}, {"x_m": 0, "y_m": 40}]


def write_trial(folder, anchors=TRIANGLE, **changes):
    """Anchors a1, a2... with these keys, then a beacon. A change to None leaves that key out."""
    motes = [{"number": n, "name": f"a{n}"} | keys for n, keys in enumerate(anchors, 1)]
    motes.append({"number": len(motes) + 1, "name": "beacon", "role": "beacon"})
    document = {"version": 1, "job": "track", "board": "heltec-v3", "radio": {"kind": "espnow"}}
    document = {
        key: value for key, value in (document | {"motes": motes} | changes).items() if value is not None
    }
    folder.mkdir(exist_ok=True)
    path = folder / "trial.toml"
    path.write_text(tomlkit.dumps(document), encoding="utf-8")
    if not key_path(path).exists():
        create_key(path)
    return path


def make_trial(folder, anchors=TRIANGLE, **changes):
    return load_trial(write_trial(folder, anchors, **changes))


def beliefwire(*arguments, exit_code=0):
    """All that the command printed."""
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == exit_code, result.output
    return result.output
