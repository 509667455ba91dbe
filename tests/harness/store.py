"""Small reports to upload or sync, and a look at the store that keeps them."""

import http.client
import io
import json
import os
import tarfile
import time
from urllib.parse import urlencode

from harness import ops_csv
from harness.logs import kernel, write_log
from harness.memory_reports import Report


def memory_report(folder, operations=1, performance=None):
    """`performance` is where it says that its ops CSV lies."""
    report = Report()
    for number in range(operations):
        report.operation("ttnn.add", outputs=[report.tensor(number, 200_000 + 64 * number, 64)])
    if performance:
        report.add("report_metadata", "performance_report", str(performance))
    (folder / "db.sqlite").unlink(missing_ok=True)
    report.save(folder)
    return folder


def performance_report(folder, cycles=1000):
    ops_csv.write(folder / "ops_perf_results.csv", [ops_csv.op("Add", cycles)])
    write_log(folder, kernel(1005, cycles))
    return folder


def dated(folder, seconds):
    for file in folder.iterdir():
        os.utime(file, (seconds, seconds))
    return folder


def files_of(folder):
    """Each file's bytes, by its path from the folder."""
    files = (path for path in folder.rglob("*") if path.is_file())
    return {str(path.relative_to(folder)): path.read_bytes() for path in files}


def tar_of(*members, mode="w"):
    """A member is a name with bytes, or with the attributes of a TarInfo."""
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode=mode) as archive:
        for name, contents in members:
            info, data = tarfile.TarInfo(name), contents if isinstance(contents, bytes) else b""
            info.size = len(data)
            for key, value in contents.items() if isinstance(contents, dict) else ():
                setattr(info, key, value)
            archive.addfile(info, io.BytesIO(data))
    return packed.getvalue()


def eventually(condition, patience=60):
    """Waits for what another process does in its own time."""
    deadline = time.monotonic() + patience
    while not (result := condition()):
        assert time.monotonic() < deadline, "it did not happen"
        time.sleep(0.02)
    return result


class Store:
    """The store of the servers that `serving` starts in a workspace."""

    def __init__(self, workspace):
        self.env = {"XDG_DATA_HOME": workspace.folder / "data"}
        self.root = workspace.folder / "data" / "ttl-tools"

    def copies(self):
        """The files of each entry, by its name."""
        records = {path: json.loads(path.read_text()) for path in self.root.glob("*/*/report.json")}
        return {r["name"]: files_of(p.parent / r["copy"] / "files") for p, r in records.items()}

    def drafts(self):
        return sorted(self.root.glob("work/*"))


class Client:
    """Asks a server about its catalog."""

    def __init__(self, server):
        self.server = server

    def begin(self, route, length, **query):
        """Sends the head of a POST, and gives the connection for the body."""
        connection = http.client.HTTPConnection("127.0.0.1", self.server.port, timeout=60)
        connection.putrequest("POST", f"/api/{route}?{urlencode(query)}")
        connection.putheader("Authorization", f"Bearer {self.server.token}")
        connection.putheader("Content-Length", length)
        connection.endheaders()
        return connection

    def post(self, route, body, status=200, **query):
        body = body if isinstance(body, bytes) else json.dumps(body).encode()
        connection = self.begin(route, len(body), **query)
        try:
            connection.send(body)
            response = connection.getresponse()
            answer = response.read()
        finally:
            connection.close()
        assert response.status == status, answer
        return json.loads(answer)

    def upload(self, name, archive, status=200):
        return self.post("catalog/upload", archive, status, name=name)

    def get(self, route, **query):
        status, body = self.server.ask(f"/api/{route}?{urlencode(query)}")
        assert status == 200, body
        return json.loads(body)

    def reports(self):
        """By name."""
        listed = self.get("catalog/list")["reports"]
        assert len({report["name"] for report in listed}) == len(listed)
        return {report["name"]: report for report in listed}

    def parts(self):
        return {name: report["parts"] for name, report in self.reports().items()}

    def default(self):
        """The names of the reports that a new tab shows."""
        ids = self.get("catalog/list")["default"]
        names = {report["id"]: name for name, report in self.reports().items()}
        return [names[id] for id in ids.split("~")] if ids else []

    def operations(self, report):
        """How many the memory report with this id has, if they are few."""
        return len(self.get("context/run", report=report)["steps"])
