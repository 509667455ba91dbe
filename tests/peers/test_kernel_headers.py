"""The C++ of every example is valid against tt-metal's real headers."""

import re
import sys
from pathlib import Path

import pytest

from harness import EXAMPLES, ROOT, TOOLS
from harness.commands import Workspace
from harness.peers import OTHER_TTNN_RELEASES
from harness.programs import TT_LANG_EXAMPLES, example_name, kernel_folders, with_torch

# `exact` has the C++ of an unprofiled run.
PROFILES = {
    "unprofiled": [],
    "zones": ["--auto-profile", "--probes", "zones"],
    "counters": ["--auto-profile", "--probes", "counters"],
    "signpost zones": ["--signpost-profile", "--probes", "zones"],
    "signpost counters": ["--signpost-profile", "--probes", "counters"],
}
CASES = [
    pytest.param(example, flags, id=f"{example_name(example)}-{profile}")
    for example in TT_LANG_EXAMPLES
    for profile, flags in PROFILES.items()
    if "signpost" not in profile or "ttl.signpost" in example.read_text()
]
# The real build treats warnings as errors, but takes tt-lang's deprecated `noc_async_read_tile`.
HARMLESS = ["'noc_async_"]


def check(workspace, arch, kernel, source, with_zones, versions=("0.69.0", "0.81.1")):
    arguments = ",".join(map(str, kernel["compile_time_args"]))
    for version in versions:
        options = ["--ttnn", version, "--arch", arch, f"--args={arguments}"]
        options += ["--profile"] * with_zones
        checker = [sys.executable, TOOLS / "check_kernel.py"]
        warnings = workspace.run(*checker, *options, kernel["role"], source).stderr.splitlines()
        assert [line for line in warnings if not any(text in line for text in HARMLESS)] == []


@pytest.mark.parametrize("arch", ["wormhole", "blackhole"])
@pytest.mark.parametrize(("example", "flags"), CASES)
def test_generated_kernels(workspace, example, flags, arch):
    workspace.ttlc("--arch", arch, *flags, example)
    operations = list(kernel_folders(workspace.logs))
    assert operations
    for folder, plan, _ in operations:
        for kernel in plan["kernels"]:
            check(workspace, arch, kernel, folder / kernel["source"], "zones" in flags)


@pytest.fixture(scope="module")
def every_call(tmp_path_factory):
    workspace = Workspace(tmp_path_factory.mktemp("every_call"))
    program = Path(__file__).parent / "programs" / "every_call.py"
    # So many calls do not fit a card, but the C++ is written before the launch is refused.
    assert "of code together" in workspace.ttlc("--probes", "zones", program, status=1).stderr
    [(folder, plan, _)] = kernel_folders(workspace.logs)
    return folder, plan


def test_one_program_makes_every_call_of_the_compilers_table(every_call):
    table = (ROOT / "compiler/src/dialect/functions.rs").read_text()
    code = (every_call[0] / "compute.cpp").read_text()
    missing = set(re.findall(r'sfpu!\("(\w+)"', table)) - set(re.findall(r"(\w+)_tile\b", code))
    # The compiler makes these of other functions.
    assert missing == {"atanh", "celu", "elu", "selu", "softplus"}


@pytest.mark.parametrize("arch", ["wormhole", "blackhole"])
@pytest.mark.parametrize("version", ["0.69.0", *OTHER_TTNN_RELEASES, "0.81.1"])
def test_every_call_on_every_release(workspace, every_call, version, arch):
    folder, plan = every_call
    for kernel in plan["kernels"]:
        check(workspace, arch, kernel, folder / kernel["source"], True, [version])


@pytest.fixture(scope="module", params=["rows_and_elements", "between_nodes"])
def data_movement(request, tmp_path_factory):
    workspace = Workspace(tmp_path_factory.mktemp(request.param))
    workspace.ttlc("--probes", "zones", Path(__file__).parent / f"programs/{request.param}.py")
    [(folder, plan, _)] = kernel_folders(workspace.logs)
    return folder, plan


@pytest.mark.parametrize("arch", ["wormhole", "blackhole"])
@pytest.mark.parametrize("version", ["0.69.0", *OTHER_TTNN_RELEASES, "0.81.1"])
def test_data_movement_on_every_release(workspace, data_movement, version, arch):
    folder, plan = data_movement
    for kernel in plan["kernels"]:
        check(workspace, arch, kernel, folder / kernel["source"], True, [version])


def test_handwritten_kernels(workspace):
    workspace.ttlc(EXAMPLES / "metalium" / "add.py")
    [(_, plan, _)] = kernel_folders(workspace.logs)
    for kernel in plan["kernels"]:
        original = EXAMPLES / "metalium" / kernel["source"]
        source = workspace.write("kernel.cpp", f'#define TILE_BYTES 2048\n#include "{original}"\n')
        check(workspace, "wormhole", kernel, source, with_zones=True)


@pytest.mark.parametrize(
    ("name", "probes"), [("pipes.py", "zones"), ("reduce_transpose.py", "counters")]
)
def test_tt_langs_kernels_with_our_probes(workspace, name, probes):
    """At a launch they keep tt-lang's includes and helpers; from a module alone they get ours."""
    program = Path(__file__).parent / "programs" / name
    keep = {"TTLANG_FINAL_MLIR": "final.mlir"}
    with_torch(workspace, "--probes", probes, program, installed=["tt-lang-1.1.1"], env=keep)
    workspace.ttlc("--probes", probes, "--out", "alone", "final.mlir")
    for logs in (workspace.logs, workspace.folder / "alone"):
        for folder, plan, _ in kernel_folders(logs):
            for kernel in plan["kernels"]:
                source = folder / kernel["source"]
                check(workspace, "wormhole", kernel, source, probes == "zones", ["0.69.0"])
