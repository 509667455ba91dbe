"""Why an op is slow: on rows that are written by hand, and on kernels whose limit is known."""

from pathlib import Path

import pytest
from pytest import approx

from harness import ops_csv
from harness.ops_csv import L1, NAME, matmul, op, tensor

BOTTLENECKS = Path(__file__).parent / "programs" / "bottlenecks.py"
SHARDED = "DEV_0_L1_HEIGHT_SHARDED"
# It has 64 tiles for each of 64 cores, and 8 MiB.
WIDE = tensor(2048, 2048)
WIDE_IN_L1 = tensor(2048, 2048, memory=L1)


def ending(row, *percents):
    """Gives BRISC, NCRISC and the TRISCs these shares of the row's time. None did not run."""
    brisc, ncrisc, compute = percents
    times = {"BRISC": brisc, "NCRISC": ncrisc} | {f"TRISC{n}": compute for n in range(3)}
    return (
        row
        | {"COMPUTE KERNEL SOURCE": "['compute.cpp']" if compute else "[]"}
        | {
            f"DEVICE {risc} KERNEL DURATION [ns]": round(row[ops_csv.KERNEL] * percent / 100)
            for risc, percent in times.items()
            if percent
        }
    )


def streaming(code, ns, of=WIDE_IN_L1, **cells):
    return op(code, ns, [of], [of], **cells)


def waiting(row, for_input, for_room):
    """tt-metal sums these percentages of the time over the cores."""
    whole = row[ops_csv.KERNEL] * row["CORE COUNT"] // 100
    return ending(row, 100, 99, 99.9) | {
        "DEVICE COMPUTE CB WAIT FRONT [ns]": whole * for_input,
        "DEVICE COMPUTE CB RESERVE BACK [ns]": whole * for_room,
    }


def row_major(*shape):
    return tensor(*shape) | {"LAYOUT": "ROW_MAJOR"}


def attention(ns, *more, rows=2048, code="SDPADeviceOperation", memory=ops_csv.DRAM, **attributes):
    part = tensor(1, 8, rows, 128, memory=memory)
    text = "{" + "; ".join(f"'{name}': '{value}'" for name, value in attributes.items()) + "}"
    cells = {"arch": "blackhole", "cores": 110, "fidelity": "HiFi2", "attributes": text}
    return op(code, ns, [part, part, part, *more], [part], **cells)


def kinds(result):
    return [advice["kind"] for advice in result["advice"]]


PER_CORE = "DEVICE KERNEL DURATION PER CORE {} [ns]"
ADD = {"attributes": "{'binary_op_type': 'BinaryOpType::ADD'}"}
OTHER = streaming("Other", 200_000)
CAUSES = {
    "dram": (ending(streaming("Unary", 70_000, WIDE), 100, 99, 99), "dram", "inferred"),
    "matrix": (matmul(2048, 2048, 2048, 300_000), "matrix", "inferred"),
    "one tile": (streaming("Unary", 2500, tensor(32, 32), cores=1), "startup", "inferred"),
    "collective": (streaming("AllGatherAsync", 90_000, cores=4), "other_chips", "inferred"),
    "one core": (streaming("Tilize", 5_000_000, cores=1), "few_cores", "inferred"),
    "compute alone": (ending(streaming("Other", 50_000), 2, 3, 100), "compute", "measured"),
    "writer alone": (ending(matmul(32768, 64, 256, 200_000), 100, 20, 30), "writer", "measured"),
    "operands": (ending(matmul(1024, 1024, 1024, 200_000), 100, 97, 98), "reader", "inferred"),
    # Four tiles of 2,900 cycles each are left when the reader ends, and a core has 64.
    "heavy function": (ending(streaming("Unary", 190_000), 100, 93.7, 99.8), "compute", "inferred"),
    # The same time, but compute ends with the reader.
    "light function": (
        ending(streaming("Unary", 190_000), 100, 99.7, 99.8),
        "movement",
        "inferred",
    ),
    # The TRISCs run longest, yet an add is no work.
    "add": (ending(streaming("BinaryNg", 35_000, **ADD), 99, 98, 100), "latency", "inferred"),
    "copy": (ending(streaming("Transpose", 600_000), 100, 99, None), "movement", "measured"),
    "link": (ending(streaming("Transpose", 5500), 100, 99, None), "link", "inferred"),
    "narrow": (
        ending(streaming("Reshape", 600_000, row_major(65536, 8)), 100, 99, None),
        "short_rows",
        "inferred",
    ),
    # Each of a core's 64 tiles has parts of 4 groups, and so is read 12 times.
    "groups": (
        ending(streaming("GroupNorm", 380_000, attributes="{'num_groups': '256'}"), 100, 97, 99),
        "latency",
        "inferred",
    ),
    "uneven": (
        OTHER | {PER_CORE.format("MAX"): 199_000, PER_CORE.format("AVG"): 60_000},
        "uneven",
        "measured",
    ),
    "starved": (waiting(OTHER, 80, 0), "reader", "measured"),
    "blocked": (waiting(OTHER, 5, 80), "writer", "measured"),
    "never waits": (waiting(OTHER, 5, 3), "compute", "measured"),
    "half and half": (waiting(OTHER, 50, 0), "mixed", "measured"),
    "counted": (OTHER | {"FPU Util Avg (%)": 80}, "matrix", "measured"),
    "traced": (OTHER | {"DRAM BW UTIL (%)": 80}, "dram", "inferred"),
}


