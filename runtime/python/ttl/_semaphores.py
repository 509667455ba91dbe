"""Semaphores, as an operation's body makes them."""

from dataclasses import dataclass
from typing import Any, NoReturn

from ttl._intrinsics import only_in_thread
from ttl_tools.errors import CallError


def _only_in_thread(self: Any, value: int) -> NoReturn:
    only_in_thread("a semaphore's method")


class Semaphore:
    """A number on each node, which starts each launch as `value`."""

    def __init__(self, value: int = 0, *, initial_value: int | None = None) -> None:
        self.initial = value if initial_value is None else initial_value
        if not isinstance(self.initial, int) or not 0 <= self.initial < 2**31:
            raise CallError(f"a semaphore cannot start at {self.initial!r}")

    def get_remote(self, node: Any) -> "UnicastRemoteSemaphore":
        return UnicastRemoteSemaphore(self, "get_remote", node)

    def get_remote_multicast(self, node_range: Any = None) -> "MulticastRemoteSemaphore":
        return MulticastRemoteSemaphore(self, "get_remote_multicast", node_range)

    wait_eq = wait_ge = set = _only_in_thread


@dataclass(frozen=True)
class RemoteSemaphore:
    """The compiler calls `method` again, with `place`."""

    semaphore: Semaphore
    method: str
    place: Any

    set = _only_in_thread


class UnicastRemoteSemaphore(RemoteSemaphore):
    inc = _only_in_thread


class MulticastRemoteSemaphore(RemoteSemaphore):
    pass
