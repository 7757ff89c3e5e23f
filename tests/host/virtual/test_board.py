"""Unmodified esptool and mpremote against a virtual board."""

import subprocess
import sys
from pathlib import Path

import pytest
from mpremote.transport import TransportError
from mpremote.transport_serial import SerialTransport

from beliefwire.deploy.flashing.synthetic_image import synthetic_image
from beliefwire.deploy.usb.ports import list_ports, opened_port
from beliefwire.formats.boards import find_board
from beliefwire.virtual.bench import open_bench
from beliefwire.virtual.spec import BoardSpec


@pytest.fixture(scope="module")
def bench(tmp_path_factory, micropython):
    with open_bench(tmp_path_factory.mktemp("bench"), real_time=False) as bench:
        yield bench


def tool(name, *arguments):
    done = subprocess.run([sys.executable, "-m", name, *map(str, arguments)], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def mpremote(board, *arguments):
    return tool("mpremote", "connect", board.device, *arguments)


def has_repl(board, patience_s=1):
    transport = SerialTransport(board.device)
    try:
        transport.enter_raw_repl(timeout_overall=patience_s)
        return True
    except TransportError:
        return False
    finally:
        transport.close()


def read_until(port, text):
    data = port.read_until(text)
    assert data.endswith(text), data
    return data


def test_a_blank_board_gains_a_repl_and_loses_its_files_to_an_erase(bench, tmp_path):
    board = bench.add(BoardSpec(chip="esp32s3", mac="24:0a:c4:12:34:56"))
    image = tmp_path / "image.bin"
    image.write_bytes(synthetic_image("esp32s3"))
    assert not has_repl(board)

    said = tool("esptool", "--port", board.device, "write-flash", "0", image)
    assert "ESP32-S3" in said and "24:0a:c4:12:34:56" in said
    mpremote(board, "cp", __file__, ":kept.py")
    board.cut_power()
    board.power_on()
    assert "kept.py" in mpremote(board, "ls")

    tool("esptool", "--port", board.device, "write-flash", "--erase-all", "0", image)
    assert mpremote(board, "exec", "import os; print(os.listdir('/'))").strip() == "['boot.py']"


def test_an_image_for_another_chip_does_not_boot(bench, tmp_path):
    board = bench.add(BoardSpec(chip="esp32c3"))
    image = tmp_path / "image.bin"
    image.write_bytes(synthetic_image("esp32s3"))
    assert "(valid)" in tool("esptool", "image-info", image)
    tool("esptool", "--port", board.device, "write-flash", "--force", "0", image)
    assert not has_repl(board)


def test_a_soft_reset_forgets_variables_and_skips_main_but_a_hard_one_runs_it(bench):
    board = bench.add(micropython=True)
    transport = SerialTransport(board.device)
    transport.enter_raw_repl()
    transport.fs_writefile("main.py", b"ran = True\nprint('main ran')")
    transport.exec("left = 1")
    transport.enter_raw_repl()
    assert transport.eval("'left' in globals() or 'ran' in globals()") is False
    transport.exec_raw_no_follow("import machine; machine.reset()")
    said = transport.read_until(1, b"main ran\r\n")
    transport.close()
    assert b"rst:0xc (SW_CPU_RESET)" in said and said.endswith(b"main ran\r\n")


def test_junk_in_flash_is_complained_of(bench):
    board = bench.add(micropython=True)
    with opened_port(board.device, timeout_s=10) as port:
        board.spoil_filesystem()
        read_until(port, b"filesystem appears to be corrupted")


def test_a_deaf_board_answers_only_later(bench):
    board = bench.add(BoardSpec(deaf_s=2), micropython=True)
    transport = SerialTransport(board.device)
    with pytest.raises(TransportError):
        transport.enter_raw_repl(timeout_overall=2.5)
    transport.enter_raw_repl()
    assert transport.eval("6 * 7") == 42
    transport.close()


def test_a_board_can_reboot_when_its_port_opens(bench):
    board = bench.add(BoardSpec(reboots_on_open=True), micropython=True)
    with opened_port(board.device, timeout_s=10) as port:
        port.write(b"\r")
        read_until(port, b">>> ")


def test_an_unplugged_board_returns_under_a_new_name(bench):
    board = bench.add(micropython=True)
    before = board.device
    with opened_port(before, timeout_s=10) as port:
        board.unplug()
        with pytest.raises(OSError):
            port.read(10_000)
    assert before not in [port.device for port in list_ports()]
    board.plug_in()
    assert board.device != before
    assert {port.device: port.serial_number for port in list_ports()}[board.device] == "0001"
    assert has_repl(board, patience_s=10)


def test_a_board_with_every_part_soldered_on_starts(bench):
    board = bench.add(BoardSpec(wiring=find_board("heltec-v3", Path()).table()), micropython=True)
    assert has_repl(board, patience_s=10)
