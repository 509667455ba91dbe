"""The connection to the one child `ttlc` process, which compiles, emulates and reports.

A frame is two 64-bit lengths, then JSON, then raw bytes. `tools/src/host` is the other end.
"""

import atexit
import collections
import contextlib
import json
import os
import socket
import struct
import subprocess
import sys
import threading
from typing import Any

from ttl_tools import card, errors, executables, report, settings
from ttl_tools.errors import Error

_LENGTHS = struct.Struct("<QQ")
_ERRORS = {
    "compile": errors.CompileError,
    "kernel": errors.KernelError,
    "call": errors.CallError,
    "size": errors.TooMuchCode,
}

Bytes = bytes | bytearray | memoryview

# Handles of tensors that the garbage collector has dropped. It can run in the middle of a
# request, so they go along with the next one.
dropped_tensors: collections.deque[int] = collections.deque()
# Names of the `ttnn` functions that ran on the host since the last launch.
host_ops: list[str] = []
# Held across the requests that make up one launch.
lock = threading.RLock()
# The child's stdout and stderr, if they are not to be the program's of the moment that it starts.
streams: tuple[int | None, int | None] = (None, None)


class _Connection:
    def __init__(self) -> None:
        self.socket, theirs = socket.socketpair()
        self.socket.settimeout(None)
        with theirs:
            # It gets a session of its own, so that Ctrl-C reaches Python alone, which then hangs
            # up.
            self.process = subprocess.Popen(
                [executables.find("ttlc"), "--host-for-python"],
                stdin=theirs.fileno(),
                stdout=streams[0],
                stderr=streams[1],
                start_new_session=True,
            )
        self.settings_sent: dict[str, Any] | None = None
        self.is_open = True

    def exchange(self, message: dict[str, Any], payload: Bytes) -> tuple[Any, bytearray]:
        text = json.dumps(message).encode()
        try:
            self.socket.sendall(_LENGTHS.pack(len(text), memoryview(payload).nbytes) + text)
            if payload:
                self.socket.sendall(payload)
            lengths = _LENGTHS.unpack(self._receive(_LENGTHS.size))
            return json.loads(self._receive(lengths[0])), self._receive(lengths[1])
        except (ConnectionError, EOFError):
            self.close()
            status = self.process.returncode
            cause = f"signal {-status}" if status < 0 else f"status {status}"
            raise Error(f"the ttlc process behind this program ended with {cause}") from None
        except BaseException:
            # Interrupted in the middle of a frame, from which there is no way back.
            self.close()
            raise

    def _receive(self, length: int) -> bytearray:
        received = bytearray(length)
        rest = memoryview(received)
        while rest:
            count = self.socket.recv_into(rest)
            if count == 0:
                raise EOFError
            rest = rest[count:]
        return received

    def close(self) -> None:
        self.is_open = False
        self.socket.close()
        self.process.wait()


_connection: _Connection | None = None


def is_gone() -> bool:
    """Whether there was a child that can no longer be asked, so that clean-up has nothing to do."""
    return _connection is not None and not _connection.is_open


def is_running() -> bool:
    return _connection is not None and _connection.is_open


def start_afresh() -> None:
    """Lets a forked process have a child of its own, which knows none of the parent's tensors."""
    global _connection, streams
    _connection, streams = None, (None, None)
    dropped_tensors.clear()


def hang_up() -> None:
    """A forked process calls this, since it ends without `atexit`."""
    if _connection is not None and _connection.is_open:
        _connection.close()


def request(name: str, arguments: Any, payload: Bytes = b"") -> Any:
    return request_bytes(name, arguments, payload)[0]


def request_bytes(name: str, arguments: Any, payload: Bytes = b"") -> tuple[Any, bytearray]:
    """Sends a request, and returns the answer's value and bytes or raises its error."""
    global _connection
    with lock:
        now = _settings()
        _connection = _connection or _Connection()
        if not _connection.is_open:
            raise Error("the device was lost when the program was interrupted, forked or ended")
        message = {
            "settings": None if now == _connection.settings_sent else now,
            "dropped": [dropped_tensors.popleft() for _ in range(len(dropped_tensors))],
            "request": {name: arguments},
        }
        answer, received = _connection.exchange(message, payload)
        if "error" in answer:
            raise _ERRORS.get(answer["error"]["kind"], Error)(answer["error"]["message"])
        _connection.settings_sent = now
        return answer["value"], received


def flush_output() -> None:
    """Writes what the program has printed, so that it comes before what the child prints."""
    for stream in (sys.stdout, sys.stderr):
        with contextlib.suppress(AttributeError, OSError, ValueError):
            stream.flush()


def _settings() -> dict[str, Any]:
    now, noc_traces = settings.current(), os.environ.get(settings.NOC_EVENTS_FOLDER) or None
    return now._asdict() | {
        # The emulator honours tt-metal's switches, and needs none.
        "device_profiler": now.profiling
        or settings.is_on(settings.DEVICE_PROFILER)
        or report.wanted() is not None,
        "noc_events": now.perf_dump or settings.is_on(settings.NOC_EVENTS),
        "report": report.wanted(),
        "card_logs": os.path.abspath(settings.tt_metal_logs()) if card.in_use() else None,
        "lists_zones": settings.is_on(settings.DEVICE_PROFILER),
        "noc_traces": noc_traces and os.path.abspath(noc_traces),
    }


def _finish() -> None:
    if _connection is None or not _connection.is_open:
        return
    uncaught = getattr(sys, "last_value", None)
    flush_output()
    try:
        if host_ops and settings.current().profiling and uncaught is None:
            names = ", ".join(dict.fromkeys(host_ops))
            errors.say(f"note: {names} ran on the host, not profiled")
        serve = not isinstance(uncaught, KeyboardInterrupt)
        request("finish", {"serve": serve, "failed": errors.program_failed})
    except KeyboardInterrupt:
        pass  # The way to stop the server.
    except Error as error:
        errors.say(f"error: {error}")
        _connection.close()
        os._exit(1)
    _connection.close()


def _disown() -> None:
    """A forked process must not talk on its parent's socket, nor keep it open."""
    global lock
    lock = threading.RLock()
    if _connection is not None:
        _connection.is_open = False
        _connection.socket.close()


errors.install_hook()
atexit.register(_finish)
os.register_at_fork(after_in_child=_disown)
