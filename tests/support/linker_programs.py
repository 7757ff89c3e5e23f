"""Seeded programs made of the constructs in constructs.txt, under names that are likely to clash."""

import random
import re
from pathlib import Path
from string import Template

_GLOBALS = ["table", "scale", "Base", "read", "first", "append", "count", "scale_"]
_LOCALS = ["value", "size", "other", "item", "_2", "_l2", "total"]
_ATTRIBUTES = ["_first", "_second", "_table", "_count", "_z"]
# How `main` reaches a construct: its line at the top, and its line in `run`.
_WAYS_IN = [
    ("from {here}.use import probe as {name}", "{name}_result = {name}()"),
    ("from {here} import use as {name}", "{name}_result = {name}.probe()"),
    ("", "from {here}.use import probe as {name}; {name}_result = {name}()"),
]


def _sections(mark, text):
    _, *parts = re.split(rf"^{mark} (.*)\n", text, flags=re.MULTILINE)
    return dict(zip(parts[::2], parts[1::2], strict=True))


_TEXT = Path(__file__).with_name("constructs.txt").read_text()
CONSTRUCTS = {title: _sections("--", text) for title, text in _sections("==", _TEXT).items()}


def program(top, titles, seed):
    """Sources by module, and stages. `top.main.run()` returns all that the program has done."""
    rng = random.Random(seed)
    sources = {f"{top}.__init__": "", f"{top}.log": "LOG = []\n"}
    imports, calls = [f"from {top}.log import LOG"], []
    for index, title in enumerate(titles):
        here = f"{top}.part{index}"
        words = {"top": top, "here": here, "n": rng.randrange(2, 50), "m": rng.randrange(50, 99)}
        in_use = set(re.findall(r"\w+", "".join(CONSTRUCTS[title].values())))
        for letters, pool in (("ABCD", _GLOBALS), ("pqr", _LOCALS), ("xy", _ATTRIBUTES)):
            words |= zip(letters, rng.sample(sorted(set(pool) - in_use), len(letters)), strict=True)
        for name, text in ({"__init__": ""} | CONSTRUCTS[title]).items():
            sources[f"{here}.{name}"] = Template(text).substitute(words)
        at_top, in_run = (each.format(here=here, name=f"probe{index}") for each in rng.choice(_WAYS_IN))
        imports.append(at_top)
        calls.append(f"    {in_run}")
    results = ", ".join(f"probe{index}_result" for index in range(len(titles)))
    sources[f"{top}.main"] = "\n".join([*imports, "def run():", *calls, f"    return [{results}, LOG]\n"])
    return sources, rng.choice([[], [[f"{top}.main"]]])
