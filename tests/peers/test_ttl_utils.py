"""Our `ttl.utils` against tt-lang's."""

from harness.peers import peer
from harness.programs import with_torch

PROGRAM = """
    import itertools, runpy, sys
    import torch
    from ttl.utils import block_allocation, correctness

    theirs = runpy.run_path(sys.argv[1] + "/block_allocation.py")
    for case in itertools.product([(8, 8), (3, 5), (1, 7), (1, 2, 3)], range(80), [True, False]):
        assert block_allocation.split_work_to_nodes(*case) == theirs["split_work_to_nodes"](*case)
    sides = [1, 2, 7, 8, 11, 20, 26, 32, 48, 64]
    for case in itertools.product(sides, sides, [7, 8], [8, 13], [1, 2, 4]):
        ours = block_allocation.get_large_matmul_params(*case)
        assert ours == theirs["get_large_matmul_params"](*case), case

    def passes(check, *tensors):
        try:
            check(*tensors)
        except AssertionError:
            return False
        return True

    theirs = runpy.run_path(sys.argv[1] + "/correctness.py")
    torch.manual_seed(0)
    for name in ("assert_pcc", "assert_allclose", "assert_with_ulp"):
        seen = set()
        for dtype, error in itertools.product([torch.float32, torch.bfloat16], [0, 3e-7, 1e-3, 1]):
            x = torch.randn(40, 40)
            pair = x.to(dtype), (x * (1 + error * torch.rand(40, 40))).to(dtype)
            seen.add(verdict := passes(getattr(correctness, name), *pair))
            # tt-lang's correlation of bfloat16 is itself rounded to bfloat16.
            if (name, dtype) != ("assert_pcc", torch.bfloat16):
                assert verdict == passes(theirs[name], *pair), (name, dtype, error)
        assert seen == {True, False}
        broken = x.index_fill(0, torch.tensor(3), torch.nan)
        assert not passes(getattr(correctness, name), x, broken)
"""


def test_they_agree(workspace):
    program = workspace.write("program.py", PROGRAM)
    with_torch(workspace, program, "--", peer("tt-lang-sim-1.1.6") / "ttl" / "utils")
