"""tt-lang 1.1.1's own compiler, with our pass, on the emulator."""

import re
from pathlib import Path

import pytest

from harness.programs import ON_ONE_CHIP, kernel_folders, tutorial, with_torch

PROGRAMS = Path(__file__).parent / "programs"
TT_LANG = ["tt-lang-1.1.1"]
MOST_CYCLES_OF_THEIRS = 1.1


def lines_with(program, text):
    return [n for n, line in enumerate(program.read_text().splitlines(), 1) if text in line]


def cycles_by_line(launch):
    return {
        line["line"]: line["cycles"] for thread in launch["threads"] for line in thread["lines"]
    }


def kernel_cycles(workspace):
    """From the first kernel's start to the last one's end, read straight from the device log."""
    rows = (workspace.logs / "profile_log_device.csv").read_text().splitlines()[2:]
    times = [int(row.split(",")[5]) for row in rows if "-KERNEL," in row]
    return max(times) - min(times)


@pytest.mark.parametrize("name", ON_ONE_CHIP)
def test_tutorial_is_right_and_its_copies_have_cycles(workspace, name):
    program = tutorial(workspace, *TT_LANG, name)
    result = with_torch(workspace, "--auto-profile", program, installed=TT_LANG)
    assert "TTNN INTEROP" in result.stdout, "--compiler auto takes tt-lang's"
    [launch] = workspace.trace_json("lines")["programs"]
    assert re.search(rf"@ttl.operation.*\ndef {launch['name']}\(", program.read_text())
    copies = lines_with(program, "= ttl.copy(")
    assert copies and all(cycles_by_line(launch)[line] > 0 for line in copies)


@pytest.mark.parametrize("name", ON_ONE_CHIP)
def test_the_built_in_compilers_code_is_as_fast(workspace, name):
    program, cycles = tutorial(workspace, *TT_LANG, name), {}
    for compiler in ("builtin", "tt-lang"):
        unprobed = {"TT_METAL_DEVICE_PROFILER": 1}
        with_torch(workspace, "--compiler", compiler, program, installed=TT_LANG, env=unprobed)
        cycles[compiler] = kernel_cycles(workspace)
    print(f"{name}: {cycles}, ratio {cycles['builtin'] / cycles['tt-lang']:.3f}")
    assert cycles["builtin"] <= MOST_CYCLES_OF_THEIRS * cycles["tt-lang"]


@pytest.mark.parametrize("probes", ["zones", "counters", "exact"])
@pytest.mark.parametrize("name", ["pipes.py", "reduce_transpose.py"])
def test_every_probe_kind(workspace, name, probes):
    with_torch(workspace, "--probes", probes, PROGRAMS / name, installed=TT_LANG)
    assert [launch["probes"] for launch in workspace.launches()] == [probes] * 2
    names = re.findall(r"^def (\w+)\(x,", (PROGRAMS / name).read_text(), re.MULTILINE)
    launches = workspace.trace_json("lines")["programs"]
    assert [launch["name"] for launch in launches] == names
    stores = lines_with(PROGRAMS / name, "out.store(")
    assert all(cycles_by_line(launch)[n] > 0 for launch, n in zip(launches, stores, strict=True))


@pytest.mark.parametrize("probes", ["zones", "counters"])
def test_signposts_are_recovered_from_the_source(workspace, probes):
    # As a variable, which tt-lang's own profiler would act on if it saw it.
    switch = {"TTLANG_SIGNPOST_PROFILE": 1}
    arguments = "--probes", probes, PROGRAMS / "signposts.py"
    result = with_torch(workspace, *arguments, installed=TT_LANG, env=switch)
    assert result.stdout.count("SIGNPOST PROFILE") == 1
    assert re.search(r"sigmoid.*not separable", result.stdout + result.stderr)
    zones = {(z["name"], z["thread"]): z for z in workspace.trace_json("signposts")["zones"]}
    assert {name for name, _ in zones} == {"load", "load_a", "math", "save"}
    assert all(zone["count"] == 3 for zone in zones.values())
    assert zones["load", "NCRISC"]["total"] > zones["load_a", "NCRISC"]["total"] > 3 * 300


