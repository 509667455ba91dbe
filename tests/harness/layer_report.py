"""A memory report of six operations, small enough to work out by hand.

    operation      tensors held in L1                temporary  circular      bytes
    1 from_torch   x                                                         30,000
    2 sum          x y                                             2,000     33,000
    3 repeat       x (idle) y z                          8,000     5,000     64,000
    4 deallocate   x (idle) y (idle) z                                       51,000
    5 reshape      y (idle) z, and a view of z                               21,000
    6 exp          y (idle) z result                             unknown     25,000 or more

A weight of 4,096 B lies in DRAM throughout, and only the sum reads it.
"""

from harness.browser import MARKUP
from harness.memory_reports import DRAM, Report, allocate, circular, free, function, memory_config

WEIGHT, X, Y, Z, VIEW, RESULT, ON_HOST = range(11, 18)
SHARDS = (
    "ShardSpec(grid={[(x=0,y=0) - (x=7,y=3)]},shape={32, 64},"
    "orientation=ShardOrientation::COL_MAJOR,halo=0)"
)


def layer():
    report = Report()
    report.add("tensors", ON_HOST, MARKUP, "torch.float32", "torch.strided", None, None, None, 0)
    report.tensor(WEIGHT, 64, 4_096, DRAM)
    report.tensor(X, 1_400_000, 30_000, config=memory_config("L1", "HEIGHT_SHARDED", SHARDS))
    graph = function("to::device", allocate(1_400_000, 30_000))
    report.operation("ttnn.from_torch", [ON_HOST], [X], graph, line=101)

    report.tensor(Y, 1_390_000, 1_000)
    graph = function("Sum", allocate(1_390_000, 1_000), circular(2_000))
    report.operation(f"ttnn.sum{MARKUP}", [X, WEIGHT], [Y], graph, line=102)

    report.tensor(Z, 1_360_000, 20_000)
    inside = [
        allocate(1_340_000, 8_000),
        allocate(1_360_000, 20_000),
        function("Repeat", circular(5_000)),
        free(1_340_000, 8_000),
    ]
    report.operation("ttnn.repeat", [Y], [Z], function("ttnn.repeat", *inside), line=103)
    report.deallocate(X)

    del report.live[report.tensor(VIEW, 1_360_000, 20_000)]
    report.operation("ttnn.reshape", [Z], [VIEW], function("view::reshape"), line=105)
    report.tensor(RESULT, 1_400_000, 4_000)
    graph = function("Unary", allocate(1_400_000, 4_000))
    report.operation("ttnn.exp", [VIEW], [RESULT], graph, line=106)

    report.add("local_tensor_comparison_records", Y, 98, 1, 0.99, 0.9999)
    report.add("local_tensor_comparison_records", RESULT, 99, 0, 0.99, 0.5)
    return report
