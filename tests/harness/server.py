"""Starts a command that serves on loopback, and asks it for pages."""

import http.client
import re
import signal
import subprocess
from contextlib import contextmanager
from dataclasses import dataclass

from harness import BINARIES
from harness.commands import environment


@dataclass
class Served:
    process: subprocess.Popen
    banner: str
    port: int
    token: str | None

    def ask(self, route, method="GET", **headers):
        """The status and the body, for someone who has the token."""
        return self.ask_as_stranger(route, method, Authorization=f"Bearer {self.token}", **headers)

    def ask_as_stranger(self, route, method="GET", **headers):
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=60)
        try:
            connection.request(method, route, headers=headers)
            response = connection.getresponse()
            return response.status, response.read()
        finally:
            connection.close()


@contextmanager
def serving(workspace, *command, stdin=subprocess.DEVNULL, env=None):
    """Yields once the banner is out, and afterwards stops the command with Ctrl-C."""
    with subprocess.Popen(
        [str(word) for word in command],
        cwd=workspace.folder,
        env=environment(**{"XDG_DATA_HOME": workspace.folder / "data", **(env or {})}),
        stdin=stdin,
        stdout=subprocess.PIPE,
        text=True,
    ) as process:
        try:
            banner = ""
            while "to stop" not in banner:
                line = process.stdout.readline()
                assert line, f"the server did not start:\n{banner}"
                banner += line
            port, token = re.search(
                r"http://localhost:(\d+)[\w/]*(?:\?token=(\w+))?", banner
            ).groups()
            yield Served(process, banner, int(port), token)
            process.send_signal(signal.SIGINT)
            assert process.wait(timeout=30) == 0
        finally:
            process.kill()


def every_route(workspace):
    """The API's routes are those that the web app's types name."""
    workspace.run(BINARIES / "examples" / "typescript", "types")
    types = "".join(file.read_text() for file in (workspace.folder / "types").iterdir())
    names = re.findall(r'"(\w+/[\w/-]+)":', types)
    assert {"catalog/list", "ssh/connections", "operations/source"} < set(names)
    return ["/trace.json", "/trace.pftrace", *(f"/api/{name}" for name in names)]
