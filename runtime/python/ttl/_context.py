"""The operation whose body is running."""

from __future__ import annotations

import contextlib
import contextvars
from collections.abc import Iterator
from dataclasses import dataclass, field
from types import FunctionType
from typing import TYPE_CHECKING

from ttl_tools.errors import CallError

if TYPE_CHECKING:
    from ttl._buffers import DataflowBuffer


@dataclass
class Body:
    """What an operation's body has defined so far."""

    grid: tuple[int, int]
    node: tuple[int, int] = (0, 0)
    asks_for_node: bool = False
    buffers: list[DataflowBuffer] = field(default_factory=list)
    compute: list[FunctionType] = field(default_factory=list)
    datamovement: list[FunctionType] = field(default_factory=list)


running: contextvars.ContextVar[Body | None] = contextvars.ContextVar("running", default=None)


@contextlib.contextmanager
def running_in(body: Body) -> Iterator[None]:
    token = running.set(body)
    try:
        yield
    finally:
        running.reset(token)


def current(what: str) -> Body:
    body = running.get()
    if body is None:
        raise CallError(f"`{what}` works only in the body of a `@ttl.operation`")
    return body
