"""What a candidate wrote, and whether that is what the baseline wrote."""

import array
import dataclasses
import hashlib
import json
import math
import subprocess
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from ttl_tools import card, executables, host
from ttl_tools.descriptors import ttnn
from ttl_tools.errors import Error
from ttl_tools.tuning import processes

# A few roundings of each format. The FPU takes float32 with 11 bits, and integers are exact.
_TOLERANCES = {
    "float64": 0.005,
    "float32": 0.005,
    "float16": 0.005,
    "bfloat16": 0.02,
    "bfloat8_b": 0.05,
    "bfloat4_b": 0.3,
}


@dataclasses.dataclass
class Output:
    """A tensor as one launch left it, or one that the tuned function returned."""

    name: str
    operation: str | None  # None if it was returned
    shape: tuple[int, ...]
    dtype: str
    # The format whose rounding it may show: the coarsest among its launch's tensors.
    precision: str
    # It stands for its values, which are kept apart so that equal ones are held and sent once.
    digest: str
    # No later launch read or wrote it.
    is_final: bool = True

    def __str__(self) -> str:
        return f"`{self.name}`" + (f" of {self.operation}" if self.operation else "")


class Outputs(NamedTuple):
    listed: list[Output]
    # Each digest leads to float32 in row-major order, or int64 for integers.
    values: dict[str, bytes]

    def add(self, name: str, operation: str | None, tensor: Any, beside: Sequence[str]) -> Output:
        dtype, values = dtype_of(tensor), read(tensor)
        precision = dtype
        if dtype in _TOLERANCES:
            precision = max([dtype, *beside], key=lambda each: _TOLERANCES.get(each, 0))
        digest = hashlib.sha1(values, usedforsecurity=False).hexdigest()
        self.values.setdefault(digest, values)
        self.listed.append(Output(name, operation, tuple(tensor.shape), dtype, precision, digest))
        return self.listed[-1]

    def add_returned(self, returned: Any, name: str = "result") -> None:
        if isinstance(returned, Mapping | list | tuple):
            for key, item in (
                returned.items() if isinstance(returned, Mapping) else enumerate(returned)
            ):
                self.add_returned(item, f"{name}[{key!r}]")
        elif hasattr(type(returned), "dtype") and hasattr(type(returned), "shape"):
            self.add(name, None, returned, [output.precision for output in self.listed])


def dtype_of(tensor: Any) -> str:
    return str(getattr(tensor.dtype, "name", tensor.dtype)).lower().removeprefix("torch.")


def read(tensor: Any) -> bytes:
    """Takes a tensor of `ttnn`, with each chip's part in turn, or one of torch or numpy."""
    is_float = dtype_of(tensor) in _TOLERANCES
    element, code = ("float32", "f") if is_float else ("int64", "q")
    if hasattr(tensor, "astype"):
        return bytes(tensor.astype(element).tobytes())
    if hasattr(tensor, "detach"):
        return array.array(code, tensor.detach().flatten().tolist()).tobytes()
    parts = ttnn().get_device_tensors(tensor)
    if card.in_use():
        return b"".join(array.array(code, _flat(part.to_list())).tobytes() for part in parts)
    requests = ({"call": "read", "tensor": part._id, "element": element} for part in parts)
    return b"".join(host.request_bytes("ttnn", request)[1] for request in requests)


def _flat(nested: Any) -> Iterator[Any]:
    if not isinstance(nested, list):
        yield nested
    elif nested and isinstance(nested[0], list):
        for inner in nested:
            yield from _flat(inner)
    else:
        yield from nested


class Mismatch(Exception):
    """Its text says how the outputs differ."""


def compare(baseline: Outputs, candidate: Outputs, tolerance: float | None) -> float:
    """The largest difference, which is within rounding, or else raises `Mismatch`."""
    values, largest = baseline.values | candidate.values, 0.0
    compared = set()
    for right, found in _pairs(baseline.listed, candidate.listed):
        if right.digest == found.digest or (right.digest, found.digest) in compared:
            continue
        compared.add((right.digest, found.digest))
        expected, given = values[right.digest], values[found.digest]
        if len(expected) != len(given) or (right.dtype in _TOLERANCES) != (
            found.dtype in _TOLERANCES
        ):
            raise Mismatch(f"{right} has another data type, or is on other chips")
        if right.dtype not in _TOLERANCES:
            raise Mismatch(f"{right} has other integers")
        allowed = _TOLERANCES[right.precision] if tolerance is None else tolerance
        largest = max(largest, _difference(right, expected, given, allowed))
    return largest


def _pairs(baseline: list[Output], candidate: list[Output]) -> Iterator[tuple[Output, Output]]:
    """Where a setting changes the launches, only what is left at the end can be compared."""

    def steps(outputs: list[Output]) -> list[object]:
        return [(output.operation, output.name, output.shape) for output in outputs]

    if steps(baseline) == steps(candidate):
        yield from zip(baseline, candidate, strict=True)
        return
    returns = any(output.operation is None for output in baseline)
    wanted, offered = (
        [each for each in outputs if (each.operation is None if returns else each.is_final)]
        for outputs in (baseline, candidate)
    )
    for right in wanted:
        named = [each for each in offered if each.name == right.name]
        alike = [each for each in (*named, *offered) if each.shape == right.shape]
        if not alike and named:
            raise Mismatch(f"{right} has the shape {named[0].shape}, not {right.shape}")
        if not alike:
            raise Mismatch(f"{right} is not written")
        offered.remove(alike[0])
        yield right, alike[0]


def _difference(output: Output, expected: bytes, given: bytes, tolerance: float) -> float:
    rows, columns = (1, 1, *output.shape)[-2:]
    command = [executables.find("ttlc"), "--difference-for-python", rows, columns, tolerance]
    with tempfile.TemporaryFile() as both:
        both.writelines([expected, given])
        both.seek(0)
        process = processes.start(list(map(str, command)), stdin=both, stdout=subprocess.PIPE)
        answer = process.communicate()[0]
    if process.returncode != 0:
        raise Error(f"{output} could not be compared")
    found = json.loads(answer)
    if not found["wrong_tiles"]:
        return float(found["error"])
    worst, shape = found["worst"], output.shape
    place = [worst // math.prod(shape[at + 1 :]) % shape[at] for at in range(len(shape))]
    right, wrong = (memoryview(each).cast("f")[worst] for each in (expected, given))
    extent = "" if found["error"] is None else f" by up to {found['error']:.1%}"
    raise Mismatch(
        f"{output} differs{extent} in {found['wrong_tiles']:,} of {found['tiles']:,} tiles; "
        f"{place} is {wrong:.4g}, not {right:.4g}"
    )


def doubts(baseline: Outputs) -> Iterator[str]:
    """Why a wrong candidate might pass."""
    if not baseline.listed:
        yield "No launch writes a tensor, so no output was compared."
    for output in baseline.listed:
        values = baseline.values[output.digest]
        width = 4 if output.dtype in _TOLERANCES else 8
        if output.is_final and len(values) > width and values[width:] == values[:-width]:
            yield (
                f"{output} has one value throughout, so a tile in the wrong place would pass. "
                "Random inputs make a better check."
            )
            return
