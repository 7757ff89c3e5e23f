"""`beliefwire verify` on copies of one honest run, each spoiled in one way."""

import json
import random
import shutil

import pytest
from click.testing import CliRunner

from beliefwire.cli import main
from beliefwire.jobs import verify
from support.scenes import scene
from support.tampering import GAP, NOISE, content_of, failing, line_of, tracked, write_tables

LOG = "logs/002-m1.log"
SEED, START, AGE, READINGS, SOFTENING, SENT, ESTIMATE = range(5, 12)
STEP_LINE = 5  # after the boot, a reading and its step, and another reading


@pytest.fixture(scope="module")
def honest(micropython, tmp_path_factory):
    return tracked(scene(duration_s=2), tmp_path_factory.mktemp("honest"))


@pytest.fixture
def run(honest, tmp_path):
    return shutil.copytree(honest, tmp_path / "run")


def command(run):
    return CliRunner().invoke(main, ["verify", str(run)])


def lines_of(run, log=LOG):
    return (run / log).read_bytes().splitlines(keepends=True)


def put_line(run, number, line):
    lines = lines_of(run)
    lines[number - 1] = line
    (run / LOG).write_bytes(b"".join(lines))


def step_of(run, number=STEP_LINE):
    return content_of(lines_of(run)[number - 1])


def test_an_honest_run_exits_with_0_and_is_left_as_it_was(run):
    before = {path: path.read_bytes() for path in run.rglob("*.*")}
    result = command(run)
    assert result.exit_code == 0 and result.stdout.endswith(f"Verified: {run}\n")
    assert "Verifying: 50%" in result.stderr
    assert {path: path.read_bytes() for path in run.rglob("*.*")} == before


@pytest.mark.parametrize("manifest", [None, "", '{"version": 2}'])
def test_a_folder_that_is_no_run_exits_with_2(tmp_path, manifest):
    if manifest is not None:
        (tmp_path / "run.json").write_text(manifest)
    result = command(tmp_path)
    assert result.exit_code == 2 and "run.json" in result.stderr


def test_a_corrupt_record_exits_with_1_and_is_named(run):
    line = lines_of(run)[STEP_LINE - 1]
    put_line(run, STEP_LINE, line[:30] + (b"B" if line[30:31] == b"A" else b"A") + line[31:])
    result = command(run)
    assert result.exit_code == 1
    assert f"({LOG}, line {STEP_LINE}): a corrupt record" in result.stdout.splitlines()[-1]


def test_a_valid_but_wrong_message_is_named_though_its_estimate_and_the_tables_agree(run):
    step, later = step_of(run), step_of(run, STEP_LINE + 2)
    step[SENT], step[ESTIMATE] = step[SENT][:5] + later[SENT][5:], later[ESTIMATE]
    put_line(run, STEP_LINE, line_of(step))
    write_tables(run)
    verdict = verify(run)
    assert not failing(verdict) & {"Logs", "Decoding", "Tables"}
    last = str(verdict).splitlines()[-1]
    assert f"mote m1 at 0.625 s ({LOG}, line {STEP_LINE}): the frames differ from byte" in last


@pytest.mark.parametrize(
    ("field", "change", "check"),
    [
        (SEED, lambda seed: seed + 1, "Rerun"),
        (SENT, lambda frame: frame + b"\0", "Decoding"),
        (START, lambda frame: frame[:4] + b"\x09" + frame[5:], "Inputs"),
        (AGE, lambda age_ms: age_ms + 900, "Inputs"),
        (ESTIMATE, lambda estimate: [estimate[0] + 5000, *estimate[1:]], "Decoding"),
    ],
)
def test_an_altered_step_is_the_first_difference(run, field, change, check):
    step = step_of(run)
    step[field] = change(step[field])
    put_line(run, STEP_LINE, line_of(step))
    verdict = verify(run)
    record = verdict.first_fault()[1].entry.record
    assert check in failing(verdict) and (record.file, record.line) == (LOG, STEP_LINE)


def test_a_step_must_use_the_readings_that_were_logged(run):
    reading = step_of(run, STEP_LINE - 1)
    reading[5][0] += 1
    put_line(run, STEP_LINE - 1, line_of(reading))
    assert failing(verify(run)) == {"Inputs"}


def test_console_noise_and_a_record_torn_at_a_gap_are_reported_and_pass(run):
    put_line(run, STEP_LINE, lines_of(run)[STEP_LINE - 1][:40] + GAP + b"".join(NOISE.values()))
    write_tables(run)
    verdict = verify(run)
    text = str(verdict)
    assert verdict.passed, text
    assert all(f"note: {name}, " in text for name in NOISE) and "torn by a gap" in text
    assert "could not be traced" in text and "\x1b" not in text


def test_a_deleted_log_fails(run):
    (run / LOG).unlink()
    assert "Logs" in failing(verify(run))


def test_a_run_without_steps_is_not_verified(run):
    for log in sorted(run.glob("logs/*")):
        log.write_bytes(lines_of(run, log)[0] + GAP)
    write_tables(run)
    assert "nothing to verify" in str(verify(run).first_fault()[1])
    (run / "track.csv").unlink()  # as when only the gateway has been collected
    assert "nothing to verify" in str(verify(run).first_fault()[1])


@pytest.mark.parametrize(
    ("name", "edit", "named"),
    [
        ("track.csv", lambda text: text.replace("\n0.250,", "\n0.250,1"), "track.csv, line 4"),
        ("messages.csv", lambda text: text.rsplit("\n", 2)[0], "messages.csv, line 17"),
        ("summary.json", lambda text: json.dumps(json.loads(text) | {"messages": 3}), "messages: it has 3"),
    ],
)
def test_an_edited_result_is_named(run, name, edit, named):
    (run / name).write_text(edit((run / name).read_text()))
    assert named in str(verify(run).first_fault()[1])


def test_a_table_that_a_spreadsheet_saved_again_passes(run):
    text = (run / "track.csv").read_text().replace("0.250,", "0.25,") + ",,,,,,\n"
    (run / "track.csv").write_text(text, encoding="utf-8-sig", newline="\r\n")
    assert verify(run).passed


def mangled(value, rng):
    """One part of a record, replaced by something of any type or size."""
    if isinstance(value, list | dict) and value and rng.random() < 0.9:
        key = rng.choice(list(value) if isinstance(value, dict) else range(len(value)))
        value[key] = mangled(value[key], rng)
        return value
    if isinstance(value, int) and rng.random() < 0.8:
        return rng.choice([0, 1, -1, 2**16, 2**31, 2**39, -(2**39), 2**63])
    if isinstance(value, bytes) and rng.random() < 0.8:
        return value[: rng.randrange(9)] + rng.randbytes(rng.randrange(20))
    return rng.choice([None, True, 1.5, "x", b"", [], {}, [[]], 7])


@pytest.mark.parametrize("seed", range(4))
def test_records_with_true_checksums_and_any_content_give_a_verdict(run, seed):
    rng = random.Random(seed)
    for log in sorted(run.glob("logs/*")):
        records = [content_of(line) for line in lines_of(run, log)]
        for record in records:
            if record[4] == "boot" and rng.random() < 0.5:
                record[5]["track"] = mangled(record[5]["track"], rng)
            elif record[4] != "boot" and rng.random() < 0.6:
                fields = mangled(record[5:], rng)
                record[5:] = fields if isinstance(fields, list) else [fields]
        log.write_bytes(b"".join(map(line_of, records)))
    assert "Not verified" in str(verify(run))
