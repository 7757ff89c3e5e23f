"""The compact codec's tables, against their formulas and the manual."""

import re
from pathlib import Path

import numpy as np
import pytest

from beliefwire.reference.messages.compact import bend_profile
from bw_shared.codec.compact import arc, fit, growth

MANUAL = (Path(__file__).parents[3] / "docs/messages-compact.md").read_text(encoding="utf-8")
PROFILES = range(arc.PROFILE_COUNT)


@pytest.mark.parametrize("number", PROFILES)
def test_a_motes_profile_and_the_manuals_are_what_the_formula_generates(number):
    shares, deviation, rows = bend_profile(number)
    outward = np.vstack([shares, rows]).T[len(shares) // 2 :]
    assert list(arc._PROFILES[number]) == [deviation, *outward.ravel()]
    for name, row in zip(("along", "across", "slope"), rows, strict=True):
        printed = re.findall(rf"\| `{name}` \| (.*) \|", MANUAL)[number]
        assert [int(each) for each in printed.replace("−", "-").split(",")] == list(row)


@pytest.mark.parametrize("number", PROFILES)
def test_a_profile_has_unit_variance_and_follows_the_stated_share_of_a_parabola(number):
    shares, deviation, rows = bend_profile(number)
    shares, deviation, (along, across, slope) = (
        np.divide(shares, sum(shares)),
        deviation / 2**14,
        rows / 2**14,
    )
    assert shares @ across == pytest.approx(0, abs=2e-4)
    assert shares @ along**2 + deviation**2 == pytest.approx(1, abs=2e-4)
    assert shares @ (across**2 + slope**2) == pytest.approx(1, abs=4e-4)
    curvature = np.polyfit(along, across, 2)[0]
    missed = 2 * (curvature * deviation**2) ** 2  # the variance of a parabola about its tangent
    assert fit._FOLLOWED[number] / 4096 == pytest.approx(1 / (1 + missed), abs=0.002)


def test_the_table_of_log_sums_is_its_formula_to_the_last_place():
    gaps_bits = (np.arange(128) + 0.5) / 16
    drops, fractions = np.reshape(list(growth._LOG_SUMS), (-1, 2)).T
    assert drops == pytest.approx(256 * np.log2(1 + 2**-gaps_bits), abs=1.05)
    assert fractions == pytest.approx(256 / (1 + 2**gaps_bits), abs=0.8)


def test_every_function_that_the_manual_names_in_its_steps_exists():
    folder = Path(arc.__file__).parent
    source = "".join(
        each.read_text("utf-8") for each in (*folder.glob("*.py"), folder / "../../kernels/em.py")
    )
    steps = MANUAL[MANUAL.index("1. **Forecast**") : MANUAL.index("6. **Check")]
    names = re.findall(r"`(\w+)`", steps)
    assert len(names) > 10
    assert [name for name in names if f"def {name}(" not in source] == []
