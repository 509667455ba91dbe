"""The wheel on an old system that has Python and nothing else."""

import json
import os
import re
import shutil
import subprocess
import time

import pytest

from harness.peers import peer
from harness.server import serving

PYPI_FILE_LIMIT = 100_000_000
UBUNTU_22_04_GLIBC = 35


def test_the_wheel_is_one_that_pypi_takes_and_ubuntu_22_04_runs(workspace, wheel):
    said = workspace.run(peer("auditwheel") / "bin/auditwheel", "show", wheel).stdout
    needed = re.search(r'platform\s+tag:\s+"manylinux_2_(\d+)_', said)[1]
    claimed = re.search(r"manylinux_2_(\d+)_", wheel.name)[1]
    print(f"{wheel.name}: {wheel.stat().st_size / 1e6:.1f} MB, and needs glibc 2.{needed}")
    assert int(needed) <= int(claimed) <= UBUNTU_22_04_GLIBC
    assert wheel.stat().st_size < PYPI_FILE_LIMIT


@pytest.fixture
def root(tmp_path, wheel):
    """Python, and in /wheels ours with those that it depends on, since a root has no network."""
    if os.geteuid() != 0:
        pytest.skip("only root can make a root folder")
    root = tmp_path / "root"
    subprocess.run(["cp", "-a", peer("debian-11"), root], check=True)
    python = peer("python-3.10")
    shutil.copytree(python, root / "opt/python", symlinks=True)
    download = [python / "bin/python", "-m", "pip", "download", "--quiet", "--only-binary=:all:"]
    old = [f"--platform=manylinux{tag}_{os.uname().machine}" for tag in ("_2_28", "2014")]
    subprocess.run([*download, *old, "--dest", root / "wheels", wheel], check=True)
    (root / "home/user").mkdir()
    os.chown(root / "home/user", 1000, 1000)
    return root


def inside(root, line):
    """The command that runs a line of shell there, as a user who is not root."""
    mounts = ["unshare", f"--mount-proc={root}/proc"]
    path = "/home/user/.venv/bin:/opt/python/bin:/usr/bin:/bin"
    user = ["chroot", "--userspec=1000:1000", root, "env", "-i", "HOME=/home/user", f"PATH={path}"]
    return [*mounts, *user, "sh", "-ec", f"cd; {line}"]


def test_a_first_report_in_three_commands(workspace, root):
    compilers = "for it in cc gcc clang clang-22 ld ld.lld; do command -v $it || true; done"
    assert workspace.run(*inside(root, f"{compilers}; python3 -m venv .venv")).stdout == ""
    commands = """
        pip install --quiet --no-index --find-links /wheels ttl-tools
        ttlc example eltwise
        ttlc --auto-profile eltwise.py
    """
    began = time.monotonic()
    report = workspace.run(*inside(root, commands)).stdout
    print(f"the three commands took {time.monotonic() - began:.1f} s")
    assert "Verdict" in report and re.search(r"\d +a_tx.wait\(\)", report)

    with serving(workspace, *inside(root, "exec ttl-trace serve")) as server:
        assert b"<title>ttl-trace" in server.ask("/")[1]
        launch = json.loads(server.ask("/api/kernel/launch")[1])["chosen"]["row"]
        assert f"{launch['cycles']:,} cycles" in report
