"""Convolution, pooling and upsampling. An image is (batch, row, column, channel)."""

import functools
import itertools
import math
from collections.abc import Iterator, Sequence
from typing import Any

from ttnn._activations import activated
from ttnn._compute import COPY, binary, create, exact, moved, require, result, tensor
from ttnn._configs import Conv2dConfig
from ttnn._conversion import from_list
from ttnn._device import MeshDevice
from ttnn._enums import DataType, Layout
from ttnn._matmul import MATMUL
from ttnn._memory import MemoryConfig
from ttnn._movement import part, reshaping
from ttnn._stand_in import call
from ttnn._storage import to_device
from ttnn._tensor import Tensor

_POOL_HINTS = """dram_slice_config applied_shard_scheme deallocate_input reallocate_halo_output
    config_tensor_in_dram"""


class _Window:
    """`padding` is (rows, columns), or (top, bottom, left, right)."""

    def __init__(
        self,
        image: Sequence[int],
        size: Sequence[int],
        stride: Sequence[int],
        padding: Sequence[int],
        dilation: Sequence[int] = (1, 1),
    ) -> None:
        pairs = len(size) == len(stride) == len(dilation) == 2 and len(padding) in (2, 4)
        require(pairs, "kernel_size, stride and dilation take two numbers, and padding two or four")
        above_0 = min(*size, *stride, *dilation) > 0 and min(padding) >= 0
        require(above_0, "kernel_size, stride and dilation must be above 0, and padding not below")
        sides = [[n, n] for n in padding] if len(padding) == 2 else [padding[:2], padding[2:]]
        self.image, self._size, self._stride, self._dilation = image, size, stride, dilation
        self._widths = [[0, 0], *sides, [0, 0]]
        self.extents = [
            (image[1 + axis] + sum(sides[axis]) - dilation[axis] * (size[axis] - 1) - 1)
            // stride[axis]
            + 1
            for axis in (0, 1)
        ]
        require(min(self.extents) > 0, "the kernel is larger than the padded image")
        self.pixels = image[0] * math.prod(self.extents)

    def taps(self, values: Tensor, outside: float) -> Iterator[Tensor]:
        """For each place in the window, row by row, what it sees from each pixel of the result."""
        batch, *_, channels = self.image
        whole = exact(reshaping(self.image), tensor(values))
        padded = exact({"name": "pad", "widths": self._widths}, whole, outside)
        for place in itertools.product(*map(range, self._size)):
            axes = zip(place, self._dilation, self._stride, self.extents, strict=True)
            ranges = [[at * gap, at * gap + (n - 1) * by + 1, by] for at, gap, by, n in axes]
            op = {"name": "slice", "ranges": [[0, batch, 1], *ranges, [0, channels, 1]]}
            yield exact(reshaping([1, 1, self.pixels, channels]), exact(op, padded))


def _fold(function: str, terms: Iterator[Tensor]) -> Tensor:
    return functools.reduce(functools.partial(exact, binary(function)), terms)


def _permuted(values: Tensor, shape: Sequence[int], dims: Sequence[int]) -> Tensor:
    return exact({"name": "permute", "dims": dims}, exact(reshaping(shape), values))


@call("compute_config slice_config", computes=True)
def conv2d(
    *,
    input_tensor: Tensor,
    weight_tensor: Tensor,
    device: MeshDevice,
    in_channels: int,
    out_channels: int,
    batch_size: int,
    input_height: int,
    input_width: int,
    kernel_size: Sequence[int],
    stride: Sequence[int] = (1, 1),
    padding: Sequence[int] = (0, 0),
    dilation: Sequence[int] = (1, 1),
    groups: int = 1,
    dtype: DataType | None = None,
    bias_tensor: Tensor | None = None,
    conv_config: Conv2dConfig | None = None,
    memory_config: MemoryConfig | None = None,
    return_output_dim: bool = False,
    return_weights_and_bias: bool = False,
) -> Any:
    """The weights are in torch's order, and so are those that it returns for the next call."""
    config, image = conv_config or Conv2dConfig(), [batch_size, input_height, input_width]
    window = _Window([*image, in_channels], kernel_size, stride, padding, dilation)
    divides = groups > 0 and in_channels % groups == out_channels % groups == 0
    require(divides, f"the channels do not divide into {groups} groups")
    ins, outs, wanted = in_channels // groups, out_channels // groups, tensor(weight_tensor).shape
    shape = [out_channels, ins, *kernel_size]
    require(wanted == shape, f"the weights have the shape {list(wanted)}, and must have {shape}")
    weights = _permuted(weight_tensor, [groups, outs, ins, math.prod(kernel_size)], [3, 0, 2, 1])
    products = (
        exact(
            MATMUL,
            _permuted(tap, [window.pixels, groups, ins], [1, 0, 2]),
            part(weights, 0, at, at + 1),
        )
        for at, tap in enumerate(window.taps(input_tensor, 0))
    )
    total = _permuted(_fold("add", products), [groups, window.pixels, outs], [1, 0, 2])
    total = exact(reshaping([1, 1, window.pixels, out_channels]), total)
    if bias_tensor is not None:
        total = exact(binary("add"), total, exact(reshaping([out_channels]), bias_tensor))
    kind = dtype or input_tensor.dtype, config.output_layout
    answer: list[Any] = [
        create(COPY, [activated(total, [config.activation])], *kind, device, memory_config)
    ]
    if return_output_dim:
        answer.append(window.extents)
    if return_weights_and_bias:
        given = weight_tensor, bias_tensor
        answer.append([None if each is None else to_device(each, device) for each in given])
    return answer if len(answer) > 1 else answer[0]


