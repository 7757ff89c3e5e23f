"""The last step of a roll call or a start: fresh evidence from each mote, and what it shows to be wrong."""

from beliefwire.control.courier import Courier
from beliefwire.control.health import Claim, Health, Trouble
from beliefwire.formats.trial.ledger import NamedRun
from beliefwire.formats.trial.parts import Mote

_LONGEST_WAIT_S = 60.0
_PAUSE_S = 4.0


def examine(
    courier: Courier, motes: list[Mote], going: NamedRun | None, claim: Claim
) -> dict[str, list[Trouble]]:
    """By name, of those that answer. Start does not wait for a slow sensor, so it cannot judge one."""
    health = Health(courier.trial, courier.watch, going)
    present = courier.call(motes)
    quick = [mote for mote in present if mote.sensor and health.first_reading_s(mote) <= _LONGEST_WAIT_S]
    end_s = courier.clock.utc_s() + max(map(health.first_reading_s, quick), default=0)
    while courier.clock.utc_s() < end_s and (
        awaited := [mote for mote in quick if mote in present and health.lacks_readings(mote)]
    ):
        courier.say(f"Waiting for a reading from {', '.join(mote.name for mote in awaited)}")
        courier.listen(_PAUSE_S)
        answered = courier.call(awaited)
        present = [mote for mote in present if mote in answered or mote not in awaited]
    troubles = {}
    for mote in (each for each in courier.trial.motes if each in present):
        courier.read_room(mote.number)
        # On a slow radio, calling the rest can take longer than a status is otherwise believed.
        answered_s = courier.watch.contacts[mote.number].status_utc_s or 0
        is_patient = claim is Claim.RUNNING and mote not in quick
        troubles[mote.name] = health.troubles(mote, answered_s, is_patient)
    return troubles
