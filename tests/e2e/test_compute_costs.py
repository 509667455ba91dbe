"""What an approximation and a fidelity save, and timing arithmetic without any transfer."""

import pytest

# Nobody fills `a`, or empties `b`.
BENCHMARK = """
import ttl, ttnn

@ttl.operation(grid=(1, 1), {keywords})
def bench(x):
    a_dfb, b_dfb = (ttl.make_dataflow_buffer_like(x, (4, 4), 4) for _ in range(2))

    @ttl.compute()
    def work():
        for _ in range(4):
            with a_dfb.reserve() as a, b_dfb.reserve() as b:
                b.store({expression})

    @ttl.datamovement()
    def idle():
        pass

    @ttl.datamovement()
    def also_idle():
        pass

device = ttnn.open_device(device_id=0)
bench(ttnn.zeros((128, 128), ttnn.bfloat16, ttnn.TILE_LAYOUT, device))
"""


def units(workspace, expression, keywords=""):
    """The cycles of each unit, for one of the 64 tiles that the store writes."""
    source = BENCHMARK.format(expression=expression, keywords=keywords)
    said = workspace.program(source, "--auto-profile").stderr
    assert "warning: program.py:10: nothing is written to this block of `a_dfb`" in said
    [program] = workspace.trace_json("lines")["programs"]
    lines = {line["line"]: line["units"] for line in program["compute"]}
    assert not any(any(lines[line].values()) for line in lines if line != 11 and lines[line])
    return {unit: cycles / 64 for unit, cycles in lines[11].items()}, said


@pytest.mark.parametrize(("fidelity", "passes"), [("LoFi", 1), ("HiFi2", 2), ("HiFi4", 4)])
def test_a_pass_of_the_matrix_unit_takes_16_cycles(workspace, fidelity, passes):
    cycles, said = units(workspace, "a @ a", f"math_fidelity={fidelity!r}")
    # Each call takes some more, which the four products of a call share.
    assert cycles["matrix"] / 4 == pytest.approx(16 * passes + 4, abs=2)
    assert ("HiFi4 into a 32-bit DST" in said) == (passes == 4)


@pytest.mark.parametrize(
    ("keywords", "cost"),
    [("", 680), ("approx=True, scale=3", 128), ("approx=True, skip_clamp_check=True", 116)],
)
def test_exp_costs_what_its_code_in_tt_metal_does(workspace, keywords, cost):
    cycles, said = units(workspace, f"ttl.math.exp(a, {keywords})")
    assert cycles["vector"] == pytest.approx(cost, rel=0.1)
    assert ("program.py:11: with `skip_clamp_check=True`" in said) == ("skip" in keywords)


def test_a_block_that_nobody_filled_can_be_copied_out_and_sent(workspace):
    source = """
        import ttl, ttnn

        @ttl.operation(grid=(2, 1))
        def bench(y):
            a_dfb, b_dfb = (ttl.make_dataflow_buffer_like(y, (1, 1)) for _ in range(2))
            net = ttl.PipeNet([ttl.Pipe((0, 0), (1, 0))])

            @ttl.compute()
            def idle():
                pass

            @ttl.datamovement()
            def send():
                with a_dfb.reserve() as a:
                    ttl.copy(a, y[0, ttl.node(dims=1)]).wait()
                    net.if_src(lambda pipe: ttl.copy(a, pipe).wait())

            @ttl.datamovement()
            def receive():
                net.if_dst(lambda pipe: ttl.copy(pipe, b_dfb.reserve()).wait())

        device = ttnn.open_device(device_id=0)
        bench(ttnn.zeros((32, 64), ttnn.bfloat16, ttnn.TILE_LAYOUT, device))
    """
    said = workspace.program(source).stderr
    assert said.count("warning") == 1 and "program.py:14: nothing is written" in said
