"""What `make test-device` puts around each run on the simulator."""

import subprocess
from pathlib import Path

from device import stack

# As OpenMP and MPI do, it names its files after its process id.
CLAIM = """
import os, tempfile
for folder in {"/dev/shm", tempfile.gettempdir()}:
    print(open(f"{folder}/ttl-test-{os.getpid()}", "x").name)
"""


def test_runs_with_equal_process_ids_share_no_files():
    on = stack.Stack(Path("python3"), stack.NEWEST)
    stack.add_wolfpine(on, "wormhole")
    command = [*on.wrapper, on.python, "-c", CLAIM]
    first, second = (subprocess.check_output(command, text=True).split() for _ in range(2))
    assert first and first == second
    assert not any(Path(name).exists() for name in first)