def test_each_cause_is_told_from_its_clues(report):
    ops = report([row for row, *_ in CAUSES.values()], "--pass", "all")["ops"]
    found = [(it["cause"]["kind"], it["cause"]["basis"]) if it["cause"] else None for it in ops]
    assert dict(zip(CAUSES, found, strict=True)) == {name: it[1:] for name, it in CAUSES.items()}


@pytest.mark.parametrize(
    "row",
    [
        OTHER,
        # All run to the end, at a pace that either a round trip or compute could set.
        ending(streaming("Other", 32_000), 100, 94, 99),
        # Older files have zeros for waits that were not recorded.
        waiting(streaming("Other", 32_000), 0, 0) | ending(streaming("Other", 32_000), 100, 94, 99),
        # It computes, but the file has no columns for the TRISCs.
        OTHER | {"DEVICE BRISC KERNEL DURATION [ns]": 200_000},
        # A kernel with two large inputs may read them many times.
        ending(op("Other", 200_000, [WIDE_IN_L1] * 2, [WIDE_IN_L1]), 100, 90, 99.8),
    ],
)
def test_where_the_row_cannot_tell_the_report_says_what_to_record(report, workspace, row):
    result = report([row])
    [found] = result["ops"]
    assert found["cause"] is None and "python -m tracy -r" in found["to_record"]
    assert [(it["kind"], it["percent"]) for it in result["causes"]] == [(None, 100)]
    assert "To learn more of ID 2" in workspace.trace("ops", NAME).stdout


def test_few_cores_are_not_blamed_where_more_would_not_help(report):
    weights = tensor(384, 384)
    resident = tensor(640, 384, memory=SHARDED)
    rows = [
        ending(op("Matmul", 90_000, [resident, weights], [resident], cores=10), 100, 2, 99),
        streaming("Tilize", 50_000, tensor(32, 64), cores=1),
    ]
    causes = [found["cause"]["kind"] for found in report(rows)["ops"]]
    assert causes == ["reader", "movement"]


def test_the_measured_columns_are_shown_and_bound_the_op(report, workspace):
    measured = {"FPU Util Avg (%)": 12.5, "SFPU Util Avg (%)": 71.0, "DRAM BW UTIL (%)": 9.0}
    measured |= {"Thread 1 Stall Rate Median (%)": 40, "Avg FPU util on full grid (%)": 6}
    measured |= {"DEVICE TRISC1 KERNEL DURATION [ns]": 99_000}
    measured |= {"DEVICE NCRISC KERNEL DURATION [ns]": 11_000}
    [found] = report([streaming("Softmax", 100_000, tensor(256, 256)) | measured])["ops"]
    keys = ["fpu_percent", "sfpu_percent", "npe_dram_percent", "trisc1_us", "ncrisc_us", "bound"]
    assert [found[key] for key in keys] == [12.5, 71, 9, 99, 11, "FLOP"]
    assert [it["metric"] for it in found["counters"]] == ["fpu", "sfpu", "math_stall"]
    text = " ".join(workspace.trace("ops", NAME, "--no-table").stdout.split())
    for words in [
        "compute (measured). By the counters, the vector unit (SFPU) is busy for 71.0%",
        "NCRISC 11.0, TRISC1 99.0",
        "FPU 12.5% (6.0% of the full grid), SFPU 71.0%",
        "math thread stalled 40.0%",
        "tt-npe: DRAM 9.0%",
    ]:
        assert words in text


def test_attention_has_flops(report):
    whole = 4 * 8 * 2048 * 2048 * 128
    rows = [
        attention(1_000_000, is_causal="false"),
        attention(1_000_001, is_causal="true"),
        attention(1_000_002, is_causal="true", chunk_start_idx=3072),
        attention(1_000_003, is_causal="true", sliding_window_size=1024),
        attention(1_000_004, code="RingJointSDPADeviceOperation", ring_size=4),
        attention(1_000_005, code="SdpaDecodeDeviceOperation"),
        attention(1_000_006, chunk_start_idx_tensor="Tensor(1)"),
    ]
    ops = report(rows, "--pass", "all")["ops"]
    expected = [whole, whole / 2, 2 * whole, whole * 3 / 8, 4 * whole, None, None]
    assert [found["flops"] for found in ops] == expected
    assert (ops[0]["flops_percent"], ops[0]["bound"]) == (approx(5.649, abs=0.001), "SLOW")


