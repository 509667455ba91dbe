"""The processes that the tuner starts, from any of its threads."""

import contextlib
import os
import pickle
import signal
import subprocess
import sys
import tempfile
import threading
import time
import traceback
import warnings
from collections.abc import Callable
from typing import Any, TypeVar

T = TypeVar("T")

# A fork in the middle of another thread's `Popen` would inherit its pipes, and keep them open.
_starting = threading.Lock()
_POLL_SECONDS = 0.005


class Lost(Exception):
    """The process ended without a result. The text says how."""


def _forget_lock() -> None:
    global _starting
    _starting = threading.Lock()


os.register_at_fork(after_in_child=_forget_lock)


def start(command: list[str], **options: Any) -> "subprocess.Popen[bytes]":
    """The process gets a session of its own, so that Ctrl-C reaches the tuner alone."""
    with _starting:
        return subprocess.Popen(command, start_new_session=True, **options)


def in_fork(work: Callable[[], T], timeout: float | None, stop: threading.Event | None) -> T:
    """Raises `TimeoutError` once the time is up or `stop` is set.

    A fork has the caller's modules loaded, and can run a function that could not be pickled.
    """
    with tempfile.TemporaryFile() as channel:
        lifeline = os.getpid()
        with _starting, warnings.catch_warnings():
            # The other threads only wait for their own forks.
            warnings.simplefilter("ignore", DeprecationWarning)
            child = os.fork()
        if child == 0:
            try:
                os.setsid()
                threading.Thread(target=_end_with, args=[lifeline], daemon=True).start()
                if torch := sys.modules.get("torch"):
                    # Its pool of threads does not survive a fork.
                    torch.set_num_threads(1)
                pickle.dump(work(), channel)
                channel.flush()
            except BaseException:
                traceback.print_exc()
            finally:
                os._exit(0)
        status = _wait(child, timeout, stop or threading.Event())
        if status < 0:
            raise Lost(f"Python ended with the signal {-status}, {signal.strsignal(-status)}")
        if os.fstat(channel.fileno()).st_size == 0:
            raise Lost(f"Python ended at once, with the status {status}")
        channel.seek(0)
        result: T = pickle.load(channel)
        return result


def _end_with(parent: int) -> None:
    """A tuner that is killed leaves no candidate running."""
    while os.getppid() == parent:
        time.sleep(0.5)
    os.killpg(0, signal.SIGKILL)


def _wait(child: int, timeout: float | None, stop: threading.Event) -> int:
    started = time.monotonic()
    try:
        # The child is not yet reaped, so its id cannot pass to another process.
        while not os.waitid(os.P_PID, child, os.WEXITED | os.WNOHANG | os.WNOWAIT):
            if stop.wait(_POLL_SECONDS) or (timeout and time.monotonic() - started > timeout):
                raise TimeoutError
    finally:
        os.kill(child, signal.SIGKILL)
        with contextlib.suppress(ProcessLookupError):
            os.killpg(child, signal.SIGKILL)
        status = os.waitpid(child, 0)[1]
    return os.waitstatus_to_exitcode(status)
