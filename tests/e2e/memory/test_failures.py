"""Failed allocations: their cause, what was in the way, and the least to free."""

import re

import pytest

from harness import agents
from harness.memory_reports import L1_BASE, L1_END, Report

BANK = L1_END - L1_BASE


def out_of_memory(wanted, allocated, largest):
    return (
        "TT_FATAL @ bank_manager.cpp:1: false\ninfo:\nOut of Memory: Not enough space to allocate "
        f"{wanted * 64} B L1 buffer across 64 banks, where each bank needs to store {wanted} B, "
        f"but bank size is {BANK} B (allocated: {allocated} B, free: {BANK - allocated} B, "
        f"largest free block: {largest} B).\nbacktrace:\n --- somewhere"
    )


def failure(memory, error):
    """Three tensors of 100,000 B, with holes of 300,000, 200,000, 300,000 and 299,136 B."""
    report = Report()
    for id, address in enumerate([400_000, 700_000, 1_100_000], start=1):
        report.operation("ttnn.ones", outputs=[report.tensor(id, address, 100_000)], line=id)
    report.operation("ttnn.to_torch", [2], line=4)
    report.operation("ttnn.add", [1], line=5, error=error)
    report.operation("ttnn.to_torch", [3], line=6)
    result = memory(report)
    [found] = result["failures"]
    assert (found["operation_id"], found["location"]["line"]) == (5, 5)
    assert "the call at model.py:5" in found["cure"]
    gone = [b["tensor_id"] for b in found["blockers"] if b["buffer"] in found["to_free"]]
    return found, gone, result["text"]


@pytest.mark.parametrize(
    ("wanted", "cause", "to_free"),
    [
        # Any one would do, and tensor 2 is the one that is no longer needed.
        (500_000, "fragmentation", [2]),
        (650_000, "fragmentation", [3]),
        (999_500, "fragmentation", [1, 2]),
        (1_200_000, "exhaustion", [1, 2, 3]),
        (BANK + 1, "exhaustion", []),
    ],
)
def test_a_buffer_that_does_not_fit(memory, wanted, cause, to_free):
    found, gone, text = failure(memory, out_of_memory(wanted, 300_000, 300_000))
    assert (found["cause"], gone) == (cause, to_free)
    assert [blocker["made_by"]["location"]["line"] for blocker in found["blockers"]] == [1, 2, 3]
    assert cause in text
    assert ("Freeing cannot help" in text) == (not to_free)
    assert ("free tensor 2 after its last use in operation 4" in text) == (2 in to_free)


def test_circular_buffers_that_reach_into_tensors(memory):
    found, gone, text = failure(
        memory,
        "Statically allocated circular buffers in program 3 clash with L1 buffers on core range "
        "[0-0 - 7-7]. L1 buffer allocated at 400000 and static circular buffer region ends at "
        "750000",
    )
    assert (found["cause"], found["wanted"], gone) == ("circular_buffer_clash", 650_000, [1, 2])
    assert "Shrink them by 350,000 B" in text


def test_circular_buffers_larger_than_l1(memory):
    found, _, text = failure(
        memory,
        "Statically allocated circular buffers on core range [0-0 - 7-7] grow to "
        f"{L1_END + 500} B which is beyond max L1 size of {L1_END} B",
    )
    assert (found["cause"], found["blockers"]) == ("circular_buffers_too_large", [])
    assert "Shrink them by 500 B" in text


def test_what_the_allocator_held_beyond_the_listed_buffers_is_named(memory):
    found, _, text = failure(memory, out_of_memory(500_000, 350_000, 300_000))
    assert found["unlisted"] == 50_000
    assert "may open" in text


def test_the_fatal_failure_comes_first_and_a_helper_is_named_with_its_caller(memory, workspace):
    report = Report()
    report.operation("ttnn.ones", outputs=[report.tensor(1, 400_000, 100_000)], line=1)
    frames = [("site-packages/ttnn/core.py", 7), ("util.py", 3), ("model.py", 40), ("main.py", 9)]
    stack = "".join(f'  File "/{file}", line {line}, in f\n    g()\n' for file, line in frames)
    for wanted in (1_100_000, 1_200_000):
        id = report.operation("ttnn.zeros", error=out_of_memory(wanted, 100_000, 999_136))
        report.add("stack_traces", id, stack)
    report.deallocate(1)
    result = memory(report)
    with agents.ours(workspace.folder) as agent:
        told = agent.ask("memory_cures", handle=agent.load(profiler_path="run"))
    for failures in (result["failures"], told["failures"]):
        assert [(f["operation_id"], f["survived"]) for f in failures] == [(3, False), (2, True)]
        assert "the call at util.py:3 (reached from model.py:40)" in failures[0]["cure"]
    assert re.findall(r"in operation (\d) \S+ \(util.py:3\)(, after which)?", result["text"]) == [
        ("3", ""),
        ("2", ", after which"),
    ]


def test_other_errors_and_operations_that_never_ended(memory):
    report = Report()
    report.tensor(1, 400_000, 100)
    report.operation("ttnn.matmul", [1], error="TT_FATAL\ninfo:\nwidths differ\nbacktrace:\n x")
    report.add("errors", 1, "ttnn.from_torch", "incomplete_operation", "never completed")
    result = memory(report)
    assert [(e["operation_id"], e["reason"]) for e in result["errors"]] == [(1, "widths differ")]
    assert [(f["operation_id"], f["cause"]) for f in result["failures"]] == [(None, "unknown")]
