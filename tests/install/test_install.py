import json
import os
import re
import shutil
import sys

import pytest

from harness import EXAMPLES
from harness.logs import kernel, write_log, zone
from harness.peers import peer, python_path, torch_python
from harness.server import serving

WHERE = """
import importlib.util, json
specs = [importlib.util.find_spec(name) for name in ("ttl", "ttnn")]
print(json.dumps([spec and spec.origin for spec in specs]))
"""


@pytest.fixture(autouse=True)
def program(workspace, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(workspace.folder / "cache"))
    shutil.copy(EXAMPLES / "eltwise.py", workspace.folder / "program.py")


def environment_of(workspace, python=sys.executable):
    """The `bin` of a new virtual environment."""
    workspace.run(python, "-m", "venv", "environment")
    return workspace.folder / "environment" / "bin"


def assert_profiles(result):
    assert "Verdict" in result.stdout and re.search(r"\d +a_tx.wait\(\)", result.stdout)


def assert_serves(workspace, commands):
    with serving(workspace, commands / "ttl-trace", "serve") as server:
        [script] = re.findall(r'src="\.(/assets/.*?)"', server.ask("/")[1].decode())
        assert b"Overview" in server.ask(script)[1]
        [report] = json.loads(server.ask("/api/catalog/list")[1])["reports"]
        assert "logs" in report["parts"] and b"RISC-KERNEL" in server.ask("/trace.json")[1]


def assert_works(workspace, commands):
    assert_profiles(workspace.run(commands / "ttlc", "--auto-profile", "program.py"))
    assert "Ready" in workspace.run(commands / "ttlc", "doctor").stdout
    assert_serves(workspace, commands)


def test_the_wheel_on_the_oldest_python(workspace, wheel):
    commands = environment_of(workspace, peer("python-3.10") / "bin/python")
    workspace.run(commands / "pip", "install", wheel)
    assert_works(workspace, commands)
    assert "3.10" in workspace.run(commands / "ttlc", "doctor").stdout

    python = commands / "python"
    assert_profiles(workspace.run(python, "program.py", env={"TTLANG_AUTO_PROFILE": 1}))
    assert "Verdict" not in workspace.run(python, "program.py").stdout
    workspace.run(python, "program.py", env={"TTLANG_PERF_DUMP": 1})
    summary = workspace.run(python, "-m", "ttl._src.perf_summary", "--json").stdout
    assert json.loads(summary)["programs"][0]["num_cores"] == 4

    workspace.run(commands / "pip", "uninstall", "--yes", "ttl-tools")
    gone = workspace.run(python, "-c", WHERE)
    assert (json.loads(gone.stdout), gone.stderr) == ([None, None], "")


@pytest.mark.parametrize(
    "real", [["tt-lang-1.1.1", "ttnn-0.69.0"], ["tt-lang-1.1.1"], ["tt-lang-sim-1.1.6"]]
)
def test_the_wheel_changes_nothing_for_tenstorrents_packages(workspace, wheel, real):
    commands = environment_of(workspace, torch_python())
    # As an editable install does it, and later in the alphabet than our own file.
    [site] = commands.parent.glob("lib/*/site-packages")
    (site / "z.pth").write_text(python_path(*real).replace(os.pathsep, "\n"))
    before = workspace.run(commands / "python", "-c", WHERE).stdout
    workspace.run(commands / "pip", "install", "--no-index", "--no-deps", wheel)
    assert workspace.run(commands / "python", "-c", WHERE).stdout == before
    assert json.loads(before)[0].startswith(str(peer(real[0])))
    assert not (site / "ttl").exists() and not (site / "ttnn").exists()


def test_pipx(workspace, wheel):
    commands = workspace.folder / "bin"
    homes = {"PIPX_HOME": "pipx", "PIPX_BIN_DIR": commands, "PIPX_MAN_DIR": "man"}
    workspace.run(peer("pipx") / "bin/pipx", "install", wheel, env=homes)
    assert_works(workspace, commands)


def test_pip_from_git(workspace, build, repository):
    commands = environment_of(workspace)
    build(commands / "pip", "install", f"git+{repository}")
    assert_works(workspace, commands)
    assert_profiles(
        workspace.run(commands / "python", "program.py", env={"TTLANG_AUTO_PROFILE": 1})
    )


def cargo_install(workspace, repository):
    return ["cargo", "install", "--locked", "--root", workspace.folder, "--git", repository]


def test_cargo_from_git(workspace, build, repository):
    # The toolchain's folder of programs is on the PATH.
    build(*cargo_install(workspace, repository), "ttl-tools")
    assert_works(workspace, workspace.folder / "bin")


def test_ttl_trace_alone_needs_no_llvm(workspace, build, repository):
    # Any build script that looked for LLVM would find these, and fail.
    for name in ("llvm-config", "clang", "mlir-tblgen"):
        workspace.write(f"broken/{name}", "#!/bin/sh\nexit 1\n").chmod(0o755)
    hidden = dict.fromkeys(
        ["LLVM_SYS_221_PREFIX", "MLIR_SYS_220_PREFIX", "TABLEGEN_220_PREFIX", "LIBCLANG_PATH"],
        workspace.folder / "broken",
    )
    hidden["PATH"] = f"{workspace.folder / 'broken'}{os.pathsep}{os.environ['PATH']}"
    build(*cargo_install(workspace, repository), "--no-default-features", "ttl-tools", env=hidden)

    [command] = (workspace.folder / "bin").iterdir()
    assert command.name == "ttl-trace" and "LLVM" not in workspace.run("ldd", command).stdout
    write_log(workspace.logs, kernel(1000, 500, zone("ttl_step", 1100, 70)))
    [step] = json.loads(workspace.run(command, "signposts", "--json").stdout)["zones"]
    assert step["total"] == 70
    assert_serves(workspace, command.parent)
