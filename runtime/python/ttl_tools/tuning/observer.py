"""Watches a candidate's launches for their figures and their outputs."""

import weakref
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from ttl_tools import card
from ttl_tools.descriptors import ttnn
from ttl_tools.launcher import NamedTensors
from ttl_tools.profiling import Profile
from ttl_tools.tuning import outputs


class _Seen(NamedTuple):
    tensor: Callable[[], Any]  # gives None once the program has dropped it
    at_first: Any  # a copy on the host, if it is to be restored
    versions: list[outputs.Output]


class Observer(Profile):
    def __init__(self, restores: bool) -> None:
        super().__init__()
        self.outputs = outputs.Outputs([], {})
        # The dataflow buffers on each node, for each launch.
        self.l1_bytes: list[int] = []
        self.unprofiled: list[str] = []
        self._restores = restores
        self._seen: dict[int, _Seen] = {}
        self._before: dict[int, bytes] = {}

    def before_launch(self, tensors: Sequence[Any]) -> None:
        for tensor in tensors:
            if id(tensor) not in self._seen or self._seen[id(tensor)].tensor() is not tensor:
                copy = ttnn().from_device(tensor) if self._restores else None
                self._seen[id(tensor)] = _Seen(_reference(tensor), copy, [])
        # The emulator sees each write to DRAM. Other writes show only by what they change.
        self._before = {
            id(tensor): outputs.read(tensor)
            for tensor in tensors
            if card.in_use() or tensor.memory_config().buffer_type != ttnn().BufferType.DRAM
        }

    def after_launch(self, plan: dict[str, Any], tensors: NamedTensors, answer: Any) -> None:
        super().after_launch(plan, tensors, answer)
        if answer["report"]["programs"]:
            own = (buffer["total_size"] for buffer in plan["buffers"] if "backing" not in buffer)
            self.l1_bytes.append(sum(own))
            written = {each.name for each in self.launches[-1].tensors if each.written_bytes}
        else:
            self.unprofiled.append(plan["operation"])
            written = {name for name, _ in tensors}
        self._keep_outputs(plan["operation"], tensors, written)

    def _keep_outputs(self, operation: str, tensors: NamedTensors, written: set[str]) -> None:
        dtypes = [outputs.dtype_of(tensor) for _, tensor in tensors]
        for _, tensor in tensors:
            for earlier in self._seen[id(tensor)].versions[-1:]:
                earlier.is_final = False
        for name, tensor in tensors:
            before = self._before.get(id(tensor))
            if name in written or (before is not None and before != outputs.read(tensor)):
                output = self.outputs.add(name, operation, tensor, dtypes)
                self._seen[id(tensor)].versions.append(output)

    def restore(self) -> None:
        """Or the next candidate would find the right values where it fails to write its own.

        A launch that failed may have written to any of its tensors.
        """
        for seen in self._seen.values():
            tensor = seen.tensor()
            if seen.at_first is not None and tensor is not None and tensor.is_allocated():
                ttnn().copy_host_to_device_tensor(seen.at_first, tensor)


def _reference(tensor: Any) -> Callable[[], Any]:
    try:
        return weakref.ref(tensor)
    except TypeError:
        # The real ttnn's tensors have no weak references.
        return lambda: tensor
