"""tt-metal's variables for its profiler and for printing. It reads them once, as it starts."""

import os
from pathlib import Path

from ttl_tools import settings
from ttl_tools.card import build, printing
from ttl_tools.errors import Error
from ttl_tools.settings import DEVICE_PROFILER, MID_RUN_DUMP, NOC_EVENTS

_PRINT_NODES = "TT_METAL_DPRINT_CORES"
# ttnn 0.69.0 compiles `DEVICE_PRINT` only with this, and `DPRINT` only without.
_DEVICE_PRINT = "TT_METAL_DEVICE_PRINT"

_BUFFER_SIZE = "TT_METAL_PROFILER_PROGRAM_SUPPORT_COUNT"
_USUAL_BUFFER_SIZE = 1000
# The size is fixed before any launch is known. tt-metal keeps such a buffer for every RISC, in DRAM
# and on the host, and copies them all at each read: at this size, about 250 MB a chip.
_PERF_DUMP_BUFFER_SIZE = 10_000

# The profiler's switches that the user did not set.
_set_by_us: set[str] = set()
_is_printing_declined = False


def set_for_profiling(package: Path) -> None:
    needed = settings.needed_of_tt_metal()
    if not build.has_profiler(package):
        # With these set, such a build refuses to start.
        for switch in needed:
            os.environ.pop(switch, None)
        return
    _set_by_us.update(switch for switch in needed if not settings.is_on(switch))
    settings.switch_tt_metal_on()
    if NOC_EVENTS in needed and not os.environ.get(_BUFFER_SIZE):
        os.environ[_BUFFER_SIZE] = str(_PERF_DUMP_BUFFER_SIZE)


def set_for_printing() -> None:
    """tt-metal refuses to print with its profiler on, so the one that was asked for by name wins.

    Otherwise printing does, since counters can stand in for zones.
    """
    from ttl_tools import installed

    global _is_printing_declined
    now, nodes = settings.current(), os.environ.get(_PRINT_NODES)
    if nodes == "":
        # The way to turn printing off. tt-metal itself would refuse the empty value.
        del os.environ[_PRINT_NODES]
        _is_printing_declined = True
        return
    threads_print = printing.program_prints()
    if nodes is None and not threads_print:
        return
    if settings.is_on(DEVICE_PROFILER):
        if nodes is None and (now.perf_dump or now.probes == "zones"):
            return
        if DEVICE_PROFILER not in _set_by_us:
            return
        for switch in _set_by_us:
            os.environ.pop(switch, None)
    os.environ.setdefault(_PRINT_NODES, "worker")
    if threads_print and installed.tt_lang() is None:
        os.environ.setdefault(_DEVICE_PRINT, "1")


def explain_silence(operation: str) -> None:
    """Says why an operation that prints will show nothing, unless that is what the user wants."""
    if _is_printing_declined or {_PRINT_NODES, _DEVICE_PRINT} <= os.environ.keys():
        return
    if settings.is_on(DEVICE_PROFILER):
        why = (
            "tt-metal cannot print while its device profiler is on; run without --perf-dump, "
            f"--probes zones and {DEVICE_PROFILER}, and with {_PRINT_NODES}=worker"
        )
    else:
        why = (
            "that was not known when ttnn was imported; start the program with "
            f"{_PRINT_NODES}=worker and {_DEVICE_PRINT}=1"
        )
    settings.warn_once(f"{operation} prints, which the card may not show: {why}")


def profiler_buffer_size() -> int:
    """The unit is tt-metal's, a launch that has no zones of its own."""
    value = os.environ.get(_BUFFER_SIZE, "")
    return int(value) if value.isdecimal() else _USUAL_BUFFER_SIZE


def can_record_zones() -> bool:
    """Whether zones can be read after each launch. Says what is missing for the reports asked."""
    now = settings.current()
    missing = [switch for switch in settings.needed_of_tt_metal() if not settings.is_on(switch)]
    usable = settings.is_on(DEVICE_PROFILER) and settings.is_on(MID_RUN_DUMP)
    if now.mode != "off" and now.probes == "exact":
        raise Error("exact probes need the emulator; on a card use --probes counters or zones")
    if not missing:
        return usable
    if not build.has_profiler(build.imported()):
        cause = f"this build of ttnn has no device profiler ({DEVICE_PROFILER} needs Tracy)"
    elif _PRINT_NODES in os.environ:
        cause = (
            "tt-metal cannot run its device profiler while kernels print "
            f"(an empty {_PRINT_NODES} turns printing off)"
        )
    else:
        names = ", ".join(f"{switch}=1" for switch in missing)
        cause = f"the program was started without {names} (ttlc sets what is needed)"
    if now.mode != "off" and not usable:
        if now.probes == "zones":
            raise Error(f"zones cannot be recorded: {cause}; --probes counters needs no profiler")
        if now.probes is None:
            settings.warn_once(f"counters are used, not zones: {cause}")
    if now.perf_dump:
        settings.warn_once(f"the perf dump has no NoC traffic to show: {cause}")
    elif now.mode == "off":
        settings.warn_once(f"the viewer has no timeline to show: {cause}")
    return usable
