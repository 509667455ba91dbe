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
}
_BUDGET = "--ttl-l1-budget"


def _parse(words: Iterable[str], *, others_allowed: bool) -> dict[str, Any]:
    given: dict[str, Any] = {}
    rest = iter(words)
    for word in rest:
        switch = word.removeprefix("--no-ttl-").removeprefix("--ttl-")
        if switch != word and switch in _SWITCHES:
            given[_SWITCHES[switch]] = not word.startswith("--no-")
        elif word.partition("=")[0] == _BUDGET:
            value = word.partition("=")[2] or next(rest, "")
            if not value.isdecimal():
                raise CallError(f"{_BUDGET} takes a number of bytes, not {value!r}")
            given["l1_budget"] = int(value)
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
        return "\n".join(["The compiler's options:", *switches, f"  {_BUDGET} BYTES"])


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
