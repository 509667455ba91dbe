"""What has been compiled, so that a launch compiles only when it must."""

from collections.abc import Callable
from typing import Any, NamedTuple

from ttl_tools import card, host, settings
from ttl_tools.card import traces
from ttl_tools.errors import CompileError, TooMuchCode


class CompiledOperation(NamedTuple):
    """A folder of kernels in the logs folder."""

    name: str  # relative to the logs folder
    folder: str
    plan: dict[str, Any]  # its launch.json
    probes: str | None


# Takes what to put in place of the request's own instrumentation.
Compile = Callable[[dict[str, Any]], CompiledOperation]


class Compilations:
    """Those of one operation for one request. They differ in the free L1 that they counted on."""

    def __init__(self) -> None:
        self._by_free_l1: dict[int, CompiledOperation] = {}
        self._smaller_probes: dict[str, Any] = {}

    def launch(
        self,
        device: Any,
        free_l1: int,
        compile_anew: Compile,
        launch: Callable[[CompiledOperation], Any],
    ) -> Any:
        """Only the device's own compiler knows what fits, so `auto` tries ever smaller probes."""
        has_given_way = False
        while True:
            try:
                compiled = self._get(device, free_l1, compile_anew)
            except CompileError:
                if (
                    not has_given_way
                    or self._smaller_probes["instrumentation"].get("probes") != "counters"
                ):
                    raise
                self._give_way(
                    "counters",
                    "zones would make its code too large, and L1 is too full for counters",
                )
                continue
            try:
                result = launch(compiled)
            except TooMuchCode as error:
                if compiled.probes not in ("zones", "counters"):
                    raise
                if settings.current().probes is not None:
                    hint = f"{compiled.probes} add to the code, and `--probes auto` takes what fits"
                    raise TooMuchCode(f"{error}\n  {hint}") from None
                self._give_way(
                    compiled.probes, f"{compiled.probes} would make its code too large for a node"
                )
                has_given_way = True
                continue
            if has_given_way and compiled.probes is None:
                name, why = compiled.plan["operation"], self._smaller_probes["probes_reason"]
                settings.warn_once(f"`{name}` is not profiled: {why}; the emulator can profile it")
            return result

    def _give_way(self, probes: str, reason: str) -> None:
        counters = {"mode": settings.current().mode, "probes": "counters"}
        smaller = counters if probes == "zones" else {"mode": "off"}
        self._smaller_probes = {"instrumentation": smaller, "probes_reason": reason}
        self._by_free_l1.clear()

    def _get(self, device: Any, free_l1: int, compile_anew: Compile) -> CompiledOperation:
        known = self._by_free_l1
        if known and traces.is_capturing(device):
            # A capture takes only kernels that have run before it.
            return known[min(known, key=lambda then: (then > free_l1, abs(then - free_l1)))]
        if free_l1 not in known or _has_lost_a_zone_id(known[free_l1]):
            known[free_l1] = compile_anew(self._smaller_probes)
        return known[free_l1]


def _has_lost_a_zone_id(compiled: CompiledOperation) -> bool:
    """Whether tt-metal has since built another kernel with a zone of the same id."""
    has_profiler = card.in_use() and settings.is_on(settings.DEVICE_PROFILER)
    return has_profiler and bool(host.request("has_lost_a_zone_id", compiled.name))
