"""What programs import from `ttl` beside the language, and the names that are left out."""

import importlib

import pytest

import ttl
import ttnn
from harness.kernels import evaluate, tiles
from ttl import _unsupported, dtype_utils
from ttl.utils import block_allocation
from ttl_tools.errors import CallError, CompileError

pytestmark = pytest.mark.emulator_only


@pytest.mark.parametrize("name", _unsupported.ADVICE)
def test_a_name_that_is_left_out_is_refused(name):
    short = name.removeprefix("ttl.")
    assert not hasattr(ttl, short)
    for use in (name, f"from ttl import {short}", f"import {name}"):
        with pytest.raises(CallError, match=f"`{name}` is not supported; [a-z]"):
            exec(use, {"ttl": ttl})


def test_in_a_thread_it_is_refused_at_its_place(device):
    def external(block):
        return ttl.call_extern_func("header.h", "function", block)

    with pytest.raises(CompileError) as refusal:
        evaluate(device, [external], [tiles(1, 1)])
    for part in ("`ttl.call_extern_func` is not supported", '"header.h"', "ttnn.generic_op"):
        assert part in str(refusal.value)


@pytest.mark.parametrize(
    ("module", "name"),
    [
        ("ttl", "operation"),
        ("ttl_api", "compute"),
        ("pipe", "PipeNet"),
        ("operators", "copy"),
        ("ttl_math", "exp"),
        ("compiler_options", "CompilerOptions"),
        ("version", "__version__"),
    ],
)
def test_tt_langs_modules(module, name):
    imported = importlib.import_module(f"ttl.{module}")
    assert imported is getattr(ttl, module) and getattr(imported, name) is getattr(ttl, name)


def test_the_grid_stays_after_a_launch_and_newer_options_are_taken(device):
    options = "--ttl-specialize-cores --no-ttl-reuse-user-dfbs --ttl-pipe-batch-tiles 8"
    values = tiles(1, 1)
    assert (evaluate(device, [lambda a: -a], [values], options=options)[0] == -values).all()
    assert (ttl.grid_size(dims=2), ttl.grid_size(dims=1)) == ((1, 1), 1)


def test_data_types():
    assert dtype_utils.torch_dtype_to_ttnn_datatype("torch.int32") == ttnn.int32
    assert dtype_utils.tile_bytes_from_dtype(ttnn.bfloat8_b) == 1024 + 64
    with pytest.raises(ValueError, match=r"no data type for torch\.complex64"):
        dtype_utils.torch_dtype_to_ttnn_datatype("torch.complex64")


def test_dividing_work():
    more, fewer = [((0, 0), (0, 3)), ((1, 0), (1, 0))], [((1, 1), (1, 3)), ((2, 0), (2, 3))]
    assert block_allocation.split_work_to_nodes((3, 4), 29) == (12, more, fewer, 3, 2)
    ends = block_allocation.split_work_to_cores((3, 4), 29)[1:3]
    assert ends == (((0, 0), (1, 0)), ((1, 1), (2, 3)))
    assert block_allocation.get_number_of_nodes_from_ranges(fewer) == 7
    assert block_allocation.split_work_to_nodes((8,), 3) == (3, [((0,), (2,))], [], 1, 0)
    # 11 is above the rows of nodes. Beside it 20 tiles fit: 4 * (11 + 20) + 11 * 20 < 400.
    assert block_allocation.get_large_matmul_params(22, 40, 8, 8, 2) == (11, 20, 1, 5)
    assert block_allocation.get_large_matmul_params(512, 512, 8, 8, 2) == (0, 0, 0, 0)
