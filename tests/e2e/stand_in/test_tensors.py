"""Tensors: their data types, layouts, memory and lifetimes."""

import numpy as np
import pytest

import ttnn

TILE, ROW_MAJOR = ttnn.TILE_LAYOUT, ttnn.ROW_MAJOR_LAYOUT


def counting(shape, modulus=251):
    return (np.arange(np.prod(shape, dtype=int)) % modulus).astype("float32").reshape(shape)


def in_l1(device, tiles_a_bank):
    shape = [32 * device.core_grid.num_cores, 32 * tiles_a_bank]
    return ttnn.empty(shape, ttnn.bfloat16, TILE, device, ttnn.L1_MEMORY_CONFIG)


def l1_in_use(device):
    return ttnn.get_memory_view(device, ttnn.BufferType.L1).total_bytes_allocated_per_bank


@pytest.mark.parametrize("dtype", "bfloat16 float32 int32 uint32 uint16 uint8".split())
@pytest.mark.parametrize("layout", [TILE, ROW_MAJOR])
def test_values_survive_in_every_memory_and_rank(device, dtype, layout):
    for shape in [(), (5,), (33, 70), (2, 3, 40, 31)]:
        for memory in (ttnn.DRAM_MEMORY_CONFIG, ttnn.L1_MEMORY_CONFIG):
            tensor = ttnn.Tensor(counting(shape), getattr(ttnn, dtype), device, layout, memory)
            assert tensor.to_list() == counting(shape).tolist()


@pytest.mark.parametrize("strategy", ttnn.ShardStrategy)
@pytest.mark.parametrize("orientation", ttnn.ShardOrientation)
@pytest.mark.parametrize("layout", [TILE, ROW_MAJOR])
def test_values_survive_sharding(device, strategy, orientation, layout):
    values, grid = counting((2, 96, 192)), ttnn.CoreGrid(x=3, y=2)
    memory = ttnn.create_sharded_memory_config(values.shape, grid, strategy, orientation)
    tensor = ttnn.to_memory_config(ttnn.Tensor(values, ttnn.bfloat16, device, layout), memory)
    assert l1_in_use(device) == values.size * 2 // 6
    assert (tensor + 1).memory_config() == memory
    assert (tensor.to_numpy() == values).all()


@pytest.mark.parametrize("on_device", [True, False])
@pytest.mark.parametrize(
    ("dtype", "step"), [(ttnn.bfloat16, None), (ttnn.bfloat8_b, 1 / 16), (ttnn.bfloat4_b, 1)]
)
def test_narrow_types_round(device, on_device, dtype, step):
    # The largest is 4, so a block's 7 or 3 bits of magnitude count in 16ths or in ones.
    values = np.array([[4, 1 + 3 / 256, -2.3, 0.01]], "float32")
    expected = np.round(values / step) * step if step else [[4, 1 + 1 / 64, -2.296875, 41 / 4096]]
    stored = ttnn.Tensor(values, dtype, device if on_device else None)
    assert stored.to_list() == np.array(expected).tolist()


def test_tensors_without_numpy(device):
    assert ttnn.from_buffer([1, 2, 3, 4], [2, 2], ttnn.int32, device).to_list() == [[1, 2], [3, 4]]
    assert ttnn.Tensor([0.5, 2], [2], ttnn.bfloat16, TILE).to(device).to_list() == [0.5, 2]
    assert ttnn.arange(7, 0, -3).to_list() == [7, 4, 1]
    assert ttnn.full_like(ttnn.ones([1, 1], device=device), -2.5).item() == -2.5
    assert ttnn.zeros([3, 33], layout=TILE).padded_shape == [32, 64]


def test_random_tensors_follow_their_seeds_and_distributions(device):
    def draw(function, **options):
        return function([256, 256], device, dtype=ttnn.float32, **options).to_numpy()

    uniform, normal = draw(ttnn.rand, low=2, high=4, seed=5), draw(ttnn.randn)
    assert (uniform == draw(ttnn.rand, low=2, high=4, seed=5)).all()
    assert (normal != draw(ttnn.randn)).any()
    assert [uniform.min(), uniform.mean(), uniform.max()] == pytest.approx([2, 3, 4], abs=0.02)
    assert [normal.mean(), normal.std()] == pytest.approx([0, 1], abs=0.02)


def test_memory_is_freed_with_the_last_reference(device):
    tensor = in_l1(device, 2)
    view = ttnn.unsqueeze(tensor, 0)
    assert view.buffer_address() == tensor.buffer_address()
    del tensor
    assert l1_in_use(device) == 4096
    del view
    assert l1_in_use(device) == 0


