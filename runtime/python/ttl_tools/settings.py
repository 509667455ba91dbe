"""The variables that steer a run. `ttlc` turns its flags into the same ones.

They are read at each use, since programs set them in `os.environ` too.
"""

import contextlib
import functools
import os
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from ttl_tools.errors import Error, held, warn

# tt-lang reads these four as well.
_SWITCHES = (
    "TTLANG_AUTO_PROFILE",
    "TTLANG_SIGNPOST_PROFILE",
    "TTLANG_PERF_DUMP",
    "TTLANG_PERF_SERV",
)
COMPILE_ONLY = "TTLANG_COMPILE_ONLY"
DEVICE_PROFILER = "TT_METAL_DEVICE_PROFILER"
MID_RUN_DUMP = "TT_METAL_PROFILER_MID_RUN_DUMP"
NOC_EVENTS = "TT_METAL_DEVICE_PROFILER_NOC_EVENTS"
NOC_EVENTS_FOLDER = "TT_METAL_DEVICE_PROFILER_NOC_EVENTS_RPT_PATH"

# The processes that a program starts inherit this, and so add to its logs and do not replace them.
RUN = os.environ.setdefault("TTLC_RUN", os.urandom(8).hex())

_withdrawn: dict[str, str] = {}
_overrides: dict[str, Any] = {}
_warn_once = functools.cache(warn)


class Settings(NamedTuple):
    mode: str  # "off", "lines" or "signposts"
    probes: str | None  # None is auto
    launches: str  # "first", "all" or "none"
    only: list[str]  # the names of operations; empty is all
    by_risc: bool
    perf_dump: bool
    serve: bool
    host: str | None
    port: int | None
    out: str
    dump_ir: str | None
    arch: str | None  # ttlc has the table of cards, and checks it
    chips: int
    # No variable sets these. `ttl_tools.profile()` and the tuner do.
    run: str = RUN
    quiet: bool = False
    deadline: float | None = None

    @property
    def profiling(self) -> bool:
        return self.mode != "off" or self.perf_dump or self.serve

    @property
    def needs_tt_langs_mlir(self) -> bool:
        return self.mode != "off" or self.dump_ir is not None


def warn_once(message: str) -> None:
    if not held(message):
        _warn_once(message)


@contextlib.contextmanager
def overridden(**fields: Any) -> Iterator[None]:
    """Whatever the variables say."""
    global _overrides
    outer, _overrides = _overrides, _overrides | fields
    try:
        yield
    finally:
        _overrides = outer


def is_on(variable: str) -> bool:
    return os.environ.get(variable, _withdrawn.get(variable)) == "1"


def current() -> Settings:
    lines, signposts, perf_dump, serve = map(is_on, _SWITCHES)
    if lines and signposts:
        warn_once("both profilers are on, so the program's own signposts are skipped")
    probes = _one_of("TTLC_PROBES", ("auto", "zones", "counters", "exact"))
    return Settings(
        mode="lines" if lines else "signposts" if signposts else "off",
        probes=None if probes == "auto" else probes,
        launches=_one_of("TTLC_LAUNCHES", ("first", "all", "none")),
        only=os.environ.get("TTLC_ONLY", "").replace(",", " ").split(),
        by_risc=is_on("TTLC_BY_RISC"),
        perf_dump=perf_dump,
        serve=serve,
        host=os.environ.get("TTLC_HOST") or None,
        port=_number("TTLC_PORT", range(65536)),
        out=os.environ.get("TTLC_OUT")
        or os.path.join(os.environ.get("TTLC_STARTED_IN", ""), tt_metal_logs()),
        dump_ir=os.environ.get("TTLC_DUMP_IR") or None,
        arch=os.environ.get("TTLC_ARCH") or None,
        chips=_number("TTLC_CHIPS", range(1, 33)) or 2,
    )._replace(**_overrides)


def tt_metal_logs() -> str:
    """Where tt-metal writes its profiler's files."""
    usual = os.path.join(os.environ.get("TT_METAL_HOME", ""), "generated", "profiler")
    return os.path.join(os.environ.get("TT_METAL_PROFILER_DIR") or usual, ".logs")


def needed_of_tt_metal() -> list[str]:
    """tt-metal's switches that the reports asked for depend on."""
    now = current()
    return [DEVICE_PROFILER, MID_RUN_DUMP] * now.profiling + [NOC_EVENTS] * now.perf_dump


def switch_tt_metal_on() -> None:
    os.environ.update(dict.fromkeys(needed_of_tt_metal(), "1"))


def withdraw_switches() -> None:
    """Hides the switches from tt-lang, whose own profilers would otherwise run too."""
    _withdrawn.update({name: os.environ.pop(name) for name in _SWITCHES if name in os.environ})


def _one_of(variable: str, choices: Sequence[str]) -> str:
    value = os.environ.get(variable) or choices[0]
    if value not in choices:
        raise Error(f"{variable} is {value!r}, and must be one of {', '.join(choices)}")
    return value


def _number(variable: str, allowed: range) -> int | None:
    value = os.environ.get(variable)
    if value and not (value.isdecimal() and int(value) in allowed):
        raise Error(f"{variable} is {value!r}, and must be from {allowed[0]} to {allowed[-1]}")
    return int(value) if value else None