def _require_whole_windows(ceil_mode: bool) -> None:
    require(not ceil_mode, "the emulator has no ceil_mode; pad the bottom and the right instead")


@call(_POOL_HINTS, computes=True)
def max_pool2d(
    input_tensor: Tensor,
    batch_size: int,
    input_h: int,
    input_w: int,
    channels: int,
    kernel_size: Sequence[int],
    stride: Sequence[int],
    padding: Sequence[int],
    dilation: Sequence[int],
    ceil_mode: bool = False,
    *,
    memory_config: MemoryConfig | None = None,
    dtype: DataType = DataType.BFLOAT16,
    output_layout: Layout = Layout.ROW_MAJOR,
) -> Tensor:
    _require_whole_windows(ceil_mode)
    window = _Window(
        [batch_size, input_h, input_w, channels], kernel_size, stride, padding, dilation
    )
    largest = _fold("maximum", window.taps(input_tensor, -math.inf))
    return create(COPY, [largest], dtype, output_layout, input_tensor.device(), memory_config)


@call(f"{_POOL_HINTS} compute_kernel_config", computes=True)
def avg_pool2d(
    input_tensor: Tensor,
    batch_size: int,
    input_h: int,
    input_w: int,
    channels: int,
    kernel_size: Sequence[int],
    stride: Sequence[int],
    padding: Sequence[int],
    ceil_mode: bool = False,
    count_include_pad: bool = True,
    divisor_override: int | None = None,
    *,
    memory_config: MemoryConfig | None = None,
    dtype: DataType = DataType.BFLOAT16,
    output_layout: Layout = Layout.ROW_MAJOR,
) -> Tensor:
    _require_whole_windows(ceil_mode)
    window = _Window([batch_size, input_h, input_w, channels], kernel_size, stride, padding)
    ones = exact({"name": "full", "shape": window.image, "value": "1"})
    count = divisor_override or _fold("add", window.taps(ones, count_include_pad))
    operands = _fold("add", window.taps(input_tensor, 0)), count
    place = input_tensor.device(), memory_config
    return create(binary("divide"), operands, dtype, output_layout, *place)


def _picked(values: Tensor, dim: int, places: Sequence[float]) -> Tensor:
    listed = from_list(places, [len(places)], DataType.UINT32, None)
    return moved({"name": "take", "dim": dim}, values, listed)


def _stretched(values: Tensor, dim: int, scale: float, blends: bool) -> Tensor:
    extent = values.shape[dim]
    pixels = range(int(extent * scale))
    if not blends:
        return _picked(values, dim, [pixel / scale for pixel in pixels])
    centres = [max((pixel + 0.5) / scale - 0.5, 0) for pixel in pixels]
    before = _picked(values, dim, centres)
    after = _picked(values, dim, [min(centre + 1, extent - 1) for centre in centres])
    shape = [len(centres), *[1] * (3 - dim)]
    shares = from_list([centre % 1 for centre in centres], shape, DataType.FLOAT32, None)
    step = exact(binary("multiply"), exact(binary("subtract"), after, before), shares)
    return exact(binary("add"), before, step)


@call("compute_kernel_config", computes=True)
def upsample(
    input_tensor: Tensor,
    scale_factor: float | Sequence[float],
    *,
    mode: str = "nearest",
    memory_config: MemoryConfig | None = None,
) -> Tensor:
    values = tensor(input_tensor)
    scales = scale_factor if isinstance(scale_factor, Sequence) else [scale_factor] * 2
    require(values.shape.rank == 4, "the tensor must be (batch, rows, columns, channels)")
    require(len(scales) == 2 and min(scales) > 0, "scale_factor is one or two numbers above 0")
    require(mode in ("nearest", "bilinear"), f"mode is 'nearest' or 'bilinear', not {mode!r}")
    for dim, scale in enumerate(scales, 1):
        values = _stretched(values, dim, scale, mode == "bilinear")
    return result(COPY, [values], input_tensor, memory_config)
