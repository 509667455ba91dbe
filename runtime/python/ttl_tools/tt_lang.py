"""Profiles the code of tt-lang's own compiler, through its public switches and `generic_op`."""

import os
from collections.abc import Sequence
from typing import Any

from ttl_tools import foreign, settings


def prepare() -> None:
    settings.withdraw_switches()


def has_compiled(program: Any) -> bool:
    names = [os.path.basename(foreign.source_path(kernel) or "") for kernel in program.kernels]
    return all(name.startswith("ttlang_kernel_") for name in names)


def launch(tensors: Sequence[Any], program: Any) -> Any:
    return foreign.launch_as_written(tensors, program)
