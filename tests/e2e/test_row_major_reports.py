"""What is printed and reported of row-major tensors, whose pages are rows."""

from pathlib import Path

import pytest

PROGRAM = Path(__file__).parent / "programs" / "rows.py"
# Four nodes copy 96 bfloat16 values of each of 64 rows.
COPIED = 4 * 96 * 2 * 64


def profile(workspace, *arguments, probes="exact"):
    flags = "--auto-profile", "--probes", probes
    said = workspace.ttlc(*flags, PROGRAM, "--", *arguments).stderr
    [program] = workspace.trace_json("lines")["programs"]
    return said, program, {advice["kind"]: advice for advice in program["verdict"]["advice"]}


@pytest.mark.parametrize(("memory", "probes"), [("dram", "counters"), ("l1", "exact")])
def test_nodes_that_write_their_own_parts_of_a_row_do_not_race(workspace, memory, probes):
    said, program, advice = profile(workspace, "unaligned", memory, probes=probes)
    assert "race" not in said and "duplicate_work" not in advice
    moved = [(it["read_bytes"], it["written_bytes"]) for it in program["tensors"]]
    assert moved == [(COPIED, 0), (0, COPIED)]


def test_parts_that_share_one_element_race(workspace):
    said, program, advice = profile(workspace, "overlapping", "l1")
    assert "has a race on row [0, :] and 63 other rows of `y`" in said
    assert program["tensors"][0]["distinct_read_bytes"] == COPIED - 3 * 2 * 64
    assert "duplicate_work" not in advice


def test_duplicate_work_is_told_in_elements(workspace):
    _, _, advice = profile(workspace, "same")
    assert "each element of `y` is written 4 times" in advice["duplicate_work"]["message"]
    assert "a barrier for every row" in advice["barrier_per_tile"]["message"]


def test_aligning_the_rows_gains_what_was_promised(workspace):
    _, before, advice = profile(workspace, "unaligned")
    _, after, left = profile(workspace, "own")
    gained = before["unprobed_duration"] - after["unprobed_duration"]
    assert advice["unaligned_rows"]["saving_cycles"] == pytest.approx(gained, rel=0.3)
    assert "unaligned_rows" not in left


def test_blocks_and_tensors_are_printed_by_rows(workspace):
    program = """
        import numpy as np, ttl, ttnn

        @ttl.operation(grid=(1, 1))
        def show(x):
            dfb = ttl.make_dataflow_buffer_like(x, shape=(2, 530))

            @ttl.datamovement()
            def read():
                print(dfb, x, num_pages=2)
                with dfb.reserve() as block:
                    ttl.copy(x[1:3, 3:533], block).wait()
                    print(ttl.raw_element_read(block, 1, 2), block)

            @ttl.compute()
            def compute():
                print(dfb.wait() + 1)

            @ttl.datamovement()
            def write():
                pass

        device = ttnn.open_device(device_id=0)
        values = np.arange(3 * 540, dtype=np.float32).reshape(3, 540) / 2
        show(ttnn.Tensor(values, ttnn.float32, device, ttnn.ROW_MAJOR_LAYOUT))
    """

    def row(first, count):
        return " ".join(f"{(first + index) / 2:g}" for index in range(count))

    printed = [line.split(": ", 1) for line in workspace.program(program).stdout.splitlines()]
    by_risc = {
        risc: [text.strip() for who, text in printed if who.endswith(risc) and text.strip()]
        for risc in ("NC", "TR0")
    }
    heading = "dfb: 2 blocks of (2, 530) float32 elements"
    block = [row(543, 530), row(1083, 530)]
    assert by_risc["NC"] == [heading, row(0, 540), row(540, 540), "542.5", *block]
    assert by_risc["TR0"] == [row(545, 530), row(1085, 530)]
