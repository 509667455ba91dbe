"""Whole programs under `ttlc --device card`, as a person would run them."""

import json
import os
import re
import subprocess
from pathlib import Path

import pytest

from device import counts
from device.refusals import refusal
from device.stack import Stack
from harness import EXAMPLES
from harness.programs import TT_LANG_EXAMPLES, example_name

PROGRAMS = Path(__file__).parents[1] / "e2e" / "programs"
NUMBER = re.compile(r"\d+\.?\d*")


@pytest.fixture
def stack():
    return Stack(**json.loads(os.environ["TTL_TEST_STACK"]))


@pytest.fixture
def run(stack, tmp_path):
    """Runs a program, whose logs go to a folder named for the device."""

    def run(device, *arguments, status=0):
        command = stack.ttlc(device, "--out", tmp_path / device, *arguments)
        options = {"cwd": tmp_path, "env": stack.environment(), "errors": "replace"}
        result = subprocess.run(command, capture_output=True, text=True, **options)
        if why := refusal(result.stdout + result.stderr):
            pytest.skip(why)
        assert result.returncode == status, result.stdout[-3000:] + result.stderr[-3000:]
        return result

    return run


def launches(logs):
    return [json.loads(line) for line in (logs / "launches.jsonl").read_text().splitlines()]


def built_bytes(stack, kernels):
    """The code that tt-metal's compiler made of the kernels in a folder."""
    built = Path(stack.variables["TT_METAL_CACHE"]).glob("**/kernels/*/*/")
    includes = lambda file: file.is_file() and f'"{kernels}/' in file.read_text()  # noqa: E731
    folders = [folder for folder in built if any(map(includes, folder.iterdir()))]
    files = [
        file for folder in folders for file in folder.glob("*/*.elf") if "xip" not in file.name
    ]
    assert len(files) == 5
    sections = subprocess.check_output(["size", "-A", *files], text=True)
    return sum(map(int, re.findall(r"^\.text +(\d+)", sections, re.MULTILINE)))


@pytest.mark.parametrize("example", TT_LANG_EXAMPLES, ids=example_name)
def test_example(stack, run, tmp_path, record_property, example):
    printed = run("card", "--auto-profile", example).stdout
    on_card = launches(tmp_path / "card")
    flags = ["--arch", on_card[0]["arch"], "--probes", on_card[0]["probes"]]
    expected = run("emulator", "--auto-profile", *flags, example).stdout
    assert printed.count("%TIME") == expected.count("%TIME") > 0
    # The last line is the program's own, unless it prints nothing.
    if "print(" in example.read_text():
        words = re.escape(NUMBER.sub("0", last := expected.splitlines()[-1])).replace("0", "(.*)")
        found = re.search(f"^{words}$", printed, re.MULTILINE).groups()
        wanted = [float(number) for number in NUMBER.findall(last)]
        assert [*map(float, found)] == pytest.approx(wanted, rel=0.02, abs=0.02)
    sides = (counts.launches(tmp_path / device) for device in ("card", "emulator"))
    record_property("counts", counts.compare(*sides))
    estimate = launches(tmp_path / "emulator")[0]["code_bytes"]
    built = built_bytes(stack, tmp_path / "card" / on_card[0]["kernels"])
    record_property("code_bytes", [estimate, built])
    assert estimate == pytest.approx(built, rel=0.15)


def test_the_hand_written_example(run):
    assert "the sum is right" in run("card", EXAMPLES / "metalium" / "add.py").stdout


@pytest.mark.quick
def test_a_failed_check_is_named_and_the_device_goes_on(run):
    printed = run("card", "--auto-profile", PROGRAMS / "stops.py").stdout
    assert "`read` on node (1, 0) fails a check: the slice lies outside the tensor" in printed
    assert re.search(r"stops.py:\d+: ttl.copy\(x\[", printed)
    assert "%TIME" in printed and "copied 3.0" in printed


def test_print_needs_no_switch(run):
    printed = run("card", PROGRAMS / "prints.py").stdout
    assert "reader -3" in printed and "compute 0" in printed
    assert len(re.findall(r"(1\.50* +){31}1\.5", printed)) == 64


def test_probes_give_way_where_they_would_not_fit(run):
    result = run("card", "--auto-profile", PROGRAMS / "nearly_full.py")
    assert "would make its code too large" in result.stderr
    assert "the sum is right" in result.stdout
