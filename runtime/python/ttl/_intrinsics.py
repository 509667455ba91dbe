"""The names that mean something to the compiler, and little or nothing to Python."""

from typing import Any, NoReturn

from ttl import _context
from ttl_tools import launcher
from ttl_tools.errors import CallError


class OnlyInThread(CallError):
    """In a body without hand-written threads, this shows that the compiler is to make them."""


def only_in_thread(name: str) -> NoReturn:
    raise OnlyInThread(
        f"`{name}` works only in a thread (`@ttl.compute()` or `@ttl.datamovement()`), or in an "
        "operation that has none"
    )


class Intrinsic:
    def __init__(self, name: str) -> None:
        self.name = name

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        only_in_thread(self.name)

    def __repr__(self) -> str:
        return f"<{self.name}>"


class _GridSize(Intrinsic):
    def __call__(self, dims: int = 2) -> Any:
        """The grid's extents, flattened or padded to `dims`. After an operation, they stay."""
        earlier = launcher.last_grid if _context.running.get() is None else None
        columns, rows = earlier or _context.current(self.name).grid
        if dims < 1:
            raise CallError(f"`dims` must be positive, not {dims}")
        return columns * rows if dims == 1 else (columns, rows) + (1,) * (dims - 2)


class _Node(Intrinsic):
    def __call__(self, dims: int = 2) -> Any:
        """The coordinates of the node for which the body is being run."""
        body = _context.current(self.name)
        if dims < 1:
            raise CallError(f"`dims` must be positive, not {dims}")
        body.asks_for_node = True
        x, y = body.node
        return x * body.grid[1] + y if dims == 1 else (x, y) + (0,) * (dims - 2)


copy = Intrinsic("ttl.copy")
node = _Node("ttl.node")
wait_any = Intrinsic("ttl.wait_any")
raw_element_read = Intrinsic("ttl.raw_element_read")
raw_element_write = Intrinsic("ttl.raw_element_write")
read_index = Intrinsic("ttl.read_index")
signpost = Intrinsic("ttl.signpost")
GroupTransfer = Intrinsic("ttl.GroupTransfer")
grid_size = _GridSize("ttl.grid_size")


class TensorBlock:
    """What `reserve()` and `wait()` give in a thread."""


class CopyTransferHandler:
    """What `ttl.copy` gives in a thread."""


class ReadyReceive:
    """What `ttl.wait_any` gives in a thread."""
