"""The checks that depend on a tensor's values, whose outcome is read after the launch."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from ttl_tools import host, scratch
from ttl_tools.card import traces
from ttl_tools.descriptors import ttnn
from ttl_tools.errors import KernelError

# The thread that writes each word. The fourth only fills the row up to L1's alignment.
_ROLES = ("reader", "writer", "compute")
_WORDS = 4


def _are_in(plan: dict[str, Any]) -> bool:
    return any(kernel.get("late_checks") for kernel in plan["kernels"])


@contextmanager
def outcomes(device: Any, plan: dict[str, Any]) -> Iterator[list[Any]]:
    """The tensor in which the kernels leave the number of a failed check, if they need one."""
    tensors = [scratch.allocate(device, plan["grid"], _WORDS)] if _are_in(plan) else []
    try:
        yield tensors
    finally:
        if tensors and not host.is_gone():
            ttnn().deallocate(tensors[0])


def outcomes_for_trace(device: Any, plan: dict[str, Any]) -> list[Any]:
    """Each replay writes to it, and nothing reads it, so a trace's launches share one."""
    if not _are_in(plan):
        return []
    kept, grid = traces.kept_tensors(device), device.compute_with_storage_grid_size()
    if not any(tensor.shape[1] == _WORDS for tensor in kept):
        kept.append(scratch.allocate(device, (grid.x, grid.y), _WORDS))
    return [next(tensor for tensor in kept if tensor.shape[1] == _WORDS)]


def raise_first_failure(tensors: list[Any], plan: dict[str, Any]) -> None:
    checking = [kernel for kernel in plan["kernels"] if kernel.get("late_checks")]
    for part in (part for tensor in tensors for part in ttnn().get_device_tensors(tensor)):
        for node, words in enumerate(part.to_list()):
            for kernel in checking:
                number = words[_ROLES.index(kernel["role"])]
                # Anything else comes from a device that ran nothing.
                if 1 <= number <= len(kernel["late_checks"]):
                    y, x = divmod(node, plan["grid"][0])
                    raise KernelError(
                        f"`{kernel['source'].removesuffix('.cpp')}` on node ({x}, {y}) fails a "
                        f"check: {kernel['late_checks'][number - 1]}"
                    )
