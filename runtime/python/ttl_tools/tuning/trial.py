"""Runs one candidate. All that goes in and out can be pickled, so it may run on another machine."""

import contextlib
import dataclasses
import fcntl
import functools
import os
import re
import sys
import tempfile
import threading
import time
import traceback
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from ttl_tools import card, errors, host, profiling, settings
from ttl_tools.tuning import processes, seeds
from ttl_tools.tuning.observer import Observer
from ttl_tools.tuning.outputs import Outputs
from ttl_tools.tuning.result import Candidate

MOST_LOG_BYTES = 64 << 20
_MOST_PRINTED_BYTES = 64 << 10
# They take longer to import than most candidates take to run.
_SLOW_IMPORTS = ("numpy", "numpy.random", "torch")
_NO_ROOM = re.compile(r"\bL1\b.*\b(free|room|fit)|\b(room|fit|memory|allocate)\b.*\bL1\b", re.I)
_one_at_a_time = threading.Lock()


class Task(NamedTuple):
    function: Callable[..., Any]
    values: dict[str, Any]
    only: list[str]
    timeout: float | None
    # The digests of the outputs that the tuner has, and so need not be sent.
    known: frozenset[str]
    # The function uses tensors of this process, or a card, and so cannot run in a fork.
    stays_in: str | None


@dataclasses.dataclass
class Trial:
    """`candidate` has not yet been held against the baseline's outputs."""

    candidate: Candidate
    outputs: Outputs = dataclasses.field(default_factory=lambda: Outputs([], {}))
    files: dict[str, bytes] = dataclasses.field(default_factory=dict)
    returned_facts: Any = None
    # The whole message of a failure, and the end of what the program printed.
    details: str = ""
    imported: list[str] = dataclasses.field(default_factory=list)


class Facts(NamedTuple):
    """What a function returns to tell the tuner's caller something, and not as an output."""

    value: Any


def process_name() -> str:
    return f"{os.uname().nodename}:{os.getpid()}"


def holds_a_device() -> bool:
    return card.in_use() or host.is_running()


def run(task: Task, stop: threading.Event | None = None) -> Trial:
    with _temporary_folder() as name:
        folder, started = Path(name), time.monotonic()
        if task.stays_in == process_name() or holds_a_device():
            with _one_at_a_time, _the_card():
                started = time.monotonic()
                trial = _here(task, folder)
        else:
            try:
                with _temporary_folder() as scratch:
                    work = functools.partial(_in_child, task, folder, scratch)
                    trial = processes.in_fork(work, task.timeout, stop)
            except TimeoutError:
                trial = Trial(Candidate(task.values, rejected=_too_long(task)))
            except processes.Lost as lost:
                trial = Trial(Candidate(task.values, rejected=f"crashes: {lost}"))
        trial.candidate.seconds = round(time.monotonic() - started, 3)
        trial.files = _files(folder, trial.details)
        return trial


def _temporary_folder() -> "tempfile.TemporaryDirectory[str]":
    return tempfile.TemporaryDirectory(prefix="ttlc-tune-", ignore_cleanup_errors=True)


@contextlib.contextmanager
def _the_card() -> Iterator[None]:
    """An executor may have several workers on the card's machine."""
    if not card.in_use():
        yield
        return
    with open(Path(tempfile.gettempdir(), f"ttlc-tune-{os.getuid()}.lock"), "a") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def _too_long(task: Task) -> str:
    return f"takes too long: stopped after {task.timeout or 0:.0f} s"


def _here(task: Task, folder: Path) -> Trial:
    with (
        open(folder / "output.txt", "a") as printed,
        contextlib.redirect_stdout(printed),
        contextlib.redirect_stderr(printed),
    ):
        return _observe(task, folder, restores=True)


def _in_child(task: Task, folder: Path, scratch: str) -> Trial:
    # A fork ends without Python's own clearing up, and may be killed.
    tempfile.tempdir = scratch
    printed = open(folder / "output.txt", "a", buffering=1)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    for stream in (1, 2):
        os.dup2(printed.fileno(), stream)
    sys.stdout = sys.stderr = printed
    host.start_afresh()
    trial = _observe(task, folder, restores=False)
    host.flush_output()
    host.hang_up()
    return trial


