"""Both versions of TT-Lang's tutorials pass their own assertions with the built-in compiler."""

import pytest

from harness.programs import ON_A_MESH, ON_HOST, ON_ONE_CHIP, tutorial, with_torch

PACKAGES = ["tt-lang-1.1.1", "tt-lang-sim-1.1.6"]


@pytest.mark.parametrize("package", PACKAGES)
@pytest.mark.parametrize("name", ON_HOST + ON_ONE_CHIP + ON_A_MESH)
def test_tutorial(workspace, package, name):
    program = tutorial(workspace, package, name)
    assert "assert " in program.read_text()
    # tt-lang-sim has a `ttl` too, which must not be taken for a compiler.
    installed = ["tt-lang-sim-1.1.6"]
    with_torch(workspace, program, installed=installed)
    profiled = with_torch(workspace, "--auto-profile", program, installed=installed)
    if name in ON_HOST:
        assert "ran on the host, not profiled" in profiled.stderr
        return
    assert "%TIME" in profiled.stdout
    for launch in workspace.trace_json("lines")["programs"]:
        assert all(thread["complete"] and thread["lines"] for thread in launch["threads"])
