"""A memory report of two hosts with two devices each, small enough to work out by hand.

Rank 1 is the fuller. Its bytes in each bank, with the tensors that are idle in brackets:

    operation      L1 of device 0      L1 of device 1          DRAM of 0   DRAM of 1
    1 ones         300,000             100,000
    2 zeros        300,000             100,000                 1,000,000   5,000,000
    3 exp          300,000             500,000                 1,000,000   5,000,000
    4 add          520,000 (1)         550,000 (2)             1,000,000   5,000,000
    5 deallocate   520,000             550,000                 1,000,000   5,000,000
    6 sum          220,000             450,000 (5)             1,000,000   5,000,000

Rank 0 has the devices 4 and 5, and two operations, which leave 7,000 B and 9,000 B in their L1.
"""

from harness.memory_reports import DRAM, Report, function


def mesh(folder):
    report = Report(devices=(0, 1), rank=1)

    def run(name, inputs, *outputs):
        made = [report.tensor(*output[:-1], device=output[-1]) for output in outputs]
        line = 11 + len(report.rows["operations"])
        report.operation(name, inputs, made, function(name), line)

    run("ttnn.ones", [], (1, 1_100_000, 300_000, 0), (2, 1_300_000, 100_000, 1))
    run("ttnn.zeros", [], (3, 64, 5_000_000, DRAM, 1), (4, 64, 1_000_000, DRAM, 0))
    run("ttnn.exp", [1, 2], (5, 900_000, 400_000, 1))
    run("ttnn.add", [3, 4, 5], (6, 850_000, 50_000, 1), (7, 800_000, 220_000, 0))
    report.operation("ttnn.deallocate", [1, 2], frees=[1, 2], line=15)
    run("ttnn.sum", [3, 4, 6, 7])
    report.save(folder)

    report = Report(devices=(4, 5), rank=0)
    run("ttnn.rand", [], (1, 1_400_000, 7_000, 4))
    run("ttnn.tanh", [1], (2, 1_400_000, 9_000, 5))
    report.save(folder)
    return folder
