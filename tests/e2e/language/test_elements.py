"""Single elements of a block: `raw_element_read`, `raw_element_write` and `read_index`."""

import numpy as np
import pytest

import ttl
import ttnn
from harness.kernels import download, idle, in_rows, rounded, upload
from ttl_tools.errors import CompileError, KernelError


def editing(edit, shape, out_shape=None):
    """Runs `edit(a, b)` in the reader, on blocks that hold the whole of both tensors."""

    @ttl.operation(grid=(1, 1))
    def apply(x, y):
        x_dfb = ttl.make_dataflow_buffer_like(x, shape, 1)
        y_dfb = ttl.make_dataflow_buffer_like(y, out_shape or shape, 1)
        ttl.compute(idle)

        @ttl.datamovement()
        def read():
            # The compiler adds the waits.
            with x_dfb.reserve() as a, y_dfb.reserve() as b:
                ttl.copy(x, a)
                ttl.copy(y, b)
                edit(a, b)

        @ttl.datamovement()
        def write():
            with y_dfb.wait() as b:
                ttl.copy(b, y)

    return apply


@pytest.mark.parametrize("dtype", ["bfloat16", "float32"])
def test_coordinates_count_elements_across_tiles(device, dtype):
    def edit(a, b):
        for step in range(64):
            row, column = step * 5 % 64, step * 7 % 96
            element = ttl.raw_element_read(a, step % 2, row, column)
            ttl.raw_element_write(b, 1 - step % 2, step, 95 - step, element)
        ttl.raw_element_write(b, 1, 17, 33, value=-2.5)

    x = rounded(np.random.default_rng(0).normal(size=(2, 64, 96)))
    y = np.zeros_like(x)
    result = upload(device, y, getattr(ttnn, dtype))
    editing(edit, (2, 2, 3))(upload(device, x, getattr(ttnn, dtype)), result)
    step = np.arange(64)
    y[1 - step % 2, step, 95 - step] = x[step % 2, step * 5 % 64, step * 7 % 96]
    y[1, 17, 33] = -2.5
    np.testing.assert_array_equal(download(result), y)


def test_comparisons_are_those_of_floats(device):
    x = np.float32([-np.inf, -3, -1.5, -0.0, 0, 1e-30, 2, np.inf, np.nan])

    def edit(a, b):
        for i in range(9):
            for j in range(9):
                p, q = ttl.raw_element_read(a, i), ttl.raw_element_read(a, j)
                truths = p < q, p <= q, p == q, p != q, p >= q, p > q, p > -1.5, j <= q, not p
                for index, truth in enumerate(truths):
                    ttl.raw_element_write(b, index, i, j, truth)

    y = in_rows(device, np.zeros((9, 9, 9)), ttnn.int32)
    editing(edit, (9,), (9, 9, 9))(in_rows(device, x, ttnn.float32), y)
    p, q = np.meshgrid(x, x, indexing="ij")
    truths = p < q, p <= q, p == q, p != q, p >= q, p > q, p > -1.5, np.arange(9) <= q, p == 0
    np.testing.assert_array_equal(y.cpu().to_list(), truths)


def test_a_float_is_carried_through_loops_and_branches(device):
    def edit(a, b):
        for row in range(4):
            best, where = float("-inf"), -1
            for column in range(2000):
                if ttl.raw_element_read(a, row, column % 50) > best:
                    best, where = ttl.raw_element_read(a, row, column), column
                if column == 49:
                    break
            ttl.raw_element_write(b, row, 0, best)
            ttl.raw_element_write(b, row, 1, where)
        # Constants still fold, in the loop that they unroll.
        half = 0.5
        for row in range(4):
            half /= 2
            ttl.raw_element_write(b, row, 2, half)

    x = rounded(np.random.default_rng(1).normal(size=(4, 50)) - [[0], [9], [0], [-9]])
    y = in_rows(device, np.zeros((4, 3)), ttnn.float32)
    editing(edit, (4, 50), (4, 3))(in_rows(device, x), y)
    expected = [x.max(axis=1), x.argmax(axis=1), [1 / 4, 1 / 8, 1 / 16, 1 / 32]]
    np.testing.assert_array_equal(download(y).T, expected)


@pytest.mark.parametrize(
    ("dtype", "values"),
    [
        ("float32", [0, 0.9999, -0.5, 2.75, 8388610, 2**31 - 128]),
        ("bfloat16", [0.5, 1, 2.75, 130, 65536, 2**30]),
        ("uint32", [0, 1, 2, 70000, 2**24 + 1, 2**31 - 1]),
        ("uint16", [0, 1, 2, 255, 32768, 65535]),
        ("uint8", [0, 1, 2, 127, 128, 255]),
    ],
)
def test_an_index_is_rounded_towards_zero(device, dtype, values):
    def edit(a, b):
        for index in range(6):
            ttl.raw_element_write(b, index, ttl.read_index(a, index))

    y = in_rows(device, np.zeros(6), ttnn.int32)
    editing(edit, (6,))(in_rows(device, values, getattr(ttnn, dtype)), y)
    assert y.cpu().to_list() == [int(value) for value in values]