def test_a_deallocated_tensor_is_refused(device):
    tensor = in_l1(device, 1)
    view = ttnn.unsqueeze(tensor, 0)
    ttnn.deallocate(tensor)
    assert (l1_in_use(device), view.is_allocated()) == (0, False)
    with pytest.raises(RuntimeError, match=r"^ttnn\.exp: the tensor has been deallocated$"):
        ttnn.exp(view)


def test_running_out_of_l1_is_worded_as_in_tt_metal(device):
    first, second = in_l1(device, 300), in_l1(device, 300)
    first.deallocate()
    with pytest.raises(RuntimeError) as error:
        in_l1(device, 310)
    assert str(error.value) == (
        "ttnn.empty: Out of Memory: Not enough space to allocate 40632320 B L1 buffer across 64 "
        "banks, where each bank needs to store 634880 B, but bank size is 1395424 B "
        "(allocated: 614400 B, free: 781024 B, largest free block: 614400 B)"
    )
    assert second.is_allocated()


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda t: ttnn.conv1d, "ttnn.conv1d is not in the emulator's stand-in for ttnn; do this"),
        (lambda t: ttnn.create_global_semaphore, "leave the call out here"),
        (lambda t: t.device().create_submesh, "leave the call out here"),
        (lambda t: ttnn.Conv3dConfig, "it tunes a card's work, so leave that argument out"),
        (lambda t: ttnn.TensorSpec, "leave out the argument that needs this class"),
        (lambda t: ttnn.multipy, "The nearest name is ttnn.multiply"),
        (lambda t: ttnn.experimental.gelu_bw, "ttnn.experimental.gelu_bw is not in"),
        (lambda t: t.unpad, "Tensor.unpad is not in the emulator's stand-in for ttnn; use a"),
        (lambda t: ttnn.add(t, t, alpha=2), "ttnn.add: got an unexpected keyword argument"),
        (lambda t: ttnn.add(t, t, activations=[ttnn.UnaryOpType.I0]), "cannot fuse UnaryOpType.I0"),
        (lambda t: ttnn.gather(t, 1, t * 4), "ttnn.gather: index 4 is not below 4"),
        (lambda t: ttnn.gather(t, 1, t[0]), "an index of the shape [4] does not fit a tensor of"),
        (lambda t: ttnn.scatter(t, 0, t, t[:1]), "an index of the shape [2, 4] does not fit"),
        (lambda t: ttnn.topk(t, 5), "ttnn.topk: k is 5, and there are 4 values"),
        (lambda t: ttnn.update_cache(t, t, 0), "does not fit a cache of Shape([2, 4])"),
        (lambda t: ttnn.exp(np.zeros(3)), "ttnn.exp: expected a ttnn.Tensor, not numpy.ndarray"),
        (lambda t: t + ttnn.ones([3]), "ttnn.add: the shapes [[2, 4], [3]] do not broadcast"),
        (lambda t: t @ t, "the height of the second: [2, 4] and [2, 4]"),
        (lambda t: ttnn.sum(t, 2), "ttnn.sum: there is no dimension 2 in a tensor of rank 2"),
        (lambda t: ttnn.reshape(t, [3, -1]), "cannot take the shape [3, -1]"),
        (lambda t: ttnn.concat([t, t[0]]), "cannot join the shapes [[2, 4], [4]] in dimension 0"),
        (lambda t: ttnn.embedding(t * 9, t), "ttnn.embedding: index 9 is not below 2"),
        (lambda t: ttnn.zeros([2**31] * 3), "does not fit in the host's memory"),
        (lambda t: ttnn.zeros([2], ttnn.bfloat8_b, ROW_MAJOR), "exists only in TILE_LAYOUT"),
        (lambda t: ttnn.zeros([2], "float32"), "'float32' is not a ttnn.DataType"),
        (lambda t: ttnn.from_buffer([1], [2], ttnn.int32, None), "1 values do not make the shape"),
        (lambda t: ttnn.open_mesh_device(ttnn.MeshShape(1, 2)), "chip 0 belongs to a device that"),
    ],
)
def test_a_mistake_is_named_and_the_device_goes_on(device, mistake, message):
    tensor = ttnn.ones([2, 4], device=device)
    with pytest.raises(RuntimeError) as error:
        mistake(tensor)
    assert message in str(error.value)
    assert ttnn.sum(tensor).item() == 8


def test_sets_of_nodes():
    def square(first, last):
        return ttnn.CoreRangeSet([ttnn.CoreRange(*(ttnn.CoreCoord(n, n) for n in (first, last)))])

    def listed(nodes):
        return sorted((node.x, node.y) for node in ttnn.corerange_to_cores(nodes))

    whole = listed(square(0, 3))
    for other in (square(1, 2), square(2, 5), square(5, 6)):
        assert listed(square(0, 3).subtract(other)) == sorted(set(whole) - set(listed(other)))
        assert listed(square(0, 3).merge(other)) == sorted({*whole, *listed(other)})
