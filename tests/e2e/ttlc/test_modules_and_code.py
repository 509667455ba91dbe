"""`ttlc -m` and `-c`, against what `python` itself does, and programs of other kinds."""

import re
import sys

import pytest

FACTS = """
import sys
main = sys.modules["__main__"]
print(__name__, sys.argv, repr(sys.path[0]), vars(main) is globals(), getattr(main, "__file__", 0))
sys.exit(3)
"""
NEGATE = """
import ttl, ttnn

@ttl.operation(grid=(1, 1))
def negate(x, y):
    into, out = ttl.make_dataflow_buffer_like(x), ttl.make_dataflow_buffer_like(y)
    @ttl.datamovement()
    def read():
        with into.reserve() as block:
            ttl.copy(x[0, 0], block).wait()
    @ttl.compute()
    def compute():
        with into.wait() as a, out.reserve() as b:
            b.store(-a)
    @ttl.datamovement()
    def write():
        with out.wait() as block:
            ttl.copy(block, y[0, 0]).wait()

device = ttnn.open_device(device_id=0)
x, y = (ttnn.full([32, 32], n, layout=ttnn.TILE_LAYOUT, device=device) for n in (2, 7))
negate(x, y)
print("value", y.to_list()[0][0])"""


@pytest.mark.parametrize(
    "words",
    [["-m", "package"], ["-m", "package.facts"], ["-c", FACTS]],
    ids=["package", "module", "code"],
)
def test_they_behave_as_under_python(workspace, words):
    for name in ("__main__", "facts"):
        workspace.write(f"package/{name}.py", FACTS)
    rest = ["-k", "add", "--serve", "-m", "x", "--", "--help"]
    expected = workspace.run(sys.executable, *words, *rest, status=3).stdout
    assert workspace.ttlc("--auto-profile", *words, *rest, status=3).stdout == expected
    assert workspace.ttlc(*words, "--", *rest, status=3).stdout == expected


def test_a_programs_folder_comes_first_and_hides_no_package_of_ours(workspace):
    workspace.write("ttl/__init__.py", "raise SystemExit('the wrong one')")
    result = workspace.program("import sys, ttl; print(sys.path[0], ttl.TILE_SHAPE)")
    assert result.stdout == f"{workspace.folder} (32, 32)\n"


def test_threads_in_code_are_compiled_and_listed(workspace):
    printed = workspace.ttlc("--auto-profile", "-c", NEGATE).stdout
    assert "value -2.0" in printed and "b.store(-a)" in printed


@pytest.mark.parametrize(
    "tensors",
    [
        "x, y = ttnn.rand([32, 32], low=2, high=2), ttnn.empty([32, 32])",
        "x, y = ttnn.full([32, 32], 2), ttnn.zeros([32, 32])",
        "ttnn.open_device(device_id=0); x, y = ttnn.full([32, 32], 2), ttnn.empty([32, 32])",
    ],
)
def test_a_program_for_the_simulator_needs_no_device(workspace, tensors):
    code = re.sub(r"device = .*\n.*", tensors, NEGATE)
    result = workspace.ttlc("--report", "-c", code)
    assert "value -2.0" in result.stdout
    assert result.stderr.count("only tt-lang's simulator allows") == 1


def test_a_tensor_that_was_left_on_the_host_is_refused(workspace):
    result = workspace.ttlc("-c", NEGATE.replace(", device=device", ""), status=1)
    assert "tensor 0 is on the host" in result.stderr


def test_only_compiling(workspace):
    only = {"env": {"TTLANG_COMPILE_ONLY": 1}}
    result = workspace.ttlc("-c", NEGATE, **only)
    assert "value 7.0" in result.stdout and "compiled and not launched" in result.stderr
    faulty = workspace.ttlc("-c", NEGATE.replace("-a", "-q"), status=1, **only)
    assert "`q` is not defined" in faulty.stderr
    profiled = workspace.ttlc("--auto-profile", "-c", NEGATE, **only)
    assert "value -2.0" in profiled.stdout and "a report needs a launch" in profiled.stderr


@pytest.mark.parametrize(
    ("words", "status", "message"),
    [
        (["-m", "absent"], 1, "No module named absent"),
        (["-c", "1 +"], 1, "SyntaxError"),
        (["-c", "import ttl\nttl.node()"], 1, "at <command>:2: ttl.node()"),
        (["-m"], 2, "a value is required for '-m"),
        (["program.py", "-m", "pytest"], 2, "cannot be used with"),
        (["--auto-profile"], 2, "<PROGRAM>"),
    ],
)
def test_mistakes(workspace, words, status, message):
    assert message in workspace.ttlc(*words, status=status).stderr
