"""The real ttnn, its compiler, and what it opens: a card or a simulator."""

import os
import shutil
import subprocess
from dataclasses import dataclass, field
from pathlib import Path

from harness import BINARIES, ROOT
from harness.peers import FOLDER, peer, python_path, torch_python

NEWEST = "0.81.1"
SIMULATOR = "TT_METAL_SIMULATOR"
# What every simulator needs of tt-metal.
_FOR_SIMULATORS = {
    "TT_METAL_SLOW_DISPATCH_MODE": "1",
    "TT_METAL_INSPECTOR_RPC": "0",
    "TT_METAL_DISABLE_SFPLOADMACRO": "1",
}
_INSTALLED_COMPILER = Path("/opt/tenstorrent/sfpi")


@dataclass
class Stack:
    """How to run a program on the device."""

    python: Path
    version: str
    device: str = "a card"
    variables: dict[str, str] = field(default_factory=dict)
    # What each command runs inside.
    wrapper: list[str] = field(default_factory=list)

    @property
    def is_simulated(self):
        return SIMULATOR in self.variables

    def ttlc(self, device, *arguments):
        command = [BINARIES / "ttlc", "--device", device, "--compiler", "builtin"]
        wrapper = self.wrapper if device == "card" else []
        return [*wrapper, *map(str, [*command, "--python", self.python, *arguments])]

    def environment(self):
        return os.environ | self.variables


def find(version, compiler, chip):
    """The user's own ttnn unless `version` names a release; a card, a simulator, or Wolfpine."""
    has_device = SIMULATOR in os.environ or Path("/dev/tenstorrent").exists()
    stack = _own_ttnn() if has_device and not version else None
    stack = stack or released_ttnn(version or NEWEST, compiler)
    if SIMULATOR in os.environ:
        stack.device = f"the simulator {os.environ[SIMULATOR]}"
        stack.variables |= _FOR_SIMULATORS | {SIMULATOR: os.environ[SIMULATOR]}
    elif not has_device:
        add_wolfpine(stack, chip)
    folders = [ROOT / "tests", peer("pytest"), stack.variables.get("PYTHONPATH")]
    stack.variables |= {
        "PYTHONPATH": os.pathsep.join(str(folder) for folder in folders if folder),
        "PYTHONDONTWRITEBYTECODE": "1",
        "OMP_NUM_THREADS": "1",
    }
    return stack


def _own_ttnn():
    python = shutil.which("python3")
    script = "import importlib.metadata as m; print(m.version('ttnn'))"
    found = subprocess.run([python, "-c", script], capture_output=True, text=True)
    if found.returncode != 0:
        return None
    inherited = {"PYTHONPATH": os.environ.get("PYTHONPATH", "")}
    return Stack(Path(python), found.stdout.strip(), variables=inherited)


def released_ttnn(version, compiler):
    """A wheel has no compiler, so tt-metal is given a root that links to both."""
    if not compiler and _INSTALLED_COMPILER.exists():
        compiler = _INSTALLED_COMPILER
    if not compiler and version != NEWEST:
        raise RuntimeError(
            f"ttnn {version} needs the release of Tenstorrent's compiler that its sfpi-version "
            "file names. Unpack that, and name its folder with SFPI=FOLDER."
        )
    package, root = peer(f"ttnn-{version}") / "ttnn", FOLDER / f"ttnn-{version}-root"
    links = {root / entry.name: entry for entry in package.iterdir() if entry.name != "runtime"}
    links[root / "runtime/hw"] = package / "runtime/hw"
    links[root / "runtime/sfpi"] = Path(compiler or peer("sfpi") / "runtime/sfpi").resolve()
    for link, target in links.items():
        if link.resolve() != target:
            link.parent.mkdir(parents=True, exist_ok=True)
            link.unlink(missing_ok=True)
            link.symlink_to(target)
    variables = {"PYTHONPATH": python_path(f"ttnn-{version}"), "TT_METAL_RUNTIME_ROOT": str(root)}
    return Stack(torch_python(), version, variables=variables)


def add_wolfpine(stack, chip):
    environment = peer("wolfpine")
    [folder] = environment.glob(f"lib/python*/site-packages/framework/sim/{chip}")
    stack.device = f"Wolfpine's {chip.title()}"
    stack.variables |= _FOR_SIMULATORS | {
        SIMULATOR: str(folder),
        "TT_METAL_MOCK_CLUSTER_DESC_PATH": str(folder / "cluster_descriptor.yaml"),
        "WOLFPINE_PYTHON": str(environment / "bin/python"),
    }
    # ttnn listens for it on the machine's name, so both get a network that has only loopback.
    # Their processes end together, since one of them would wait for the other for ever.
    as_root = [] if os.geteuid() == 0 else ["--map-root-user"]
    spaces = ["--net", "--uts", "--pid", "--fork", "--kill-child", "--mount-proc"]
    # Runs then have equal process ids, after which OpenMP and MPI name their shared and temporary
    # files. So each run gets its own place for those.
    own_files = "mount -t tmpfs tmpfs /dev/shm && export TMPDIR=/dev/shm"
    start = f'ip link set lo up && hostname localhost && {own_files} && "$@"'
    stack.wrapper = ["unshare", *as_root, *spaces, "sh", "-c", start, "sh"]
