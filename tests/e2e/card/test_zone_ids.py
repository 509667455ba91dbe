"""tt-metal throws if two zones that it has ever listed share an id. The fake `ttnn` does too."""

import itertools
import runpy
from pathlib import Path

import pytest

FAKE = Path(__file__).parent / "fake/ttnn/__init__.py"
fake = runpy.run_path(FAKE)
ZONES = "--probes", "zones"


def our_zones(workspace, operation="move"):
    files = (workspace.logs / "kernels" / operation).glob("*.cpp")
    return sorted(zone for file in files for zone in fake["zones_in"](file.name, file.read_text()))


def rival(zone, file, line=1):
    """Another kernel's zone with the id of `zone`."""
    rivals = (f"theirs{number},{file},{line}" for number in itertools.count())
    wanted = fake["zone_id"](zone)
    return next(other for other in rivals if fake["zone_id"](other) == wanted)


@pytest.fixture
def zone(workspace, on_card):
    """A zone that `move` gets when nothing is in its way."""
    on_card("move(x, y)", *ZONES)
    return our_zones(workspace)[-1]


def test_zones_of_earlier_runs_are_avoided_and_kept(workspace, on_card, zone):
    remembered = workspace.logs / "zone_src_locations.log"
    theirs = fake["note"](rival(zone, "/home/someone/kernel.cpp")) + remembered.read_text()
    remembered.write_text(theirs)
    on_card("move(x, y)", *ZONES)
    assert zone not in our_zones(workspace)
    assert remembered.read_text() == theirs


def test_a_kernel_built_earlier_in_the_run_is_avoided(workspace, on_card, zone):
    on_card(f"ttnn.build([{rival(zone, '/ops/matmul.cpp')!r}])\nmove(x, y)", *ZONES)
    assert zone not in our_zones(workspace)


def test_a_kernel_built_later_in_the_run_takes_the_id(workspace, on_card, zone):
    steps = f"""
        move(x, y)
        move(x, y)
        ttnn.build([{rival(zone, "/ops/matmul.cpp")!r}])
        ttnn.ReadDeviceProfiler(device)
        move(x, y)
        move(x, y)
    """
    on_card(steps, *ZONES)
    folders = [launch["kernels"] for launch in workspace.launches()]
    assert folders == ["kernels/move"] * 2 + ["kernels/move-2"] * 2


def test_the_zone_that_tt_metal_builds_around_our_kernel_is_avoided(workspace, on_card, zone):
    around = workspace.folder / "firmware/trisck.cc"
    name = rival(zone, around, line=2).split(",")[0]
    workspace.write(around, f'void run() {{\n    DeviceZoneScopedMainChildN("{name}");\n')
    on_card("move(x, y)", *ZONES, env={"FAKE_FIRMWARE": around.parent})
    assert zone not in our_zones(workspace)


def test_edits_leave_nothing_behind_for_later_kernels_to_clash_with(workspace, on_card, zone):
    remembered = workspace.logs / "zone_src_locations.log"
    firmware = remembered.read_text()
    # As a run that was killed leaves it.
    remembered.write_text(firmware + fake["note"]("read_L3,read.cpp,40"))
    for lines in (1, 2):
        on_card("move(x, y)", *ZONES, edit=lambda source, lines=lines: "#\n" * lines + source)
        assert remembered.read_text() == firmware and firmware.count("\n") == 1