def _observe(task: Task, folder: Path, restores: bool) -> Trial:
    observer = Observer(restores)
    trial = Trial(Candidate(task.values), observer.outputs)
    deadline = time.time() + task.timeout if task.timeout and restores else None
    own = {"out": str(folder), "run": os.urandom(8).hex(), "deadline": deadline, "serve": False}
    host_ops = host.host_ops.copy()
    # Only exact probes, which the emulator takes by itself, tell which tensors are written.
    with settings.overridden(probes=None, **own):
        host.request("begin_candidate", None)
        try:
            with profiling.observing(observer), seeds.seeded():
                returned = task.function(**task.values)
            if isinstance(returned, Facts):
                trial.returned_facts = returned.value
            else:
                observer.outputs.add_returned(returned)
        except (Exception, SystemExit) as error:
            is_late = deadline is not None and time.time() > deadline
            trial.candidate.rejected = _too_long(task) if is_late else _reason(error)
            trial.details = errors.describe(error)
        finally:
            if not host.is_gone():
                host.request("end_candidate", None)
    if host.is_running():
        observer.restore()
    host.host_ops[:] = host_ops
    _take_figures(trial.candidate, observer, task.only)
    for digest in task.known:
        trial.outputs.values.pop(digest, None)
    trial.imported = [name for name in _SLOW_IMPORTS if name in sys.modules]
    return trial


def _reason(error: BaseException) -> str:
    message = next(iter(str(error).strip().splitlines()), "").removeprefix("error: ")
    if isinstance(error, errors.KernelError) and "deadlock: " in message:
        waits = re.search(r"^ +(\S+:\d+): (.*)", str(error), re.MULTILINE)
        return "deadlocks: " + (f"a thread waits at {waits[1]}, `{waits[2]}`" if waits else message)
    if isinstance(error, RuntimeError) and _NO_ROOM.search(message):
        return f"does not fit L1: {message}"
    # tt-lang's has a name that ends as ours does.
    if type(error).__name__.endswith("CompileError") or isinstance(error, errors.TooMuchCode):
        return f"does not compile: {message}"
    if isinstance(error, errors.Error):
        return f"fails: {message}"
    if isinstance(error, SystemExit):
        return f"fails: it exits with {error.code!r}"
    frames = traceback.extract_tb(error.__traceback__)
    own = [frame for frame in frames if not errors.is_our_file(frame.filename)]
    place = "".join(f" at {os.path.basename(it.filename)}:{it.lineno}" for it in own[-1:])
    return f"fails: {type(error).__name__}{place}" + (f": {message}" if message else "")


def _take_figures(candidate: Candidate, observer: Observer, only: list[str]) -> None:
    """A candidate that ran keeps its figures even if it is rejected."""
    candidate.warnings = [warning.message for warning in observer.warnings]
    if candidate.rejected:
        return
    launches = [each for each in observer.launches if not only or each.name in only]
    names = list(dict.fromkeys(each.name for each in observer.launches))
    if unprofiled := [name for name in observer.unprofiled if not only or name in only]:
        candidate.rejected = f"has no figures: `{unprofiled[0]}` could not be profiled"
    elif not names:
        candidate.rejected = "launches no operation"
    elif missing := [name for name in only if name not in names]:
        candidate.rejected = f"launches no `{missing[0]}`, only {', '.join(names)}"
    if candidate.rejected:
        return
    times = [each.unprobed_duration or each.cycles for each in launches]
    sizes = zip(observer.launches, observer.l1_bytes, strict=True)
    longest = launches[times.index(max(times))]
    candidate.cycles, candidate.launches, candidate.origin = sum(times), len(times), longest.origin
    candidate.l1_bytes = max(size for each, size in sizes if not only or each.name in only)
    candidate.verdict = str(longest.verdict) if longest.verdict else None
    expected = [
        cycles * each.expected_error.mean_percent
        for cycles, each in zip(times, launches, strict=True)
        if each.expected_error
    ]
    if expected:
        candidate.expected_error_percent = round(sum(expected) / max(sum(times), 1), 1)
    if races := [warning.message for warning in observer.warnings if warning.kind == "race"]:
        candidate.rejected = f"races: {races[0].splitlines()[0]}"


def _files(folder: Path, details: str) -> dict[str, bytes]:
    """The logs, unless they are too large, and the end of what was printed."""
    printed = folder / "output.txt"
    with open(printed, "ab+") as file:
        file.write(details.encode(errors="replace"))
        file.seek(max(0, file.tell() - _MOST_PRINTED_BYTES))
        files = {printed.name: file.read()}
    logs = [path for path in folder.rglob("*") if path.is_file() and path != printed]
    if sum(path.stat().st_size for path in logs) <= MOST_LOG_BYTES:
        files |= {str(path.relative_to(folder)): path.read_bytes() for path in logs}
    return files
