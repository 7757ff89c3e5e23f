from pathlib import Path

import pytest

from beliefwire.runtimes.bundle import Build, native_architecture, stage_bundle, stage_module
from beliefwire.runtimes.linker.compiler import CompileError

GUEST = Path(__file__).with_name("guest.py")


def test_a_bundle_holds_both_packages_and_only_their_source(tmp_path):
    files = stage_bundle(tmp_path, Build())
    assert sorted(files) == sorted(path for path in tmp_path.rglob("*") if path.is_file())
    assert {path.suffix for path in files} == {".py"}
    assert {tmp_path / "bw_firmware/__init__.py", tmp_path / "bw_shared/kernels/viper_set.py"} <= set(files)


def test_a_bundle_is_never_laid_over_an_older_one(tmp_path):
    stage_bundle(tmp_path, Build())
    with pytest.raises(FileExistsError):
        stage_bundle(tmp_path, Build())


def test_an_edit_is_seen_by_the_next_start(micropython, tmp_path):
    program = tmp_path / "edited.py"
    for answer in (1, 2):
        program.write_text(f"def answer():\n    return {answer}\n")
        with micropython.start(program, mpy=True) as worker:
            assert worker.call("answer") == answer


def test_removing_viper_blanks_only_its_lines(tmp_path):
    staged = stage_module(GUEST, tmp_path, "guest", Build(viper=False))
    assert staged.read_text() == GUEST.read_text().replace("@micropython.viper", "")


# The numbers are those of MicroPython's docs/reference/mpyfiles.rst.
@pytest.mark.parametrize(("architecture", "number"), [("x64", 2), ("xtensawin", 10), ("rv32imc", 11)])
def test_native_files_name_their_architecture(tmp_path, architecture, number):
    header = stage_module(GUEST, tmp_path, "guest", Build(mpy=True, architecture=architecture)).read_bytes()
    assert (header[:2], header[2] >> 2) == (b"M\x06", number)
    assert native_architecture(header[1] | header[2] << 8) == architecture


def test_a_compiler_error_names_the_file(tmp_path):
    (tmp_path / "broken.py").write_text("x = = 1\n")
    with pytest.raises(CompileError, match=r"(?s)pack/broken\.py.*SyntaxError"):
        stage_module(tmp_path / "broken.py", tmp_path, "pack.broken", Build(mpy=True))
