"""The memory report and ops CSV that an emulator run writes."""

import json
import re

import pytest

from harness import BINARIES, EXAMPLES, ROOT

EXAMPLE = EXAMPLES / "memory.py"
# 256 tiles of 2,048 B, over 8 cores and over all 64; and two buffers of two blocks of four tiles.
SHARDED, INTERLEAVED, CIRCULAR = 65_536, 8_192, 32_768

FRAGMENTING = """
    import ttnn

    device = ttnn.open_device(device_id=0)

    def fill(tiles_a_core):
        shape = ttnn.Shape([64 * 32, tiles_a_core * 32])
        return ttnn.allocate_tensor_on_device(
            shape, ttnn.bfloat16, ttnn.TILE_LAYOUT, device, ttnn.L1_MEMORY_CONFIG
        )

    first, second = fill(250), fill(100)
    del first
    fill(400)
"""


def logging(**more):
    config = {"enable_fast_runtime_mode": False, "enable_logging": True} | more
    return {"TTNN_CONFIG_OVERRIDES": json.dumps(config)}


@pytest.mark.parametrize("flags", [[], ["--probes", "counters", "--perf-dump"]])
def test_a_run_leaves_a_linked_set_without_the_counters_scratch(workspace, flags):
    workspace.ttlc("--report", *flags, EXAMPLE)
    summary = workspace.trace_json("memory")
    assert (summary["origin"], summary["operations"], summary["buffers"]) == ("modelled", 9, 5)
    peak = summary["peak_l1"]
    assert (peak["operation_id"], peak["bytes"]) == (6, SHARDED + 2 * INTERLEAVED + CIRCULAR)
    late = summary["late_tensors"][0]
    assert late["last_use"]["location"]["code"] == "square(sharded, squares)"
    assert late["off_peak"] == INTERLEAVED
    assert (summary["link"]["method"], summary["link"]["linked_rows"]) == ("call_count", 2)

    detail = workspace.trace_json("memory", "--op", "4")
    first, second = detail["circular_buffers"]
    assert first["address"] == detail["device"]["l1"]["start"] == second["address"] - CIRCULAR // 2
    assert max(core["bytes"] for core in detail["cores"]) == SHARDED + INTERLEAVED + CIRCULAR
    [row] = detail["link"]["rows"]
    assert (row["op_code"], row["cores"]) == ("square", 4)
    assert [row["call_count"]] == workspace.launches()[0]["run_host_ids"]
    kernels = [zone["max"] for zone in detail["link"]["zones"] if zone["name"].endswith("KERNEL")]
    # A cycle is a nanosecond at Wormhole's 1,000 MHz.
    assert max(kernels) <= row["kernel_ns"] < 1.2 * max(kernels)
    assert len(detail["link"]["noc_traces"]) == ("--perf-dump" in flags)


def test_a_program_that_runs_out_of_memory_leaves_its_report(workspace):
    workspace.program(FRAGMENTING, env=logging(report_name="My Run"), status=1)
    [folder] = (workspace.folder / "generated/ttnn/reports").iterdir()
    assert re.fullmatch(r"my_run_[a-z]{3}\d\d_\d{4}", folder.name)
    summary = workspace.trace_json("memory")
    [failure] = summary["failures"]
    assert (summary["name"], failure["cause"]) == ("My Run", "fragmentation")
    assert [(b["bytes"], b["made_by"]["id"]) for b in failure["blockers"]] == [(100 * 2048, 2)]


def test_a_run_with_a_folder_of_its_own_lies_there_whole(workspace):
    for name in ("first", "second"):
        workspace.ttlc("--report", "--out", name, EXAMPLE)
    assert not (workspace.folder / "generated").exists()
    (workspace.folder / "first").rename(workspace.folder / "moved")
    assert workspace.trace_json("memory", "--path", "moved")["link"]["linked_rows"] == 2
    assert "Total of all launches" in workspace.trace("diff", "moved", "second").stdout
    assert "L1 peak" in workspace.trace("diff", "moved/memory", "second/memory").stdout


