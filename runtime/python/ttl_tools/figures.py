"""A program of `ttl-trace lines --json`, as typed objects. Nothing is computed here.

docs/kernel-report.md explains the figures. Times are in cycles and sizes in bytes.
"""

import dataclasses
import functools
import types
import typing
from dataclasses import dataclass
from typing import Any, Literal

from ttl_tools import tables

Origin = Literal["modelled", "measured", "simulated", "recorded"]


@dataclass(frozen=True)
class Place:
    chip: int
    x: int
    y: int


@dataclass(frozen=True)
class Logical:
    x: int
    y: int


@dataclass(frozen=True)
class NodeTime(Place):
    logical: Logical | None
    cycles: int


@dataclass(frozen=True)
class Nodes:
    count: int
    chips: int
    median_cycles: int
    slowest: NodeTime | None
    slow: list[NodeTime]
    idle: list[NodeTime]
    imbalance: float | None
    equal_work: bool


@dataclass(frozen=True)
class KernelLine:
    kernel: str
    line: int


@dataclass(frozen=True)
class Stall:
    cause: str
    buffer: str | None
    other_end: list[KernelLine]
    cycles: int


@dataclass(frozen=True)
class Units:
    unpack: int
    matrix: int
    vector: int
    pack: int


@dataclass(frozen=True)
class Part:
    kind: str
    implicit: bool
    pipe: bool
    buffer: str | None
    count: int | None
    cycles: int
    min: int | None
    max: int | None
    other_end: list[KernelLine]


@dataclass(frozen=True)
class ComputeLine:
    line: int
    count: int | None
    own_cycles: int
    stall_cycles: int
    stalls: list[Stall]
    units: Units | None
    saving_cycles: int


@dataclass(frozen=True)
class Line(ComputeLine):
    source: str | None
    cycles: int
    min: int | None
    max: int | None
    exact_range: bool
    resolved: bool
    parts: list[Part]


@dataclass(frozen=True)
class SilentLine:
    line: int
    reason: str


@dataclass(frozen=True)
class Thread:
    thread: str
    kernel: str
    file: str | None
    nodes: int
    cycles: int
    complete: bool
    overflowed: list[Place]
    work: int
    buffer_wait: int
    inferred_buffer_wait: int
    noc_wait: int | None
    other: int
    lines: list[Line]
    silent_lines: list[SilentLine]


@dataclass(frozen=True)
class TensorTraffic:
    name: str
    shape: list[int]
    dtype: str
    memory: str
    bytes: int | None
    read_bytes: int
    written_bytes: int
    distinct_read_bytes: int | None
    distinct_written_bytes: int | None
    reading_nodes: int
    writing_nodes: int
    read_by: list[KernelLine]
    written_by: list[KernelLine]


@dataclass(frozen=True)
class HotLine:
    thread: str
    kernel: str
    line: int
    source: str | None
    percent: float
    saving_cycles: int
    saving_percent: float


@dataclass(frozen=True)
class Dram:
    bytes: int
    traced: bool
    bytes_per_cycle: float
    gb_per_s: float | None
    percent_of_peak: float | None
    reachable_percent_of_peak: float | None
    bank_skew: float | None
    needed_bytes: int | None


@dataclass(frozen=True)
class Math:
    matmul_tiles: int
    fpu_tiles: int
    sfpu_tiles: int
    percent_of_nodes_used: float
    percent_of_chip: float


@dataclass(frozen=True)
class Advice:
    kind: str
    message: str
    saving_cycles: int


@dataclass(frozen=True)
class Verdict:
    bound: str
    resource: str
    thread: str
    kernel: str
    busy_percent: float
    close_behind: list[str]
    memory_cycles: int
    compute_cycles: int
    complete: bool
    lines: list[HotLine]
    dram: Dram | None
    l1_bytes: int | None
    math: Math | None
    advice: list[Advice]

    def __str__(self) -> str:
        words = self.resource.replace("_", " ").replace("dram", "DRAM").replace("noc", "NoC")
        return f"{self.bound} bound: {words}"


@dataclass(frozen=True)
class Probes:
    kind: str | None
    reason: str | None
    cost: int | None


@dataclass(frozen=True)
class ExpectedError:
    limit: str
    cases: int
    mean_percent: int
    worst_percent: int


@dataclass(frozen=True)
class ReportWarning:
    kind: str
    message: str


@dataclass(frozen=True, repr=False)
class Launch:
    name: str
    run_host_ids: list[int]
    duration: int
    unprobed_duration: int | None
    savings_inferred: bool
    probes: Probes | None
    verdict: Verdict | None
    expected_error: ExpectedError | None
    nodes: Nodes
    noc_traced: bool
    host_ops: list[str]
    threads: list[Thread]
    compute: list[ComputeLine]
    tensors: list[TensorTraffic]
    # These four are at the top of the JSON.
    origin: Origin
    arch: str | None
    freq_mhz: int | None
    warnings: list[ReportWarning]
    test: str | None = None

    @property
    def cycles(self) -> int:
        """The longest kernel on any node. `origin` says whether it is modelled or measured."""
        return self.duration

    def __repr__(self) -> str:
        return f"<Launch of {self.name}: {self.cycles:,} cycles, {self.origin}>"

    def __str__(self) -> str:
        return tables.as_text(*self._parts())

    def _repr_html_(self) -> str:
        return tables.as_html(*self._parts())

    def _parts(self) -> list[tables.Table | str]:
        heading = f"{self.name}: {self.cycles:,} cycles, {self.origin}"
        parts: list[tables.Table | str] = [heading + (f"; {self.verdict}" if self.verdict else "")]
        if self.verdict:
            rows = [
                [f"{hot.saving_percent:.0f}%", hot.kernel, str(hot.line), hot.source or ""]
                for hot in self.verdict.lines
            ]
            parts.append(tables.Table(["SAVES", "THREAD", "LINE", "SOURCE"], rows, (0, 2)))
            parts += [f"Advice: {advice.message}" for advice in self.verdict.advice]
        return parts + [f"warning: {warning.message}" for warning in self.warnings]


_fields = functools.cache(typing.get_type_hints)


def from_json(kind: Any, value: Any) -> Any:
    """`value` as an object of the type `kind`."""
    if value is None:
        return None
    if isinstance(kind, types.UnionType):
        return from_json(typing.get_args(kind)[0], value)
    if typing.get_origin(kind) is list:
        return [from_json(typing.get_args(kind)[0], item) for item in value]
    if isinstance(kind, type) and dataclasses.is_dataclass(kind):
        fields = _fields(kind)
        return kind(**{key: from_json(fields[key], value[key]) for key in fields if key in value})
    return value
