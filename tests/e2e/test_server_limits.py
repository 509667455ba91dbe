"""The server among many, slow and ill-behaved clients."""

import json
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from pathlib import Path

import pytest

from harness import BINARIES
from harness.logs import kernel, log_text, write_log, zone
from harness.server import serving
from harness.store import Client, Store, eventually, tar_of

SERVE = (BINARIES / "ttl-trace", "serve")
IMPATIENT = {"TTL_CLIENT_TIMEOUT": 1}
LIST = "/api/catalog/list"


def write_zones(workspace, count, name="step"):
    steps = [row for n in range(100) for row in zone(name, 1000 + 10 * n, 5)]
    launches = [
        kernel(995, 2000, [row | {"run host ID": n} for row in steps], launch=n)
        for n in range(count // 100)
    ]
    write_log(workspace.logs, [row for launch in launches for row in launch])


def send(server, text):
    """A connection on which `text` was sent, and which takes in little until it is read."""
    client = socket.socket()
    client.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
    client.settimeout(60)
    client.connect(("127.0.0.1", server.port))
    client.sendall(text.encode())
    return client


def head(route, more=""):
    return f"GET {route} HTTP/1.1\r\nHost: localhost\r\n{more}"


def until_closed(client):
    received = b""
    try:
        while more := client.recv(1 << 20):
            received += more
    except ConnectionResetError:
        pass
    return received


def test_fifty_clients_are_answered_while_fifty_others_stall(workspace):
    write_zones(workspace, 100)
    with serving(workspace, *SERVE) as server, ExitStack() as stack:
        half = head(f"{LIST}?token={server.token}", more="Content-Length: 9\r\n\r\nhalf")
        stalls = ["", "GE", head("/"), half]
        for number in range(50):
            stack.enter_context(send(server, stalls[number % 4]))
        with ThreadPoolExecutor(50) as pool:
            answers = list(pool.map(server.ask, ["/trace.json", LIST] * 50))
    assert {status for status, _ in answers} == {200}
    for _, body in answers[::2]:
        assert [event["name"] for event in json.loads(body)["traceEvents"]].count("step") == 100


def test_headers_that_never_end_are_dropped(workspace):
    write_zones(workspace, 100)
    with serving(workspace, *SERVE, env=IMPATIENT) as server:
        with send(server, "") as silent, send(server, head("/")) as dripping:
            with pytest.raises(ConnectionError):
                for _ in range(600):
                    dripping.sendall(b"a")
                    time.sleep(0.1)
            assert until_closed(silent) == b""


def test_a_head_beyond_the_limit_is_refused(workspace):
    write_zones(workspace, 100)
    with serving(workspace, *SERVE) as server:
        assert server.ask(LIST, Filler="x" * 60_000)[0] == 200
        for text in (head("/", more="Filler: " + "x" * 66_000), "GET /?" + "x" * 66_000):
            with send(server, text) as client:
                assert client.recv(12) in (b"HTTP/1.1 431", b"HTTP/1.1 414")


def test_an_upload_may_be_slow_but_not_stall(workspace):
    archive = tar_of(("profile_log_device.csv", log_text(kernel(10, 10)).encode()))
    store = Store(workspace)
    with serving(workspace, *SERVE, env={"TTL_CLIENT_TIMEOUT": 2}) as server:
        client = Client(server)
        with (
            closing(client.begin("catalog/upload", len(archive), name="stalled")) as stalled,
            closing(client.begin("catalog/upload", len(archive), name="slow")) as slow,
        ):
            stalled.send(archive[:600])
            for start in range(0, len(archive), len(archive) // 32):
                slow.send(archive[start : start + len(archive) // 32])
                time.sleep(0.08)
            assert slow.getresponse().status == 200
            refusal = stalled.getresponse()
            assert refusal.status >= 400 and b"timeout" in refusal.read()
        eventually(lambda: not store.drafts())
    assert list(store.copies()) == ["slow"]


@pytest.mark.parametrize("mode", ["", "--hosted"])
def test_more_paused_and_trickling_uploads_than_connections_stall_nobody(workspace, mode):
    archive = tar_of(("profile_log_device.csv", log_text(kernel(10, 10)).encode()))
    # So few open files allow 128 connections. No timeout comes to the rescue.
    command = "sh", "-c", f'ulimit -n 1024 && exec "$0" serve {mode}', BINARIES / "ttl-trace"
    with (
        serving(workspace, *command, env={"TTL_CLIENT_TIMEOUT": 3600}) as server,
        ExitStack() as stack,
    ):
        client, held = Client(server), []
        for number in range(400):
            route = "catalog/upload" if number % 4 else "catalog/rename"
            held.append(stack.enter_context(closing(client.begin(route, len(archive)))))
            held[-1].send(archive[:600])
            for trickling in held[-40::8]:
                trickling.send(b" ")
        last = stack.enter_context(closing(client.begin("catalog/upload", len(archive))))
        last.send(archive[:600])
        id = client.upload("whole", archive)["report"]
        assert server.ask(LIST)[0] == server.ask(f"/trace.json?report={id}")[0] == 200
        last.send(archive[600:])
        assert last.getresponse().status == 200


def test_a_body_beyond_the_limit_is_refused_before_its_end(workspace):
    with serving(workspace, *SERVE) as server:
        with closing(Client(server).begin("ssh/forget", 1 << 30)) as connection:
            connection.send(b" " * ((2 << 20) + 1))
            assert connection.getresponse().status == 413


def test_readers_that_stall_or_leave_hold_few_threads_and_not_for_long(workspace):
    # A trace of 10 MB, which is more than the sockets hold.
    write_zones(workspace, 5000, "z" * 2000)
    with serving(workspace, *SERVE, env=IMPATIENT) as server, ExitStack() as stack:
        request = head(f"/trace.json?token={server.token}", more="\r\n")
        stalled = [stack.enter_context(send(server, request)) for _ in range(4)]
        assert {client.recv(12) for client in stalled} == {b"HTTP/1.1 200"}
        waiting = [stack.enter_context(send(server, request)) for _ in range(100)]
        assert server.ask(LIST)[0] == 200
        assert len(list(Path(f"/proc/{server.process.pid}/task").iterdir())) < 100
        for client in waiting:
            client.close()
        # Its turn comes only when a stalled reader has been dropped.
        status, body = server.ask("/trace.json")
        assert status == 200 and len(json.loads(body)["traceEvents"]) > 5000


def test_a_timeout_that_is_no_time_is_refused(workspace):
    write_zones(workspace, 100)
    refusal = workspace.trace("serve", env={"TTL_CLIENT_TIMEOUT": "soon"}, status=1).stderr
    assert "TTL_CLIENT_TIMEOUT is `soon`, and must be a number of seconds" in refusal
