"""Tensors in files. `tests/peers/test_stand_in.py` swaps such files with the real `ttnn`."""

import numpy as np
import pytest

import ttnn

VALUES = np.arange(2 * 36 * 33, dtype="float32").reshape(2, 36, 33) % 100
TILE, ROW_MAJOR = ttnn.TILE_LAYOUT, ttnn.ROW_MAJOR_LAYOUT


@pytest.mark.parametrize(
    ("dtype", "layout"), [(ttnn.bfloat8_b, TILE), (ttnn.bfloat16, ROW_MAJOR), (ttnn.int32, TILE)]
)
def test_a_tensor_comes_back_as_it_was(device, tmp_path, dtype, layout):
    tensor = ttnn.Tensor(VALUES, dtype, device, layout, ttnn.L1_MEMORY_CONFIG)
    ttnn.dump_tensor(tmp_path / "a.tensorbin", tensor)
    loaded = ttnn.load_tensor(tmp_path / "a.tensorbin", device=device)
    assert (loaded.dtype, loaded.layout) == (dtype, layout)
    assert loaded.memory_config() == ttnn.L1_MEMORY_CONFIG and loaded.to_list() == VALUES.tolist()
    assert [file.name for file in tmp_path.iterdir()] == ["a.tensorbin"]


def test_shards_stay(device, tmp_path):
    grid = ttnn.CoreGrid(x=2, y=1)
    config = ttnn.create_sharded_memory_config([64, 32], grid, ttnn.ShardStrategy.HEIGHT)
    ttnn.dump_tensor(tmp_path / "a.tensorbin", ttnn.ones([64, 32], None, TILE, device, config))
    assert ttnn.load_tensor(tmp_path / "a.tensorbin", device=device).memory_config() == config


def test_a_cached_file_wins_and_keeps_each_chips_part(mesh, tmp_path):
    options = {"device": mesh, "cache_file_name": tmp_path / "new" / "w"}
    options["mesh_mapper"] = ttnn.ShardTensorToMesh(mesh, 1)
    ttnn.as_tensor(VALUES, ttnn.float32, preprocess=np.negative, **options)
    again = ttnn.as_tensor(None, ttnn.float32, **options)
    assert (again.to_numpy(ttnn.ConcatMeshToTensor(mesh, 1)) == -VALUES).all()
    assert (tmp_path / "new" / "w_dtype_FLOAT32_layout_ROW_MAJOR.tensorbin").exists()


def test_a_bad_file_is_named(device, tmp_path):
    path = tmp_path / "a.tensorbin"
    with pytest.raises(RuntimeError, match=r"cannot read .*a\.tensorbin: No such file"):
        ttnn.load_tensor(path)
    with pytest.raises(RuntimeError, match=r"a\.bin must end in \.tensorbin"):
        ttnn.dump_tensor(tmp_path / "a.bin", ttnn.ones([2]))
    ttnn.dump_tensor(path, ttnn.ones([2, 3], layout=TILE))
    whole = path.read_bytes()
    for damaged in (b"", whole[:-1], b"version https://git-lfs", whole[:8] + b"\xff" * 4000):
        path.write_bytes(damaged)
        with pytest.raises(RuntimeError, match=r"a\.tensorbin is damaged, or is no tensor's"):
            ttnn.load_tensor(path)
