"""The field job's part of `beliefwire verify`. docs/field.md describes the checks."""

from pathlib import Path

import numpy as np

from beliefwire.formats.runs.run import Run
from beliefwire.jobs.field.outcome import Outcome
from beliefwire.jobs.field.records import RECORDS, Settings, Step
from beliefwire.jobs.field.verify.in_float import FloatCheck, decode_on_grid
from beliefwire.jobs.field.verify.sources import check_inputs
from beliefwire.progress import with_progress
from beliefwire.reference.prediction import Moments
from beliefwire.results.verification import Check, VerifyHooks
from beliefwire.results.verification.decoding import ROUNDING_SHARE, ROUNDING_UNITS, Code, check_length
from beliefwire.results.verification.tables import check_outcome
from beliefwire.runtimes import Runtime, Worker, WorkerError
from bw_shared.field.solver import DOWN, LEAF_BITS

GUEST = Path(__file__).with_name("guest.py")

_HEAP_BYTES = 4 << 20


def check(run: Run, runtime: Runtime) -> list[Check]:
    logged = list(map(Step.of, run.entries("step")))
    steps = [step for step in logged if step.fits_the_tree()]
    decoding, rerun, in_float = Check("Decoding"), Check(f"Rerun on {runtime.name}"), FloatCheck()
    for step in logged:
        if not step.fits_the_tree():
            rerun.fail(step.entry, "the step does not fit the mote's place in the tree")
    code = Code()
    code.note_others(rerun, [step.entry for step in steps], "steps")
    with runtime.start_with_room(GUEST, _HEAP_BYTES) as worker:
        for step in with_progress(steps, "Verifying", len(steps)):
            _check_decoding(step, decoding)
            if code.is_todays(step.entry):
                _check_rerun(step, worker, rerun)
            in_float.add(step)
    decoding.summary = f"{decoding.count:,} messages"
    rerun.summary = f"{rerun.count:,} steps; {len(rerun.faults):,} differ"
    checks = [decoding, rerun, check_inputs(run, steps), in_float.finish()]
    return [*checks, check_outcome(run, Outcome)] if steps else checks


def _check_decoding(step: Step, check: Check) -> None:
    if not step.result:
        return
    check.count += 1
    bits = LEAF_BITS if step.sweep == DOWN and not step.level else step.settings["bits"]
    check_length(check, step.entry, step.result, bits)
    size = len(step.settings["centre"])
    if (decoded := decode_on_grid(step.result, size)) is None:
        check.fail(step.entry, "the float reference refuses the message")
    elif len(step.estimate) != 2 * size:
        check.fail(step.entry, f"the logged estimate does not have {size} feature(s)")
    else:
        moments = Moments.of_mixture(decoded)
        exact = np.array([moments.mean, np.sqrt(moments.covariance.diagonal())])
        errors = np.abs(np.reshape(step.estimate, (2, size)) - exact)
        if (errors > ROUNDING_SHARE * exact[1] + ROUNDING_UNITS).any():
            worst = (errors / exact[1]).max()
            check.fail(
                step.entry, f"the logged estimate is {worst:.3g} deviations from the float reference's"
            )


def _check_rerun(step: Step, worker: Worker, check: Check) -> None:
    check.count += 1
    inputs = step.inputs if step.is_reading else [each.hex() for each in step.inputs]
    try:
        again = worker.call("step", step.settings, step.sweep, step.level, step.seed, inputs)
    except WorkerError as error:
        check.fail_to_repeat(step.entry, error)
        return
    if again != step.result.hex():
        check.fail(
            step.entry, f"the log has {step.result.hex() or 'nothing'}, the rerun {again or 'nothing'}"
        )


HOOKS = VerifyHooks(Settings, RECORDS, check, Outcome)
