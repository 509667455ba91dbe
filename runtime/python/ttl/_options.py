"""tt-lang's compiler options, from `options=`, `TTLANG_COMPILER_OPTIONS` and the command line."""

import dataclasses
import os
import sys
from collections.abc import Iterable
from typing import Any

from ttl_tools.errors import CallError

_SWITCHES = {
    "maximize-dst": "maximize_dst",
    "fpu-binary-ops": "enable_fpu_binary_ops",
    "block-matmul": "use_block_matmul",
    "subblock-sync": "subblock_sync",
    "combine-pack-tiles": "combine_pack_tiles",
    "reduce-full-fp32": "reduce_full_fp32",
    "matmul-full-fp32": "matmul_full_fp32",
    "strict-f32-acc": "strict_f32_acc",
    "compiler-dfbs": "compiler_dfbs",
    "auto-sync": "subblock_sync",
    "pipe-computed-addresses": "pipe_computed_addresses",
    "pipe-capacity-sync": "pipe_capacity_sync",
    "pipe-global-semaphores-only": "pipe_global_semaphores_only",
    "reuse-user-dfbs": "reuse_user_dfbs",
    "unsafe-assume-dfb-allocation-groups": "unsafe_assume_dfb_allocation_groups",
    "specialize-cores": "specialize_cores",
}
# With what each counts.
_NUMBERS = {
    "--ttl-l1-budget": ("l1_budget", "bytes"),
    "--ttl-pipe-batch-tiles": ("pipe_batch_tiles", "tiles"),
    "--ttl-dfb-exact-coloring-search-limit": ("dfb_exact_coloring_search_limit", "states"),
}


def _parse(words: Iterable[str], *, others_allowed: bool) -> dict[str, Any]:
    given: dict[str, Any] = {}
    rest = iter(words)
    for word in rest:
        switch = word.removeprefix("--no-ttl-").removeprefix("--ttl-")
        if switch != word and switch in _SWITCHES:
            given[_SWITCHES[switch]] = not word.startswith("--no-")
        elif (flag := word.partition("=")[0]) in _NUMBERS:
            name, unit = _NUMBERS[flag]
            value = word.partition("=")[2] or next(rest, "")
            if not value.isdecimal():
                raise CallError(f"{flag} takes a number of {unit}, not {value!r}")
            given[name] = int(value)
        elif not others_allowed:
            raise CallError(f"there is no compiler option {word}\n{CompilerOptions.usage()}")
    return given


@dataclasses.dataclass(frozen=True)
class CompilerOptions:
    maximize_dst: bool = True
    enable_fpu_binary_ops: bool = True
    use_block_matmul: bool = True
    subblock_sync: bool = False
    combine_pack_tiles: bool = True
    reduce_full_fp32: bool = True
    matmul_full_fp32: bool = True
    strict_f32_acc: bool = False
    compiler_dfbs: bool = True
    l1_budget: int = 0
    # These steer passes that only tt-lang's compiler has, and change no result.
    pipe_computed_addresses: bool = True
    pipe_capacity_sync: bool = True
    pipe_global_semaphores_only: bool = False
    pipe_batch_tiles: int = 0
    reuse_user_dfbs: bool = True
    dfb_exact_coloring_search_limit: int = 1_000_000
    unsafe_assume_dfb_allocation_groups: bool = False
    specialize_cores: bool = False

    @staticmethod
    def from_string(options: str | None = None) -> "CompilerOptions":
        return CompilerOptions(**_parse((options or "").split(), others_allowed=False))

    @staticmethod
    def usage() -> str:
        defaults = CompilerOptions()
        switches = [
            f"  --[no-]ttl-{switch} ({'on' if getattr(defaults, name) else 'off'})"
            for switch, name in _SWITCHES.items()
        ]
        numbers = [f"  {flag} {unit.upper()}" for flag, (_, unit) in _NUMBERS.items()]
        return "\n".join(["The compiler's options:", *switches, *numbers])


def resolve(options: str | CompilerOptions | None) -> CompilerOptions:
    """The operation's own options, overridden by the environment's and then the command line's."""
    for flag, text in [
        ("--ttl-help", CompilerOptions.usage()),
        ("--ttl-version", "ttl-tools' built-in compiler"),
    ]:
        if flag in sys.argv[1:]:
            print(text)
            sys.exit(0)
    own = options if isinstance(options, CompilerOptions) else CompilerOptions.from_string(options)
    outer = _parse(os.environ.get("TTLANG_COMPILER_OPTIONS", "").split(), others_allowed=False)
    return dataclasses.replace(own, **(outer | _parse(sys.argv[1:], others_allowed=True)))
