"""The stand-in `ttnn` against the real one, and against torch."""

import dataclasses
import inspect
import json
from pathlib import Path

import pytest

import ttnn
from harness import EXAMPLES
from harness.peers import python_path, torch_python
from harness.programs import mock_device, with_torch

PROGRAMS = Path(__file__).parent / "programs"
# Programs get these from functions, and never call them.
NOT_CONSTRUCTED = {"Device", "MeshDevice", "MeshToTensor", "TensorToMesh"}


def names_in(owner, prefix=""):
    fields = dataclasses.fields(owner) if dataclasses.is_dataclass(owner) else []
    for name in {*vars(owner), *(field.name for field in fields)}:
        is_operator = owner is ttnn.Tensor and callable(vars(owner).get(name)) and name[:2] == "__"
        if name[0] != "_" or name == "_ttnn" or (is_operator and name not in OURS_ALONE):
            yield prefix + name
            member = vars(owner).get(name)
            if inspect.ismodule(member) or inspect.isclass(member):
                yield from names_in(member, f"{prefix}{name}.")


# How a handle is freed, and how a name that is not there is explained.
OURS_ALONE = ("__del__", "__getattr__")


def fits(ours, real):
    """Whether every call that `ours` takes means the same to `real`."""
    (positional, keywords), (real_positional, real_keywords) = ours, real
    # Some of the real parameters have no name: `arg0`.
    same = [
        a == b or b.startswith("arg") for a, b in zip(positional, real_positional, strict=False)
    ]
    in_order = len(positional) <= len(real_positional) and all(same)
    return in_order and set(keywords) <= {*real_positional, *real_keywords}


def test_each_name_and_signature_is_in_the_real_ttnn(workspace):
    names = sorted(names_in(ttnn))
    workspace.write("names.json", json.dumps(names))
    describe = PROGRAMS / "describe_ttnn.py"
    workspace.ttlc(describe, "--", "names.json", "ours.json")
    real_ttnn = {"PYTHONPATH": python_path("ttnn-0.69.0")}
    workspace.run(torch_python(), describe, "names.json", "real.json", env=real_ttnn)
    ours, real = (
        json.loads((workspace.folder / f).read_text()) for f in ("ours.json", "real.json")
    )

    assert len(names) > 400
    assert not [name for name in names if name not in real], set(names) - set(real)
    different = {
        name: (mine, real[name])
        for name, mine in ours.items()
        if name not in NOT_CONSTRUCTED and "__" not in name and mine not in (None, real[name])
        if not isinstance(mine, list) or not any(fits(mine[0], each) for each in real[name] or [])
    }
    assert not different, "\n".join(map(str, different.items()))


def test_torch_tensors_cross_unchanged(workspace):
    program = workspace.write(
        "program.py",
        """
        import torch, ttnn

        device = ttnn.open_device(device_id=0)
        values = (torch.rand(3, 50, 70) * 200).permute(2, 0, 1)[::2]
        for sent, back in [
            *((kept, kept) for kept in (torch.bfloat16, torch.float32, torch.int32, torch.uint8)),
            (torch.float16, torch.float32), (torch.int64, torch.uint32), (torch.bool, torch.uint8),
        ]:
            tensor = ttnn.from_torch(values.to(sent), layout=ttnn.TILE_LAYOUT, device=device)
            result = ttnn.to_torch(tensor)
            assert result.dtype == back and torch.equal(result.double(), values.to(sent).double())
        rounded = ttnn.from_torch(values.requires_grad_(), ttnn.bfloat16, device=device)
        assert torch.equal(rounded.to_torch(), values.bfloat16())
        print(ttnn.from_torch(torch.tensor(2.5)).to_torch(), ttnn.zeros([0, 3]).to_torch().shape)
        """,
    )
    assert with_torch(workspace, program).stdout == "tensor(2.5000) torch.Size([0, 3])\n"


def test_images_against_torch(workspace):
    with_torch(workspace, PROGRAMS / "images.py")


def test_tensor_files_pass_between_the_two(workspace, shared_data):
    program = workspace.write(
        "program.py",
        """
        import sys, torch, ttnn

        values = torch.arange(2 * 40 * 33.0).reshape(2, 40, 33) % 100
        for layout, names in [
            (ttnn.TILE_LAYOUT, "bfloat16 bfloat8_b float32 uint16"),
            (ttnn.ROW_MAJOR_LAYOUT, "bfloat16 int32 uint8"),
        ]:
            for name in names.split():
                file, dtype = f"{name}-{layout.name}.tensorbin", getattr(ttnn, name)
                if "load" in sys.argv:
                    loaded = ttnn.load_tensor(file)
                    assert (loaded.dtype, loaded.layout) == (dtype, layout)
                    assert torch.equal(ttnn.to_torch(loaded).float(), values), file
                    del loaded
                ttnn.dump_tensor(file, ttnn.from_torch(values, dtype, layout=layout))
        """,
    )
    real_ttnn = {"PYTHONPATH": python_path("ttnn-0.69.0")} | mock_device(shared_data)
    with_torch(workspace, program)
    workspace.run(torch_python(), program, "load", env=real_ttnn)
    with_torch(workspace, program, "--", "load")


@pytest.mark.parametrize("release", ["0.69.0", "0.81.1"])
def test_tt_metals_own_tracy_marks_regions_on_the_emulator(workspace, release):
    installed = [f"ttnn-{release}"]
    found = with_torch(workspace, "-c", "import tracy; print(tracy.__file__)", installed=installed)
    assert found.stdout.startswith(python_path(*installed))
    with_torch(workspace, "--report", EXAMPLES / "slow_model.py", installed=installed)
    regions = workspace.trace_json("ops", "--pass", "all")["regions"]
    assert {it["name"]: it["count"] for it in regions} == {"layer": 12, "head": 3}
