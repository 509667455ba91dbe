"""The programs that the checks against Tenstorrent's own software run, and how they run them."""

import json

from harness import EXAMPLES
from harness.peers import peer, python_path, torch_python

# The tutorials of tt-lang 1.1.1 and tt-lang-sim 1.1.6, as patterns for their files.
ON_HOST = ["elementwise/step_0", "matmul/step_0"]
ON_ONE_CHIP = [
    *(f"{folder}/step_{step}" for folder in ("elementwise", "matmul") for step in (1, 2, 3, 4)),
    "broadcast/single_node_broadcast_single",
    "broadcast/single_node_broadcast_multi",
]
ON_A_MESH = [f"matmul/step_{step}" for step in (5, 6, 7)]
MATMUL_SIZE = 1024

# The examples that are TT-Lang programs, not modules that those import.
TT_LANG_EXAMPLES = [
    path for path in sorted(EXAMPLES.rglob("*.py")) if "@ttl.operation" in path.read_text()
]


def example_name(path):
    return str(path.relative_to(EXAMPLES))


def tutorial(workspace, package, pattern):
    """Copies a tutorial into the workspace, changed in nothing but the size of a matmul."""
    [original] = (peer(package) / "ttl" / "tutorials").glob(f"{pattern}*.py")
    sizes = "M, K, N = {0}, {0}, {0}"
    copy = workspace.folder / original.name
    copy.write_text(original.read_text().replace(sizes.format(8192), sizes.format(MATMUL_SIZE)))
    return copy


def with_torch(workspace, *arguments, installed=(), env=None, **options):
    """Runs `ttlc` on a Python that has torch, and the peers named in `installed`."""
    # torch's threads only get in the way of tests that run side by side.
    env = {"PYTHONPATH": python_path(*installed), "OMP_NUM_THREADS": 1, **(env or {})}
    return workspace.ttlc("--python", torch_python(), *arguments, env=env, **options)


def mock_device(shared_data):
    """The variables with which ttnn 0.69.0 opens a Wormhole card that computes nothing."""
    return {
        "TT_METAL_MOCK_CLUSTER_DESC_PATH": shared_data / "cluster-desc/umd/wormhole_N150.yaml",
        "TT_METAL_RUNTIME_ROOT": peer("ttnn-0.69.0") / "ttnn",
        "TT_METAL_SLOW_DISPATCH_MODE": 1,
        "TT_METAL_INSPECTOR_RPC": 0,
    }


def kernel_folders(logs):
    """Each compiled operation in a logs folder: its folder, launch plan and site map."""
    for folder in sorted((logs / "kernels").iterdir()):
        files = (folder / name for name in ("launch.json", "site_map.json"))
        yield folder, *(json.loads(file.read_text()) for file in files)