def test_attention_in_small_chunks_reads_its_keys_again_and_again(report):
    small = report([attention(1_200_000)])
    # 64 chunks read 8 MiB of keys and values each, beside 8 MiB of queries and output.
    percent = 100 * 65 * 2**23 / 1_200_000 / 512
    assert f"about {percent:.0f}% of DRAM's peak" in small["ops"][0]["cause"]["reason"]
    assert kinds(small) == ["larger_chunks"]
    large = "SDPAProgramConfig(q_chunk_size=256)"
    assert kinds(report([attention(1_200_000, program_config=large)])) == []
    assert kinds(report([attention(1_200_000, memory=L1)])) == []
    masked = report([attention(200_000, tensor(2048, 2048), program_config="C(q_chunk_size=1024)")])
    assert "reads the mask anew" in masked["ops"][0]["cause"]["reason"]


@pytest.mark.parametrize("busy_at_hifi4", [0.16, 0.45, 0.55, 0.9])
def test_fidelity_advice_never_brings_its_opposite(report, busy_at_hifi4):
    math_ns = 2 * 1024**3 / (64 * 74_000 / 72)
    high = round(math_ns / busy_at_hifi4)
    told_to_lower = "try_hifi2" in kinds(report([matmul(1024, 1024, 1024, high, memory=L1)]))
    assert told_to_lower == (busy_at_hifi4 > 0.5)
    for low in [high, round(high - math_ns / 2)] if told_to_lower else []:
        lowered = matmul(1024, 1024, 1024, low, memory=L1, fidelity="HiFi2")
        assert "raise_fidelity" not in kinds(report([lowered]))


def test_advice_is_about_what_limits_the_op(report):
    tall = matmul(32768, 64, 256, 200_000)
    writes = report([ending(tall, 100, 20, 30)])["ops"][0]["advice"]
    assert {"kind": "output_in_l1", "saving_us": approx(140)} in writes
    assert "input_in_l1" not in [advice["kind"] for advice in writes]
    reads = kinds(report([ending(tall, 100, 97, 98)]))
    assert "input_in_l1" in reads and "output_in_l1" not in reads


def test_32_chips_are_a_galaxy_and_advice_that_saves_nothing_is_left_out(report):
    inputs = [tensor(32, 4096, memory=SHARDED), tensor(4096, 8192, datatype="BFLOAT8_B")]
    outputs = [tensor(32, 8192, memory=SHARDED)]

    def on_chips(count):
        chips = [op("Matmul", 105_000, inputs, outputs, device=chip) for chip in range(count)]
        return report([row | {"GLOBAL CALL COUNT": 1024 + n} for n, row in enumerate(chips)])

    galaxy = on_chips(32)
    assert galaxy["peaks"]["arch"] == "galaxy"
    assert galaxy["ops"][0]["dram_percent"] == approx(95.1, abs=0.05)
    assert "shard_in_dram" not in kinds(galaxy)
    assert on_chips(8)["peaks"]["arch"] == "wormhole"


@pytest.mark.parametrize(
    ("flags", "resource", "cause"),
    [
        ("--tiles 1024 --heavy-math", "math", "compute"),
        ("--tiles 1024 --block 4 --heavy-math", "math", "compute"),
        ("--tiles 2048", "dram_bandwidth", "dram"),
        ("--tiles 1024 --reads 3", "dram_bandwidth", "dram"),
        ("--tiles 992 --overload", "uneven_work", "uneven"),
    ],
)
def test_the_cause_from_a_row_is_the_limit_that_the_emulator_knows(
    workspace, flags, resource, cause
):
    grid = ["--grid", "8", "8"]
    workspace.ttlc("--auto-profile", "--report", BOTTLENECKS, "--", *grid, *flags.split())
    [program] = workspace.trace_json("lines")["programs"]
    [found] = [it for it in workspace.trace_json("ops")["ops"] if it["op_code"] == "transform"]
    assert (program["verdict"]["resource"], found["cause"]["kind"]) == (resource, cause)
    assert found["cause"]["basis"] != "measured"


def test_an_op_on_too_few_cores_gets_faster_on_more(workspace):
    def on_grid(*grid):
        workspace.ttlc("--report", BOTTLENECKS, "--", "--heavy-math", "--grid", *grid)
        [found] = [it for it in workspace.trace_json("ops")["ops"] if it["op_code"] == "transform"]
        advice = {advice["kind"]: advice["saving_us"] for advice in found["advice"]}
        return found["cause"]["kind"], advice, found["device_time_us"]

    whole_chip = on_grid("8", "8")
    assert whole_chip[0] != "few_cores" and not whole_chip[1]
    for grid in [("2", "1"), ("8", "2")]:
        cause, advice, time = on_grid(*grid)
        assert (cause, list(advice)) == ("few_cores", ["more_nodes"])
        assert 0.75 * advice["more_nodes"] < time - whole_chip[2] <= advice["more_nodes"]


@pytest.mark.parametrize(
    ("name", "advice"), [("Softmax", "more_cores"), ("GenericOpDeviceOperation", "more_nodes")]
)
def test_a_ready_made_op_is_spread_by_its_input_and_a_generic_one_by_its_grid(report, name, advice):
    wide = [tensor(1024, 1024)]
    assert kinds(report([op(name, 2_000_000, wide, wide, cores=16)])) == [advice]
    assert not kinds(report([op(name, 2_000_000, wide, wide, cores=64)]))
