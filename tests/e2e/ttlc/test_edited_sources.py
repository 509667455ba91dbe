"""A file that is saved while the program runs does not change what is compiled."""

import json
import sys
import textwrap

import pytest

from harness import BINARIES, ROOT

# Gives 6 for 3, and 9 once it is edited.
OPERATION = """
import ttl

@ttl.operation(grid=(1, 1))
def double(x, y):
    source = ttl.make_dataflow_buffer_like(x, shape=(1, 1))
    result = ttl.make_dataflow_buffer_like(y, shape=(1, 1))

    @ttl.datamovement()
    def read():
        assert x.shape == [32, 32] and x.shape == (32, 32)
        with source.reserve() as p:
            ttl.copy(x[0, 0], p).wait()

    @ttl.compute()
    def compute():
        with source.wait() as p, result.reserve() as o:
            o.store(p + p)

    @ttl.datamovement()
    def write():
        with result.wait() as o:
            ttl.copy(o, y[0, 0]).wait()
"""
HELPER = "def twice(p):\n    return p + p\n"
WITH_HELPER = "import helper" + OPERATION.replace("p + p", "helper.twice(p)")
TOOLS = """
import importlib, linecache, os, pathlib, runpy

def edit(file, above="# Saved again.\\n"):
    path = pathlib.Path(file)
    path.write_text(above + path.read_text().replace("p + p", "p * p"))
    linecache.checkcache()

def show(operation):
    import ttnn

    with ttnn.manage_device(0) as device:
        x, y = (ttnn.full((32, 32), n, ttnn.bfloat16, ttnn.TILE_LAYOUT, device) for n in (3, 0))
        operation(x, y)
        print("result", y.to_list()[0][0])
"""
PLAIN = {"PYTHONPATH": ROOT / "runtime/python", "TTLC_EXECUTABLE": BINARIES / "ttlc"}


@pytest.fixture(params=["ttlc", "python"])
def launcher(request):
    return request.param


def run(workspace, launcher, steps, status=0):
    files = {"tools": TOOLS, "ops": OPERATION, "helper": HELPER, "helped": WITH_HELPER}
    for name, text in files.items():
        workspace.write(f"{name}.py", text)
    workspace.write("main.py", "from tools import *\n" + textwrap.dedent(steps))
    if launcher == "ttlc":
        return workspace.ttlc("main.py", status=status)
    return workspace.run(sys.executable, "main.py", env=PLAIN, status=status)


def results(process):
    lines = process.stdout.splitlines()
    return [float(line.split()[1]) for line in lines if line.startswith("result ")]


def test_the_main_script(workspace, launcher):
    steps = OPERATION + "edit(__file__, '')\nshow(double)\nedit(__file__)\nshow(double)\n"
    assert results(run(workspace, launcher, steps)) == [6, 6]


def test_the_site_map_holds_the_loaded_text(workspace):
    text = TOOLS + OPERATION + "edit(__file__)\nshow(double)\n"
    workspace.program(text, "--auto-profile")
    [site_map] = workspace.folder.rglob("site_map.json")
    assert [source["text"] for source in json.loads(site_map.read_text())["sources"]] == [text[1:]]


def test_modules_that_are_edited_reloaded_and_deleted(workspace, launcher):
    steps = """
        import ops, helped, helper
        old, by_path = ops.double, runpy.run_path("ops.py")["double"]
        edit("ops.py")
        edit("helper.py")
        importlib.reload(ops)
        os.remove("ops.py")
        for operation in (old, by_path, ops.double, helped.double):
            show(operation)
        importlib.reload(helper)
        show(helped.double)
    """
    assert results(run(workspace, launcher, steps)) == [6, 6, 9, 6, 9]


def test_a_reload_that_takes_stale_bytecode_keeps_the_old_text(workspace, launcher):
    steps = """
        import py_compile, ops
        unchecked = py_compile.PycInvalidationMode.UNCHECKED_HASH
        py_compile.compile("ops.py", invalidation_mode=unchecked)
        edit("ops.py", "")
        show(importlib.reload(ops).double)
    """
    assert results(run(workspace, launcher, steps)) == [6]


def test_an_edit_before_ttl_is_imported(workspace, launcher):
    steps = "import helper\nedit('helper.py', '')\nimport helped\nshow(helped.double)\n"
    if launcher == "ttlc":
        assert results(run(workspace, launcher, steps)) == [6]
    else:
        refusal = run(workspace, launcher, steps, status=1).stderr
        assert "helper.py:1: the file has changed since Python compiled `twice`" in refusal


def test_under_pytest_which_rewrites_asserts(workspace):
    workspace.write("test_it.py", TOOLS + OPERATION + "def test():\n edit(__file__)\n show(double)")
    process = workspace.run(sys.executable, "-m", "pytest", "-qs", "test_it.py", env=PLAIN)
    assert results(process) == [6]


def test_cells_of_a_notebook(workspace):
    steps = """
        import ast

        def run_cell(text):
            linecache.cache["<cell>"] = len(text), None, text.splitlines(True), "<cell>"
            for statement in ast.parse(text).body:
                exec(compile(ast.Module([statement], []), "<cell>", "exec"), globals())
            return double

        text = pathlib.Path("ops.py").read_text()
        for operation in [run_cell(text), run_cell(text.replace("p + p", "p * p"))]:
            show(operation)
    """
    assert results(run(workspace, "python", steps)) == [6, 9]


def test_an_import_hook_that_rewrites_code(workspace):
    steps = """
        import importlib.machinery, importlib.util

        class WithoutAsserts(importlib.machinery.SourceFileLoader):
            def source_to_code(self, data, path):
                return compile(data, path, "exec", optimize=1)

        spec = importlib.util.spec_from_loader("ops", WithoutAsserts("ops", "ops.py"))
        ops = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(ops)
        edit("ops.py")
        show(ops.double)
    """
    assert results(run(workspace, "python", steps)) == [6]
