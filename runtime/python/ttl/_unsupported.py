"""The names of tt-lang that the built-in compiler leaves out, and what to do instead.

docs/tt-lang-programs.md lists each, and a test holds it to that.
"""

import importlib.abc
from collections.abc import Sequence
from types import ModuleType
from typing import NoReturn

from ttl_tools.errors import CallError, MissingName

_THEIRS = "or use tt-lang's own compiler, with `ttlc --compiler tt-lang`"
# Each key has one or more names, without their `ttl.`.
_GROUPS = {
    "call_extern_func dfb_descriptor get_dfb_id raw_addr DFBAccess DFBEffect ScalarType": (
        "write the step in TT-Lang, or pass the whole kernel in C++ to `ttnn.generic_op`"
    ),
    "Kernel KernelKind": "write the threads with `@ttl.compute()` and `@ttl.datamovement()`",
    "DispatchCondition": "decide in the program which operation to call",
    "DFBReset DFBReconfiguration reset_dfbs reset_all_dfbs reconfigure_dfbs": (
        "give each phase buffers of its own, or make it an operation of its own"
    ),
    "DeviceDomain DeviceRef TransferGraph FabricManagerClaim": (
        "run the same operation on each chip, and move data between chips with `ttnn.all_gather` "
        "or `ttnn.all_reduce`"
    ),
    "element_read element_write": "write `ttl.raw_element_read` and `ttl.raw_element_write`",
    "dialects ir passes passmanager pykernel kernel_runner layouts": (
        f"it is a part of tt-lang's compiler; see our IR with `ttlc --dump-ir`, {_THEIRS}"
    ),
    "sim": "run the program with `ttlc`, whose emulator takes the simulator's place",
}
ADVICE = {f"ttl.{name}": advice for names, advice in _GROUPS.items() for name in names.split()}


class NotSupported(MissingName):
    """The compiler is given its two halves, for a thread that has the name."""

    def __init__(self, name: str) -> None:
        self.message, self.advice = f"`{name}` is not supported", ADVICE[name]
        super().__init__(f"{self.message}; {self.advice}")


class _NotImportable(CallError, ImportError):
    pass


def refuse(name: str) -> NoReturn:
    """Serves as a module's `__getattr__`."""
    raise NotSupported(name) if name in ADVICE else MissingName(f"TT-Lang has no `{name}`")


class ImportRefuser(importlib.abc.MetaPathFinder):
    """`from ttl import name` drops what `__getattr__` says, and looks for a module of that name."""

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> None:
        if name in ADVICE:
            raise _NotImportable(str(NotSupported(name)))
