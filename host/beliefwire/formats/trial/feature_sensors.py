"""What the jobs that measure features, and not ranges, share in a trial."""

from beliefwire.errors import InputError
from beliefwire.formats.configuration.features import Feature
from beliefwire.formats.trial.parts import Mote

DECIMALS = 3
SENSOR_TEMPLATE = """\
[sensor] # what each anchor measures
kind = "adc" # millivolts on pins. Or "numbers", with tx and rx pins: lines such as 21.5,48.2 on a UART
inputs = {{ analogue_pins[:2] }} # change these to match your wiring
# features = ["light_mv", "sound_mv"] # a name for each value; "numbers" needs them
period_ms = 1000
"""


def measured_features(anchors: list[Mote]) -> list[Feature]:
    """Every anchor must measure the same ones."""
    if not anchors:
        raise InputError("no mote is an anchor")
    names = [(anchor.sensor or {}).get("features") for anchor in anchors]
    for anchor, own in zip(anchors, names, strict=True):
        if not own:
            raise InputError(
                f'this job needs features, so the sensor of {anchor.name!r} must be "adc" or "numbers"'
            )
        if own != names[0]:
            raise InputError(f"{anchor.name!r} measures {own}, but {anchors[0].name!r} measures {names[0]}")
    return [Feature(name=name, decimals=DECIMALS) for name in names[0] or ()]
