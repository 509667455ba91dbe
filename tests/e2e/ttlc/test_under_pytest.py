"""`ttlc --auto-profile -m pytest`: each test's launches, under its name."""

import re

import pytest

KERNEL = """
import ttl, ttnn

@ttl.operation(grid=(1, 1))
def negate(x):
    into, out = ttl.make_dataflow_buffer_like(x), ttl.make_dataflow_buffer_like(x)
    @ttl.datamovement()
    def read():
        assert x.shape[0] == 32, "pytest rewrites this line"
        with into.reserve() as block:
            ttl.copy(x[0, 0], block).wait()
    @ttl.compute()
    def compute():
        with into.wait() as a, out.reserve() as b:
            b.store(-a)
    @ttl.datamovement()
    def write():
        with out.wait() as block:
            ttl.copy(block, x[0, 0]).wait()
"""
TESTS = f"""{KERNEL}
import runpy, pytest

@pytest.fixture
def x():
    with ttnn.manage_device(0) as device:
        yield ttnn.ones([32, 32], layout=ttnn.TILE_LAYOUT, device=device)

@pytest.fixture
def negated(x):
    negate(x)
    yield x
    negate(x)

@pytest.mark.parametrize("times", [1, 3])
def test_passes(x, times, capfd):
    for _ in range(times):
        negate(x)
    assert x.to_list()[0][0] == -1

def test_fails(negated):
    negate(negated)
    assert False

def test_generated(x, tmp_path):
    file = tmp_path / "generated.py"
    file.write_text({KERNEL.replace("negate", "flip")!r})
    flip = runpy.run_path(str(file))["flip"]
    file.unlink()
    flip(x)

def test_launches_nothing():
    pass
"""
REPORTED = [
    ("test_it.py::test_passes[1]", "negate"),
    ("test_it.py::test_passes[3]", "negate"),
    ("test_it.py::test_fails (setup)", "negate"),
    ("test_it.py::test_fails", "negate"),
    ("test_it.py::test_fails (teardown)", "negate"),
    ("test_it.py::test_generated", "flip"),
]


def captions(text):
    return re.findall(r"^Test (.*)\nLaunch \d+: (\w+) of 32x32", text, re.MULTILINE)


def run(workspace, *flags, **options):
    workspace.write("pytest.ini", "[pytest]")
    workspace.write("test_it.py", TESTS)
    words = ["-m", "pytest", "--basetemp", workspace.folder / "temporary", *flags]
    return workspace.ttlc("--auto-profile", *words, **{"status": 1} | options)


@pytest.mark.parametrize("flag", ["-v", "-q", "-s"])
def test_each_test_has_its_reports(workspace, flag):
    printed = run(workspace, flag).stdout
    assert captions(printed) == REPORTED
    assert printed.count("THREAD SUMMARY") == len(REPORTED) and "\x1b" not in printed
    assert printed.index("1 failed, 4 passed") < printed.index("in 8 launches.")

    assert captions(workspace.trace("lines").stdout) == REPORTED
    tests = [program["test"] for program in workspace.trace_json("lines")["programs"]]
    assert tests[:4] == [REPORTED[0][0], *[REPORTED[1][0]] * 3]


def test_reports_come_back_from_workers(workspace):
    assert sorted(captions(run(workspace, "-n", 2).stdout)) == sorted(REPORTED)
    refused = run(workspace, "-n", 2, env={"TTLANG_PERF_SERV": 1}, status=4)
    assert "run `ttl-trace serve` afterwards" in refused.stderr


def test_a_program_that_calls_pytest(workspace):
    main = "if __name__ == '__main__': pytest.main([__file__, '-k', 'passes'])"
    workspace.write("pytest.ini", "[pytest]")
    printed = workspace.ttlc("--auto-profile", workspace.write("test_it.py", TESTS + main)).stdout
    assert captions(printed) == REPORTED[:2]
