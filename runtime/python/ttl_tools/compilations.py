"""What has been compiled, so that a launch compiles only when it must."""

from collections.abc import Callable
from typing import Any, NamedTuple

from ttl_tools import card, host, settings
from ttl_tools.card import traces


class CompiledOperation(NamedTuple):
    """A folder of kernels in the logs folder."""

    name: str  # relative to the logs folder
    folder: str
    plan: dict[str, Any]  # its launch.json


class Compilations:
    """Those of one operation for one request. They differ in the free L1 that they counted on."""

    def __init__(self) -> None:
        self._by_free_l1: dict[int, CompiledOperation] = {}

    def get(
        self, device: Any, free_l1: int, compile_anew: Callable[[], CompiledOperation]
    ) -> CompiledOperation:
        known = self._by_free_l1
        if known and traces.is_capturing(device):
            # A capture takes only kernels that have run before it.
            return known[min(known, key=lambda then: (then > free_l1, abs(then - free_l1)))]
        if free_l1 not in known or _has_lost_a_zone_id(known[free_l1]):
            known[free_l1] = compile_anew()
        return known[free_l1]


def _has_lost_a_zone_id(compiled: CompiledOperation) -> bool:
    """Whether tt-metal has since built another kernel with a zone of the same id."""
    has_profiler = card.in_use() and settings.is_on(settings.DEVICE_PROFILER)
    return has_profiler and bool(host.request("has_lost_a_zone_id", compiled.name))
