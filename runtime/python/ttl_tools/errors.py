"""Our errors: exceptions that a program can catch, and that otherwise print as one message."""

import atexit
import contextlib
import linecache
import os
import re
import sys
import traceback as tracebacks
from collections.abc import Iterator
from types import TracebackType

# Inside `ttl_tools.profile()`, the warnings that wait for the next launch's report.
held_warnings: list[str] | None = None
# Whether the program that `ttlc` runs has ended with an exception or a status other than 0.
program_failed = False


class Error(RuntimeError):
    """The text is the whole message."""


class CompileError(Error):
    """An operation or a kernel that cannot be compiled."""


class KernelError(Error):
    """A deadlock, or something that would hang a card or corrupt its data."""


class CallError(Error):
    """A call that was refused. It prints with the line of the program that made it."""


class TooMuchCode(CallError):
    """Kernels that do not fit in the code that a node holds."""


class MissingName(CallError, AttributeError):
    """A name that our `ttl` or the stand-in `ttnn` lacks."""


def printable(text: str) -> str:
    """Drops the control characters that a file or its name may hold."""
    return re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", " ", text)


def say(message: str) -> None:
    print(printable(message), file=sys.stderr, flush=True)


def held(warning: str) -> bool:
    if held_warnings is not None:
        held_warnings.append(warning)
    return held_warnings is not None


def warn(message: str) -> None:
    if not held(message):
        say(f"warning: {message}")


def describe(error: BaseException) -> str:
    """The whole message of an exception, with the program's frames if it is not one of ours."""
    if isinstance(error, Error):
        return str(error).strip("\n") + "\n"
    frames = _programs_frames(error.__traceback__)
    return "".join(tracebacks.format_exception(type(error), error, frames))


def install_hook() -> None:
    """Keeps our frames out of what an uncaught exception prints, unless the program has a hook."""
    if sys.excepthook is sys.__excepthook__:
        sys.excepthook = _print_uncaught
        atexit.register(_drop_unread_output)


def _drop_unread_output() -> None:
    """After `| head`, Python would complain of the closed pipe when it flushes on the way out."""
    with contextlib.suppress(AttributeError, OSError, ValueError):
        try:
            sys.stdout.flush()
        except BrokenPipeError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _is_ours(entry: TracebackType) -> bool:
    return is_our_file(entry.tb_frame.f_code.co_filename)


def is_our_file(file: str) -> bool:
    """Whether a file is in one of our packages, which lie side by side."""
    here = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
    return any(
        file.startswith(os.path.join(parent, package, ""))
        for package in ("ttl", "ttnn", "ttl_tools")
        for parent in (here, os.path.join(os.path.dirname(here), package))
    )


def _entries(traceback: TracebackType | None) -> Iterator[TracebackType]:
    while traceback is not None:
        yield traceback
        traceback = traceback.tb_next


def _programs_frames(traceback: TracebackType | None) -> TracebackType | None:
    kept = None
    for entry in reversed(list(_entries(traceback))):
        if not _is_ours(entry):
            kept = TracebackType(kept, entry.tb_frame, entry.tb_lasti, entry.tb_lineno)
    return kept


def _print_uncaught(
    kind: type[BaseException], error: BaseException, traceback: TracebackType | None
) -> None:
    if isinstance(error, (KeyboardInterrupt, BrokenPipeError)):
        return
    if not isinstance(error, Error):
        for chained in filter(None, (error, error.__cause__, error.__context__)):
            chained.__traceback__ = _programs_frames(chained.__traceback__)
        sys.__excepthook__(kind, error, error.__traceback__)
        return
    message = str(error).strip("\n")
    callers = list(_entries(_programs_frames(traceback)))
    for entry in reversed(callers if isinstance(error, CallError) else []):
        file, line = entry.tb_frame.f_code.co_filename, entry.tb_lineno
        text = linecache.getline(file, line).strip()
        message += f"\n  at {file}:{line}: {text}" if text else ""
    say(message if message.startswith("error") else f"error: {message}")
