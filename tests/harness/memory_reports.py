"""Writes small memory reports by hand, with no code of the product's."""

import json
import sqlite3
import subprocess
import sys
from contextlib import closing

from harness import TOOLS

DRAM, L1 = 0, 1
L1_BASE, L1_END = 100_000, 1_499_136
EVERYWHERE = "{[0-0 - 7-7]}"

_TABLES = {
    "devices": "device_id num_x_compute_cores num_y_compute_cores worker_l1_size l1_num_banks"
    " l1_bank_size address_at_first_l1_cb_buffer",
    "operations": "operation_id name duration",
    "operation_arguments": "operation_id name value",
    "tensors": "tensor_id shape dtype layout memory_config device_id address buffer_type",
    "input_tensors": "operation_id input_index tensor_id",
    "output_tensors": "operation_id output_index tensor_id",
    "buffers": "operation_id device_id address max_size_per_bank buffer_type",
    "buffer_pages": "operation_id device_id address core_y core_x page_address page_size"
    " buffer_type",
    "captured_graph": "operation_id captured_graph",
    "stack_traces": "operation_id stack_trace",
    "errors": "operation_id operation_name error_type error_message",
    "operation_executions": "operation_id physical_device_id global_call_count",
    "local_tensor_comparison_records": "tensor_id golden_tensor_id matches desired_pcc actual_pcc",
    "report_metadata": "key value",
}


def big_report(folder, operations, live_buffers=200):
    """A synthetic model's report, for benchmarks."""
    sizes = ["--operations", str(operations), "--live-buffers", str(live_buffers)]
    subprocess.run([sys.executable, TOOLS / "make_big_report.py", folder, *sizes], check=True)
    return folder


def memory_config(memory="L1", layout="INTERLEAVED", shard_spec="std::nullopt"):
    return (
        f"MemoryConfig(memory_layout=TensorMemoryLayout::{layout},"
        f"buffer_type=BufferType::{memory},shard_spec={shard_spec})"
    )


def node(node_type, **params):
    return {"node_type": node_type, "params": params}


def allocate(address, size, device=0):
    place = {"address": address, "type": "L1", "device_id": device}
    return node("buffer_allocate", size=size * 64, max_size_per_bank=size, **place)


def free(address, size, device=0):
    return allocate(address, size, device) | {"node_type": "buffer_deallocate"}


def circular(size, cores=EVERYWHERE, chip=0, address=0, aliased=False):
    place = {"address": str(address), "core_range_set": cores, "device_id": chip}
    flag = str(int(aliased))
    return node("circular_buffer_allocate", size=str(size), globally_allocated=flag, **place)


def function(name, *inside, arguments=()):
    """The nodes of a function. Each of `inside` is a node or a list of them."""
    nodes = [each for item in inside for each in (item if isinstance(item, list) else [item])]
    start = node("function_start", name=name) | {"arguments": list(arguments)}
    return [start, *nodes, node("function_end", name=name)]


class Report:
    """Keeps track of the live buffers, and lists them after each operation."""

    def __init__(self, devices=(0,), rank=0):
        self.rows = {table: [] for table in _TABLES}
        self.rank, self.live = rank, {}
        for device in devices:
            self.add("devices", device, 8, 8, L1_END, 64, L1_END - L1_BASE, L1_BASE)

    def add(self, table, *row):
        self.rows[table].append(row)

    def tensor(self, id, address, size, memory=L1, config=None, device=0):
        config = config or memory_config(["DRAM", "L1"][memory])
        spec = ("Shape([32, 64])", "DataType.BFLOAT16", "Layout.TILE", config)
        self.add("tensors", id, *spec, device, address, memory)
        self.live[id] = (device, address, size, memory)
        return id

    def operation(self, name, inputs=(), outputs=(), graph=None, line=None, frees=(), error=None):
        id = len(self.rows["operations"]) + 1
        self.add("operations", id, name, 0.001)
        for table, tensors in (("input_tensors", inputs), ("output_tensors", outputs)):
            self.rows[table] += [(id, index, tensor) for index, tensor in enumerate(tensors)]
        for tensor in frees:
            del self.live[tensor]
        self.rows["buffers"] += [(id, *buffer) for buffer in self.live.values()]
        if isinstance(graph, list):
            graph = json.dumps([each | {"counter": index} for index, each in enumerate(graph)])
        if graph:
            self.add("captured_graph", id, graph)
        if line:
            self.add("stack_traces", id, f'  File "src/model.py", line {line}, in run\n    f()\n')
        if error:
            self.add("errors", id, name, "RuntimeError", error)
        return id

    def deallocate(self, tensor):
        return self.operation("ttnn.deallocate", [tensor], frees=[tensor])

    def save(self, folder):
        """Saving a second rank into the same folder adds to the first."""
        folder.mkdir(parents=True, exist_ok=True)
        with closing(sqlite3.connect(folder / "db.sqlite")) as db, db:
            for table, columns in _TABLES.items():
                names = [*columns.split(), "rank"]
                db.execute(f"CREATE TABLE IF NOT EXISTS {table} ({', '.join(names)})")
                insert = f"INSERT INTO {table} VALUES ({', '.join('?' * len(names))})"
                db.executemany(insert, [(*row, self.rank) for row in self.rows[table]])
        return folder / "db.sqlite"
