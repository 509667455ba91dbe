"""A hosted server, its visitors, and an nginx before it."""

import http.client
import json
import os
import re
import shutil
import socket
import subprocess
import tempfile
from contextlib import closing, contextmanager
from pathlib import Path
from urllib.parse import urlencode

from harness import BINARIES, ROOT
from harness.server import serving
from harness.store import eventually

MANUAL = ROOT / "docs" / "hosting.md"


def hosting(workspace, *flags, env=None):
    return serving(workspace, BINARIES / "ttl-trace", "serve", "--hosted", *flags, env=env)


class Visitor:
    """A script that keeps its cookie."""

    def __init__(self, port, root=""):
        self.port, self.root, self.cookie = port, root, None
        self.ask("/")

    def begin(self, route, method="GET", length=None, **headers):
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=60)
        connection.putrequest(method, self.root + route, skip_host="Host" in headers)
        for name, value in {"Cookie": self.cookie, "Content-Length": length, **headers}.items():
            if value is not None:
                connection.putheader(name, value)
        connection.endheaders()
        return connection

    def ask(self, route, body=None, **headers):
        """The status and the body. With a body it is a POST."""
        method, length = ("GET", None) if body is None else ("POST", len(body))
        with closing(self.begin(route, method, length, **headers)) as connection:
            connection.send(body or b"")
            response = connection.getresponse()
            self.headers = response.headers
            self.cookie = self.headers.get("set-cookie", "").partition(";")[0] or self.cookie
            return response.status, response.read()

    def api(self, route, body=None, status=200, **query):
        body = json.dumps(body).encode() if isinstance(body, dict) else body
        found, answer = self.ask(f"/api/{route}?{urlencode(query, doseq=True)}", body)
        assert found == status, answer
        return json.loads(answer)

    def upload(self, name, archive, status=200):
        return self.api("catalog/upload", archive, status, name=name)

    def names(self, *links):
        return sorted(it["name"] for it in self.api("catalog/list", report=links)["reports"])


def manual_flags():
    """Those of the manual's command for a proxy, without its port."""
    command = re.search(r"^ttl-trace serve --hosted (.*--base-path.*)$", MANUAL.read_text(), re.M)
    return command[1].replace("--port 8000", "").split()


def manual_location():
    return re.search(r"```nginx\n(.*?)```", MANUAL.read_text(), re.S)[1]


@contextmanager
def nginx(*locations):
    """Yields its port. Each of `locations` is a block of the configuration, and the port that
    takes the place of its 8000."""
    program = shutil.which("nginx")
    assert program, "nginx is missing; run tools/setup.sh test"
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    blocks = "\n".join(block.replace(":8000", f":{behind}") for block, behind in locations)
    kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "nginx.conf").write_text(f"""
            daemon off; master_process off; pid nginx.pid; events {{}}
            {"user root;" if os.geteuid() == 0 else ""}
            http {{
                access_log off;
                {" ".join(f"{kind}_temp_path {kind};" for kind in kinds)}
                server {{ listen 127.0.0.1:{port}; {blocks} }}
            }}""")
        command = [program, "-p", folder, "-c", "nginx.conf", "-e", "stderr"]
        with subprocess.Popen(command) as process:
            try:
                eventually(lambda: process.poll() is not None or Path(folder, "nginx.pid").exists())
                assert process.poll() is None, "nginx did not start"
                yield port
            finally:
                process.kill()
