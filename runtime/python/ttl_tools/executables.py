"""Finds `ttlc` and `ttl-trace`."""

import os
import shutil
from pathlib import Path

from ttl_tools.errors import Error


def find(name: str) -> str:
    """The command that belongs with these packages, else the one on the PATH."""
    package = Path(__file__).resolve().parent
    folders = [
        # The `ttlc` that started this program, or that came in the wheel.
        os.path.dirname(os.environ.get("TTLC_EXECUTABLE", "")),
        # A checkout.
        package / "../../../target/release",
        os.environ.get("PATH", ""),
    ]
    found = shutil.which(name, path=os.pathsep.join(str(folder) for folder in folders if folder))
    if found is None:
        raise Error(f"{name} was not found; install ttl-tools, or put {name} on the PATH")
    return os.path.normpath(found)
