"""Talks to an MCP server on stdio, as an agent's client does: a JSON-RPC message a line."""

import json
import shutil
import subprocess

from harness import BINARIES, TOOLS
from harness.commands import environment
from harness.peers import peer

OURS = [BINARIES / "ttl-trace", "mcp"]
HELLO = {
    "protocolVersion": "2025-06-18",
    "capabilities": {},
    "clientInfo": {"name": "tests", "version": "1"},
}


class Client:
    def __init__(self, command, folder, log=None, **settings):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": log, "text": True}
        self.process = subprocess.Popen(command, cwd=folder, env=environment(**settings), **pipes)
        self.sent, self.called, self.size = 0, set(), 0

    def __enter__(self):
        self.greeting = self.request("initialize", HELLO)
        self.send(json.dumps({"jsonrpc": "2.0", "method": "notifications/initialized"}))
        return self

    def __exit__(self, *_):
        rest, _ = self.process.communicate(timeout=30)
        assert (self.process.returncode, rest) == (0, "")

    def send(self, line):
        print(line, file=self.process.stdin, flush=True)

    def request(self, method, params):
        self.sent += 1
        self.send(
            json.dumps({"jsonrpc": "2.0", "id": self.sent, "method": method, "params": params})
        )
        while (reply := json.loads(self.process.stdout.readline())).get("id") != self.sent:
            assert "error" in reply, reply
        return reply["result"]

    def tools(self):
        return {tool["name"]: tool for tool in self.request("tools/list", {})["tools"]}

    def _call(self, tool, arguments, fails):
        arguments = json.loads(json.dumps(arguments, default=str))
        result = self.request("tools/call", {"name": tool, "arguments": arguments})
        [content] = result["content"]
        assert bool(result.get("isError")) == fails, content["text"]
        self.called.add(tool)
        self.size = len(content["text"])
        return json.loads(content["text"])

    def ask(self, tool, **arguments):
        return self._call(tool, arguments, fails=False)

    def refusal(self, tool, **arguments):
        return self._call(tool, arguments, fails=True)["error"]

    def load(self, **paths):
        return self.ask("load_report", **paths)["handle"]


def ours(folder):
    return Client(OURS, folder)


def ours_through_the_official_client(folder):
    return Client([peer("mcp") / "bin/python", TOOLS / "mcp_client.py", *OURS], folder)


def visualizers(folder):
    return Client(
        [peer("ttnn-visualizer") / "bin/ttnn-visualizer-mcp"],
        folder,
        log=subprocess.DEVNULL,
        HOME=folder,
        APP_DATA_DIRECTORY=folder,
        REPORT_DATA_DIRECTORY=folder / "reports",
        USAGE_RECORDING_DISABLED="true",
    )


def performance_report(csv, folder):
    """The Visualizer takes only a folder, with an ops CSV of the usual name."""
    folder.mkdir(parents=True)
    shutil.copy(csv, folder / "ops_perf_results.csv")
    return folder