@ttl.operation(grid=(2, 1))
def gather(indices, table, y):
    index_dfb = ttl.make_dataflow_buffer_like(indices, (1, 1))
    row_dfb = ttl.make_dataflow_buffer_like(table, (table.shape[1],))
    ttl.compute(idle)

    @ttl.datamovement()
    def look_up():
        with index_dfb.reserve() as block:
            ttl.copy(indices[0, 0], block).wait()
        with index_dfb.wait() as block:
            for step in range(4):
                row = ttl.read_index(block, ttl.node(dims=1), step)
                with row_dfb.reserve() as landed:
                    ttl.copy(table[row, :], landed).wait()

    @ttl.datamovement()
    def write():
        for step in range(4):
            with row_dfb.wait() as block:
                ttl.copy(block, y[ttl.node(dims=1), step, :]).wait()


def gathered(device, indices):
    table = np.arange(10 * 24).reshape(10, 24)
    y = in_rows(device, np.zeros((2, 4, 24)))
    gather(upload(device, np.pad(indices, [(0, 30), (0, 28)])), in_rows(device, table), y)
    return download(y), table


def test_indices_choose_the_rows_to_copy(device):
    indices = [[3, 9, 0, 3], [7, 1, 1, 8]]
    result, table = gathered(device, indices)
    np.testing.assert_array_equal(result, table[indices])


@pytest.mark.parametrize(
    ("index", "cause", "line"),
    [
        (10, r"the slice lies outside the tensor, which has \(10, 24\) elements", "ttl.copy"),
        (-1, "the index is not a number from 0", "row = ttl.read_index"),
    ],
)
def test_a_bad_index_is_an_error_and_hangs_nothing(device, record_property, index, cause, line):
    record_property("fails_a_late_check", True)
    message = rf"(?s)`look_up` .*on node \(1, 0\) fails a check: {cause}.*: {line}"
    with pytest.raises(KernelError, match=message):
        gathered(device, [[3, 9, 0, 3], [7, index, 1, 8]])
    test_indices_choose_the_rows_to_copy(device)


@pytest.mark.emulator_only
@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda a, b: ttl.raw_element_read(a, 0), "has 2 dimensions, and this gives 1"),
        (lambda a, b: ttl.raw_element_read(a, 0, 32), r"outside .* \(32, 32\) elements"),
        (lambda a, b: ttl.raw_element_read(3, 0, 0), "needs a block, and got an integer"),
        (lambda a, b: ttl.raw_element_read(a, 0, 0) + 1, "a run-time float can only be compared"),
        (lambda a, b: ttl.raw_element_write(a, 0, 0, "1"), "needs a number, not a string"),
        (lambda a, b: ttl.raw_element_write(b, 0, 0, 1.0), "is not supported on bfloat8_b"),
    ],
)
def test_mistakes(device, edit, message):
    x = np.zeros((32, 32))
    with pytest.raises(CompileError, match=message):
        editing(edit, (1, 1))(upload(device, x), upload(device, x, ttnn.bfloat8_b))


def test_an_operation_without_threads(device):
    @ttl.operation(grid=(1, 1))
    def scatter(indices, x, y):
        index_dfb = ttl.make_dfb("bf16", (1, 1))
        x_dfb = ttl.make_dataflow_buffer_like(x, (20,))
        y_dfb = ttl.make_dataflow_buffer_like(y, (20,))
        ttl.copy(indices, index_dfb.reserve())
        index = index_dfb.wait()
        scale = 1.0
        for step in range(3):
            with x_dfb.reserve() as block:
                ttl.copy(x[step, 1:], block).wait()
                ttl.raw_element_write(block, 0, ttl.raw_element_read(index, 0, step))
            scale *= 2
            y_dfb.reserve().store(x_dfb.wait() * scale)
            ttl.copy(y_dfb.wait(), y[ttl.read_index(index, 0, step), :])

    x, y = np.arange(63.0).reshape(3, 21), in_rows(device, np.zeros((5, 20)))
    scatter(upload(device, np.pad([[4, 0, 2]], [(0, 31), (0, 29)])), in_rows(device, x), y)
    x[:, 1], expected = [4, 0, 2], np.zeros((5, 20))
    expected[[4, 0, 2]] = x[:, 1:] * [[2], [4], [8]]
    np.testing.assert_array_equal(download(y), expected)
