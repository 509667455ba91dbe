"""TT-Lang's `python -m ttl._src.…` commands, which forward to `ttl-trace`."""

import os
import sys
from typing import NoReturn

from ttl_tools import executables
from ttl_tools.errors import Error


def forward(subcommand: str) -> NoReturn:
    """Replaces this process with `ttl-trace SUBCOMMAND`, given the same arguments."""
    try:
        command = executables.find("ttl-trace")
    except Error as error:
        sys.exit(f"error: {error}")
    os.execv(command, [command, subcommand, *sys.argv[1:]])
