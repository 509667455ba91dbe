"""TT-NN Visualizer opens the timelines that `ttl-trace noc -o` writes."""

import json
import os
import re
import signal
import socket
import subprocess
import time
from pathlib import Path

import pytest

from harness.commands import environment
from harness.peers import peer


@pytest.fixture(scope="module")
def visualizer(tmp_path_factory):
    """The origin of a Visualizer on loopback, with its data in a folder of its own."""
    home, commands = tmp_path_factory.mktemp("visualizer"), peer("ttnn-visualizer") / "bin"
    with socket.create_server(("127.0.0.1", 0)) as probe:
        address = probe.getsockname()
    settings = environment(
        HOME=home,
        APP_DATA_DIRECTORY=home,
        REPORT_DATA_DIRECTORY=home / "reports",
        LAUNCH_BROWSER_ON_START="false",
        USAGE_RECORDING_DISABLED="true",
    )
    command = [commands / "ttnn-visualizer", "--host", address[0], "--port", str(address[1])]
    server = subprocess.Popen(command, cwd=home, env=settings, start_new_session=True)
    try:
        deadline = time.monotonic() + 120
        while True:
            with socket.socket() as client:
                if client.connect_ex(address) == 0:
                    break
            assert server.poll() is None and time.monotonic() < deadline, "it did not start"
            time.sleep(0.2)
        yield f"http://{address[0]}:{address[1]}"
    finally:
        if server.poll() is None:
            os.killpg(server.pid, signal.SIGTERM)
        server.wait()


@pytest.mark.parametrize(
    ("trace", "name", "arch"),
    [
        ("wh-reshard-2024/2x2_BLOCK_TO_4x4_HEIGHT.json", "reshard.npeviz.zst", "wormhole"),
        ("bh-nocev-2026-08/A-4096-1", "blackhole.npeviz", "blackhole"),
        ("t3k-fabric-line-4", "fabric.npeviz.zst", "wormhole"),
    ],
)
def test_the_npe_page_shows_our_timeline(workspace, shared_data, visualizer, trace, name, arch):
    workspace.trace("noc", "--path", shared_data / "noc-trace" / trace, "-o", name)
    script = Path(__file__).with_name("open_npe.cjs")
    modules = {"NODE_PATH": peer("playwright") / "node_modules"}
    page = json.loads(
        workspace.run("node", script, visualizer, name, "npe.png", env=modules).stdout
    )
    assert page["errors"] == []
    assert f"Architecture: {arch}" in page["text"]
    assert re.search(r"Active transfers: [1-9]", page["text"])
