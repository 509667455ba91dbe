"""A `ttnn` with a device profiler, which computes nothing. No build on PyPI has the profiler.

It keeps tt-metal's rules for its lists of zones, its files, printing and traces, and throws where
tt-metal does.
"""

import enum
import itertools
import json
import os
import re
import shutil
import tempfile
from pathlib import Path
from types import SimpleNamespace as Record

_ENV = dict(os.environ)
_PROFILES = _ENV.get("TT_METAL_DEVICE_PROFILER") == "1"
LOGS = Path(_ENV.get("TT_METAL_PROFILER_DIR", "generated/profiler"), ".logs")
_OLD, _NEW = LOGS / "zone_src_locations.log", LOGS / "new_zone_src_locations.log"
_FIRMWARE = Path(_ENV.get("FAKE_FIRMWARE", "/firmware"))
_COUNTERS_MAGIC = 0x7474_6C01

Arch = enum.Enum("Arch", "WORMHOLE_B0 BLACKHOLE")
BufferType = enum.Enum("BufferType", "DRAM L1")
DataType = enum.Enum("DataType", "BFLOAT16 UINT32")
bfloat16, uint32 = DataType
TILE_LAYOUT, ROW_MAJOR_LAYOUT = "tile", "row major"
ShardOrientation, TensorMemoryLayout = Record(ROW_MAJOR=0), Record(HEIGHT_SHARDED=0)
UnpackToDestMode, MathFidelity = Record(), Record(LoFi=0, HiFi2=2, HiFi3=3, HiFi4=4)
Shape = list
KernelDescriptor = ProgramDescriptor = CBDescriptor = CBFormatDescriptor = Record
ReaderConfigDescriptor = WriterConfigDescriptor = ComputeConfigDescriptor = Record
CoreRange = CoreRangeSet = ShardSpec = MemoryConfig = lambda *arguments: arguments

state = Record(capture=None, traces={}, built=set(), unread=[], l1={}, launches=0)


def CoreCoord(x, y):
    return Record(x=x, y=y)


class Device:
    def __init__(self):
        self._is_blackhole = "blackhole" in _ENV.get("FAKE_CLUSTER", "")

    def id(self):
        return 1

    def arch(self):
        return Arch.BLACKHOLE if self._is_blackhole else Arch.WORMHOLE_B0

    def get_device_ids(self):
        return json.loads(_ENV.get("FAKE_CHIPS", "[0]"))

    def compute_with_storage_grid_size(self):
        return CoreCoord(11, 10) if self._is_blackhole else CoreCoord(8, 7)

    def dram_grid_size(self):
        return CoreCoord(7 if self._is_blackhole else 12, 1)

    def worker_core_from_logical_core(self, node):
        return CoreCoord(18 + node.x, 18 + node.y)


class Tensor:
    _addresses = itertools.count(0x10000, 0x10000)

    def __init__(self, shape, device, dtype=bfloat16, in_l1=False):
        self.shape, self.dtype, self.layout, self._device = shape, dtype, TILE_LAYOUT, device
        self.tile = Record(tile_shape=[32, 32])
        self._address = next(self._addresses)
        state.l1.update({self._address: 4 * shape[1]} if in_l1 else {})

    def device(self):
        return self._device

    def buffer_address(self):
        return self._address

    def memory_config(self):
        return Record(buffer_type=BufferType.DRAM, is_sharded=lambda: False)

    def to_list(self):
        """As counters, each row says that a node's writer ran for 1,000 cycles and its number."""
        _read()
        rest = [0] * (self.shape[1] - 4)
        return [[_COUNTERS_MAGIC, 0, 0, 1000 + row, *rest] for row in range(self.shape[0])]


def TensorAccessorArgs(tensor):
    return Record(get_compile_time_args=lambda: [2, 2048])


def allocate_tensor_on_device(shape, dtype, layout, device, memory):
    return Tensor(shape, device, dtype, in_l1=True)


def deallocate(tensor):
    del state.l1[tensor.buffer_address()]


def get_device_tensors(tensor):
    return [tensor for _ in tensor.device().get_device_ids()]


def get_memory_view(device, kind):
    return Record(largest_contiguous_bytes_free_per_bank=1_300_000 - sum(state.l1.values()))


def _serialize_cluster_descriptor():
    return shutil.copy(_ENV.get("FAKE_CLUSTER", ""), tempfile.mkdtemp(prefix="umd_", dir="."))


cluster = Record(serialize_cluster_descriptor=_serialize_cluster_descriptor)


def open_device(device_id):
    if _PROFILES and "TT_METAL_DPRINT_CORES" in _ENV:
        raise RuntimeError("Cannot enable both debug printing and profiling")
    if _PROFILES:
        LOGS.mkdir(parents=True, exist_ok=True)
        _NEW.write_text("")
        (LOGS / "profile_log_device.csv").unlink(missing_ok=True)
        build([f"TRISC-FW,{_FIRMWARE}/trisc.cc,150"])
    return Device()