def test_a_root_that_is_configured_comes_before_the_runs_folder(workspace):
    env = logging(report_name="mine", root_report_path="elsewhere")
    workspace.ttlc("--out", "run", EXAMPLE, env=env)
    [database] = workspace.folder.rglob("db.sqlite")
    assert database.parents[1].name == "elsewhere"


def test_no_report_is_written_unless_it_is_asked_for_properly(workspace):
    opening = "import ttnn\nttnn.open_device(device_id=0)\n"
    workspace.program(opening)
    assert "no report_name" in workspace.program(opening, env=logging()).stderr
    broken = workspace.program(opening, env={"TTNN_CONFIG_OVERRIDES": "{oops"}, status=1)
    assert "TTNN_CONFIG_OVERRIDES is not JSON" in broken.stderr
    assert not (workspace.folder / "generated/ttnn").exists()


def test_the_reports_copy_of_the_logs_is_not_taken_for_another_run(workspace):
    workspace.ttlc("--report", "--auto-profile", EXAMPLE)
    assert workspace.trace_json("lines", "--path", ".")["warnings"] == []


def test_the_librarys_example_goes_from_the_slowest_op_to_its_line(workspace):
    workspace.ttlc("--report", "--auto-profile", EXAMPLES / "memory.py")
    programs = workspace.trace_json("lines")["programs"]
    number, slowest = max(enumerate(programs, 1), key=lambda pair: pair[1]["duration"])
    printed = workspace.run(BINARIES / "examples" / "slowest").stdout.splitlines()
    assert printed[0].startswith(f"slowest op: {slowest['name']}, ")
    assert printed[1] == f"its launch: {number}"
    assert printed[2].startswith(f"its hottest line: {slowest['verdict']['lines'][0]['line']}: ")


def test_ops_has_the_traffic_that_the_emulator_carried(workspace):
    model = (ROOT / "tests/e2e/programs/model.py").read_text()
    # Each of the four nodes copies all eight tiles, so 32 are read and 32 written.
    model = model.replace(" // nodes", "").replace("ttl.node(dims=1) * steps + ", "")
    workspace.write("model.py", model)
    for flags in [], ["--auto-profile"]:
        workspace.ttlc("--report", *flags, "model.py", "--", "negate:8@4")
        [op] = workspace.trace_json("ops")["ops"]
        assert (op["dram_bytes"], op["dram_basis"]) == (64 * 2048, "emulated")
    dram = workspace.trace_json("lines")["programs"][0]["verdict"]["dram"]
    assert op["dram_percent"] == pytest.approx(dram["percent_of_peak"], rel=0.02)
    assert "as the emulator carried it" in " ".join(workspace.trace("ops").stdout.split())


def test_signposts_mark_regions_of_the_ops_csv(workspace):
    workspace.ttlc("--report", EXAMPLES / "slow_model.py")
    result = workspace.trace_json("ops", "--pass", "all")
    regions = {it["name"]: (it["count"], it["device_ops"]) for it in result["regions"]}
    assert regions == {"layer": (12, 24), "head": (3, 3)}
    head = workspace.trace_json("ops", "--region", "head")
    # Its 16 rows of tiles are on 16 nodes, so a larger grid would gain nothing.
    assert [(it["op_code"], it["advice"]) for it in head["ops"] if it["kind"] == "device"] == [
        ("softmax", [])
    ]
    assert workspace.trace_json("memory")["link"]["linked_rows"] == 27


def test_signposts_alone_leave_no_ops_csv_and_need_no_report(workspace):
    code = "from tracy import signpost; signpost('a', 'a note'); print('ran')"
    for flags in ([], ["--report"]):
        assert workspace.ttlc(*flags, "-c", code).stdout == "ran\n"
    assert not list(workspace.folder.rglob("ops_perf_results*"))


def test_an_installed_tracy_comes_before_the_stand_in(workspace):
    workspace.write("tracy.py", "OWN = 'own'")
    assert workspace.ttlc("-c", "import tracy; print(tracy.OWN)").stdout == "own\n"
