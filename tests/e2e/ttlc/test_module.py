"""`ttlc MODULE.mlir`, on a module written for the purpose in the form of tt-lang's."""

import json

import pytest

SOURCE = """
    def forward(x):
        def read():
            with x_dfb.reserve() as block:
                with ttl.signpost("load"):
                    ttl.copy(x[0, 0], block).wait()

        def compute():
            pass

        def write():
            pass
"""
# Columns count from the thread's `def`.
MODULE = """
    module attributes {ttl.launch_grid = [2, 1]} {
      func.func @read() attributes {ttkernel.thread = #ttkernel.thread<noc>} {
        %one = "emitc.constant"() <{value = 1 : i32}> : () -> i32 loc(unknown)
        emitc.verbatim "experimental::CircularBuffer cb_ctarg_0(0);" loc("op.py":3:10)
        emitc.verbatim "cb_ctarg_0.reserve_back({});" args %one : i32 loc("op.py":3:10)
        emitc.call_opaque "noc_async_read_barrier"() : () -> () loc("op.py":5:13)
        emitc.verbatim "cb_ctarg_0.push_back({});" args %one : i32 loc("op.py":3:10)
        return loc("op.py":2:1)
      } loc("op.py":2:1)
      func.func @compute() attributes {ttkernel.thread = #ttkernel.thread<compute>} {
        return loc("op.py":7:1)
      } loc("op.py":7:1)
      func.func @write() attributes {ttkernel.thread = #ttkernel.thread<noc>} {
        return loc("op.py":10:1)
      } loc("op.py":10:1)
    }
"""


def instrument(workspace, *flags, module=MODULE, status=0):
    workspace.write("op.py", SOURCE)
    workspace.write("final.mlir", module)
    return workspace.ttlc(*flags, "--out", "out", "final.mlir", status=status)


@pytest.mark.parametrize(
    ("flags", "zones"),
    [
        ([], []),
        (["--signpost-profile"], ["ttl_load"]),
        (["--auto-profile"], ["read_L3_cb_reserve", "read_L5", "read_L3_implicit_cb_push"]),
    ],
)
def test_the_cpp_and_the_site_map_are_written(workspace, flags, zones):
    printed = instrument(workspace, *flags).stdout
    folder = workspace.folder / "out/kernels/forward"
    assert printed.split() == [str(folder / f"{t}.cpp") for t in ("read", "compute", "write")]
    lines = (folder / "read.cpp").read_text().splitlines()
    found = [line.split('"')[1] for line in lines if "DeviceZoneScopedN(" in line]
    assert [zone for zone in found if zone != "ttl-probe-cost"] == zones
    site_map = json.loads((folder / "site_map.json").read_text())
    assert [buffer["name"] for buffer in site_map["buffers"]] == ["x_dfb"]
    assert json.loads((folder / "launch.json").read_text())["grid"] == [2, 1]


def test_the_ir_is_dumped_after_each_step(workspace):
    zone = '        emitc.verbatim "DeviceZoneScopedN(\\"theirs\\");" loc("op.py":3:10)\n'
    module = MODULE.replace("        emitc.call_opaque", zone + "        emitc.call_opaque")
    instrument(workspace, "--auto-profile", "--dump-ir", "ir", module=module)
    files = sorted((workspace.folder / "ir/forward/reader").iterdir())
    stages = ["00-tt-lang", "01-remove-zones", "02-recover-source", "03-insert-signposts"]
    assert [file.stem for file in files] == stages
    for text, where in [("theirs", stages[:1]), ("ttl.mark", stages[2:]), ("read_L5", stages[3:])]:
        assert [file.stem for file in files if text in file.read_text()] == where


def test_a_source_that_is_not_there_costs_only_its_text(workspace):
    result = instrument(workspace, "--auto-profile", module=MODULE.replace("op.py", "gone.py"))
    assert "warning: `read` is not in gone.py" in result.stderr
    assert "read_L5" in (workspace.folder / "out/kernels/module/read.cpp").read_text()


@pytest.mark.parametrize(
    ("module", "message"),
    [
        ("", "does not hold a compute and two data-movement threads"),
        ("import ttl", "line 1 of final.mlir is not tt-lang's final MLIR"),
        (MODULE[:400], "of final.mlir is not tt-lang's final MLIR"),
        (MODULE.replace('"op.py":', '"-":'), "has no Python locations"),
        (MODULE.replace("noc_async_read_barrier", "experimental::new"), "`experimental::new`"),
    ],
)
def test_a_bad_module_is_one_message(workspace, module, message):
    result = instrument(workspace, "--auto-profile", module=module, status=1)
    assert message in result.stderr
    assert result.stderr.count("error") == 1
    assert not (workspace.folder / "out").exists()