def close_device(device):
    ReadDeviceProfiler(device)


def zone_id(zone):
    value = 2166136261
    for byte in f"{zone},KERNEL_PROFILER".encode():
        value = (value ^ byte) * 16777619 % 2**32
    return (value ^ value >> 16) & 0xFFFF


def note(zone):
    return f"k.o.log:k.cpp:1:5: note: '#pragma message: {zone},KERNEL_PROFILER'\n"


def zones_in(name, text):
    found = (re.search(r'DeviceZoneScoped\w+\("(.*?)"', line) for line in text.splitlines())
    return [f"{match[1]},{name},{line}" for line, match in enumerate(found, 1) if match]


def build(zones):
    with open(_NEW, "a") as file:
        file.writelines(map(note, zones))


def generic_op(tensors, program):
    zones = []
    for kernel in program.kernels:
        path = Path(kernel.kernel_source)
        own = zones_in(path.name, path.read_text())
        zones += own
        if path in state.built:
            continue
        if state.capture is not None:
            raise RuntimeError("Cannot load new binaries during trace capture")
        state.built.add(path)
        around = _FIRMWARE / "trisck.cc"
        if _PROFILES:
            build(own + (zones_in(around, around.read_text()) if around.exists() else []))
    if state.capture is not None:
        in_l1 = [tensor.buffer_address() for tensor in tensors if tensor.dtype == uint32]
        state.capture.append((zones, in_l1))
    else:
        state.unread.append(zones)
    return tensors[-1]


def _read():
    if state.capture is not None:
        raise RuntimeError("Reads are not supported during trace capture")


def _listed_zones():
    known = {}
    for file in (_OLD, _NEW):
        for line in file.read_text().splitlines() if file.exists() else []:
            zone = line.split("'#pragma message: ")[1].removesuffix(",KERNEL_PROFILER'")
            if zone_id(zone) not in known and file == _NEW:
                with open(_OLD, "a") as old:
                    old.write(line + "\n")
            if known.setdefault(zone_id(zone), zone) != zone:
                raise RuntimeError("Source location hashes are colliding")
    return known


def ReadDeviceProfiler(device):
    _read()
    known = _listed_zones() if _PROFILES else {}
    while _PROFILES and state.unread:
        zones = state.unread.pop(0)
        assert all(known.get(zone_id(zone)) == zone for zone in zones), "a zone has lost its name"
        state.launches += 1
        _write_launch(state.launches << 10)


def _write_launch(launch):
    """One reader, whose reads come every 100 cycles for as long as the buffer has room."""
    reads = int(_ENV.get("FAKE_READS", 10))
    room = int(_ENV.get("TT_METAL_PROFILER_PROGRAM_SUPPORT_COUNT", 1000)) * 2904 // 1000
    phases = {"ZONE_START": 0, "ZONE_END": 100 * reads}
    with open(LOGS / "profile_log_device.csv", "a") as log:
        if log.tell() == 0:
            log.write(
                "ARCH: wormhole_b0, CHIP_FREQ[MHz]: 1000, Max Compute Cores: 64\nPCIe slot, "
                "core_x, core_y, RISC processor type, timer_id, time[cycles since reset], data, "
                "run host ID, zone name, type, source line, source file, meta data\n"
            )
        for phase, time in phases.items():
            log.write(f"0,1,1,NCRISC,7,{time},0,{launch},NCRISC-KERNEL,{phase},1,k.cc,\n")
    if _ENV.get("TT_METAL_DEVICE_PROFILER_NOC_EVENTS") == "1":
        start, end = (
            {"zone": "NCRISC-KERNEL", "zone_phase": phase, "timestamp": time}
            for phase, time in phases.items()
        )
        read = {"type": "READ", "noc": "NOC_0", "num_bytes": 2048, "dx": 0, "dy": 11}
        events = [read | {"timestamp": 100 * n} for n in range(min(reads, room))]
        common = {"proc": "NCRISC", "sx": 1, "sy": 1, "run_host_id": launch, "src_device_id": 0}
        folder = Path(_ENV.get("TT_METAL_DEVICE_PROFILER_NOC_EVENTS_RPT_PATH", LOGS))
        folder.mkdir(parents=True, exist_ok=True)
        trace = json.dumps([common | record for record in (start, *events, end)])
        (folder / f"noc_trace_dev0_ID{launch}.json").write_text(trace)


def begin_trace_capture(mesh_device, *, cq_id=None):
    trace_id = max(state.traces, default=0) + 1
    state.capture = state.traces[trace_id] = []
    return trace_id


def end_trace_capture(mesh_device, trace_id, *, cq_id=None):
    state.capture = None


def execute_trace(mesh_device, trace_id):
    for zones, in_l1 in state.traces[trace_id]:
        assert set(in_l1) <= state.l1.keys(), "the trace writes to freed memory"
        state.unread.append(zones)


def release_trace(mesh_device, trace_id):
    del state.traces[trace_id]
