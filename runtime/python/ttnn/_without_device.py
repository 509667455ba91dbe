"""Programs for tt-lang's simulator, in which a tensor needs no device and is tiled by default.

The real `ttnn` refuses them, so they get a warning. A program that uses a device in the real one's
way has only forgotten to put a tensor there, and gets an error as on a card.
"""

from collections.abc import Sequence

from ttl_tools.settings import warn_once
from ttnn import _device
from ttnn._compute import COPY, create
from ttnn._device import MeshDevice
from ttnn._enums import Layout
from ttnn._tensor import Tensor

_is_such_a_program = False


def device() -> MeshDevice:
    """Serves a call that names no device, and that the real `ttnn` would refuse."""
    global _is_such_a_program
    _is_such_a_program = True
    warn_once(
        "this program has tensors without a device, which only tt-lang's simulator allows, so the "
        "emulator puts them on a chip; for a card, make them with `device=` and `layout=`"
    )
    return _device.any_device()


def place(tensors: Sequence[Tensor]) -> None:
    """Moves an operation's tensors to the device. The program's handles follow them there."""
    if _device.has_opened_one() and not _is_such_a_program:
        return
    for tensor in tensors:
        if tensor.device() is None:
            layout = tensor.layout if tensor._layout_was_chosen else Layout.TILE
            moved = create(COPY, [tensor], tensor.dtype, layout, device())
            tensor.__dict__, moved.__dict__ = moved.__dict__, tensor.__dict__