def test_operations_with_the_same_cpp_keep_their_own_lines_on_a_cache_hit(workspace):
    text = (PROGRAMS / "signposts.py").read_text()
    start, end = text.index("@ttl.operation"), text.index("def on_device")
    twin = text[start:end].replace("def gate", "def twin")
    calls = "for operation in (gate, twin, gate):\n    operation(on_device(a)"
    program = workspace.write(
        "p.py", text[:end] + twin + text[end:].replace("gate(on_device(a)", calls)
    )
    with_torch(workspace, "--auto-profile", program, installed=TT_LANG)
    launches = workspace.trace_json("lines")["programs"]
    assert [launch["name"] for launch in launches] == ["gate", "twin", "gate"]
    first, second = lines_with(program, "y_blk.store(")
    assert [second in cycles_by_line(launch) for launch in launches] == [False, True, False]
    assert first in cycles_by_line(launches[2])


def test_a_module_is_instrumented_alone(workspace):
    switches = {"TTLANG_FINAL_MLIR": "final.mlir", "TTLANG_DEBUG_LOCATIONS": 1}
    with_torch(workspace, PROGRAMS / "signposts.py", installed=TT_LANG, env=switches)
    printed = workspace.ttlc("--auto-profile", "--out", "out", "final.mlir").stdout
    [(folder, plan, site_map)] = kernel_folders(workspace.folder / "out")
    assert str(folder / "read.cpp") in printed
    assert {kernel["role"] for kernel in plan["kernels"]} == {"reader", "compute", "writer"}
    line = lines_with(PROGRAMS / "signposts.py", "ttl.copy(a[")[0]
    assert f'DeviceZoneScopedN("read_L{line}")' in (folder / "read.cpp").read_text()
    assert site_map["sources"][0]["text"] == (PROGRAMS / "signposts.py").read_text()
    assert [buffer["name"] for buffer in site_map["buffers"]] == ["a_dfb", "b_dfb", "y_dfb"]


def test_a_block_is_printed(workspace):
    text = (PROGRAMS / "signposts.py").read_text().replace("torch.randn(2,", "7 * torch.ones(2,")
    after = "b_blk).wait()\n"
    program = workspace.write("p.py", text.replace(after, after + 20 * " " + "print(b_blk)\n"))
    printed = with_torch(workspace, "--auto-profile", program, installed=TT_LANG).stdout
    assert re.search(r"31 : (7(\.0*)? ){31}7", printed)


@pytest.mark.parametrize("flags", [[], ["--auto-profile"]], ids=["plain", "profiled"])
def test_its_matmul_is_warned_of_on_wormhole_alone(workspace, flags):
    program = tutorial(workspace, *TT_LANG, "matmul/step_2")
    warnings = with_torch(workspace, *flags, program, installed=TT_LANG).stderr
    assert warnings.count("a hardware fault then makes a rare element wildly wrong") == 1
    assert not flags or re.search(rf"{program.name}:\d+: ", warnings)
    for other in (["--arch", "blackhole"], ["--compiler", "builtin"]):
        assert (
            "hardware fault" not in with_torch(workspace, *other, program, installed=TT_LANG).stderr
        )


def test_its_gelu_is_the_table_that_a_card_has(workspace):
    text = (PROGRAMS / "signposts.py").read_text().replace("math.sigmoid", "math.gelu")
    result = with_torch(
        workspace, "--auto-profile", workspace.write("p.py", text), installed=TT_LANG, status=None
    )
    assert re.search(
        r"calls gelu_tile, which on a card is a table.*\n  .*p.py:\d+: ", result.stderr
    )
