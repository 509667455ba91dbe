#!/usr/bin/env python3
"""Check a C++ kernel against the real tt-metal headers of a ttnn wheel, without hardware.

clang parses the kernel inside tt-metal's own wrapper, once per processor that would run it.
Exit status: 0 valid (warnings may be printed), 1 invalid, 2 the check could not be made.

The SFPU vector library is not in the wheel, so errors located in tt-metal's ckernel_sfpu_*.h
files are ignored, unless they are fatal or a failed static_assert. Every other error counts.

Limits:
- A mistake that shows only inside those files is missed. Hand-written SFPI is not supported.
- Nothing is compiled, linked or run: code size, undefined symbols and deadlocks go unseen.
- This is clang in C++20 mode. The real build is GCC, C++17 with extensions, and -Wall -Werror,
  so it can reject what passes here. Read the warnings.
- The configuration is fixed: bfloat16 32x32 tiles, 16-bit half-sync DST, HiFi4, DPRINT off.
"""

import argparse
import re
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NoReturn

CLANG = str(Path(__file__).resolve().parents[2] / ".toolchain/llvm/bin/clang++")
NEWLIB = Path("/usr/include/newlib")
SETUP = "tools/setup.sh build peers"
STUBS = Path(__file__).resolve().parent / "stubs"
# Processor: (tt-metal's wrapper around the kernel, its defines).
PROCESSORS = {
    "writer": ("brisck", "COMPILE_FOR_BRISC PROCESSOR_INDEX=0 NOC_INDEX=1 NOC_MODE=0"),
    "reader": ("ncrisck", "COMPILE_FOR_NCRISC PROCESSOR_INDEX=1 NOC_INDEX=0 NOC_MODE=0"),
    "unpack": ("trisck", "COMPILE_FOR_TRISC=0 PROCESSOR_INDEX=2 UCK_CHLKC_UNPACK TRISC_UNPACK"),
    "math": ("trisck", "COMPILE_FOR_TRISC=1 PROCESSOR_INDEX=3 UCK_CHLKC_MATH TRISC_MATH"),
    "pack": ("trisck", "COMPILE_FOR_TRISC=2 PROCESSOR_INDEX=4 UCK_CHLKC_PACK TRISC_PACK"),
}
# Architecture: (name of its LLK folders, number of circular buffers, its defines).
ARCHS = {
    "wormhole": ("wormhole_b0", 32, "NUM_DRAM_BANKS=12 IS_NOT_POW2_NUM_DRAM_BANKS"),
    "blackhole": ("blackhole", 64, "NUM_DRAM_BANKS=8 LOG_BASE_2_OF_NUM_DRAM_BANKS=3"),
}
DEFINES = """TENSIX_FIRMWARE KERNEL_BUILD LOCAL_MEM_EN=0 PROGRAMMABLE_CORE_TYPE=0 NUM_L1_BANKS=72
    IS_NOT_POW2_NUM_L1_BANKS PCIE_NOC_X=0 PCIE_NOC_Y=3 DISPATCH_MESSAGE_ADDR=0"""
PROFILE_DEFINES = "PROFILE_KERNEL PROFILER_FULL_HOST_BUFFER_SIZE_PER_RISC=48000"
INCLUDES = """.. ../ttnn ../ttnn/cpp . api hostdevcommon/api hw/inc hw/firmware/src/tt-1xx
    hw/inc/internal/tt-1xx hw/inc/internal/tt-1xx/{arch} hw/inc/internal/tt-1xx/{arch}/noc
    hw/inc/internal/tt-1xx/{arch}/{llk}_defines hw/ckernels/{llk}/metal/common
    hw/ckernels/{llk}/metal/llk_io hw/ckernels/{llk}/metal/llk_api
    hw/ckernels/{llk}/metal/llk_api/llk_sfpu tt-llk/common tt-llk/tools/include
    tt-llk/tt_llk_{llk}/common/inc tt-llk/tt_llk_{llk}/llk_lib"""
SFPU_ERROR = r"/\S*/ckernel_sfpu_\w+\.h:\d+:\d+: error: (?!static assertion failed)"
# GCC takes an attribute on a template's parameter. clang objects, and then goes on without it.
ATTRIBUTE_ERROR = r"/\S*: error: an attribute list cannot appear here"
# Every circular buffer is described as holding 32x32 bfloat16 tiles.
TILE = dict(src_format=5, dst_format=5, tile_num_faces=4, partial_face=0, tile_face_r_dim=16,
            narrow_tile=0, tile_r_dim=32, tile_c_dim=32, tile_size=2048, num_faces_r_dim=2,
            num_faces_c_dim=2)  # fmt: skip


def give_up(message: str) -> NoReturn:
    print(f"check_kernel: {message}", file=sys.stderr)
    sys.exit(2)


def toolchain() -> list[str]:
    """The clang command for a 32-bit RISC-V core, on Debian's bare-metal library headers."""
    cxx = max(NEWLIB.glob("c++/*/arm-none-eabi"), default=None)
    if not (shutil.which(CLANG) and cxx and (NEWLIB / "stdio.h").exists()):
        give_up(f"packages are missing; run: {SETUP}")
    return [
        CLANG, "-fsyntax-only", "--target=riscv32-unknown-elf", "-march=rv32im", "-std=c++20",
        "-fno-exceptions", "-ferror-limit=0", "-fno-spell-checking", "-fno-caret-diagnostics",
        "-Wall", "-Wno-unused", "-Wno-unknown-attributes", "-Wno-#pragma-messages",
        "-nostdlibinc", f"-isystem{cxx.parent}", f"-isystem{cxx}", f"-idirafter{NEWLIB}",
        # Tenstorrent's GCC makes int32_t a long, which matters to overloads and to std::min.
        "-U__INT32_TYPE__", "-D__INT32_TYPE__=long",
        "-U__UINT32_TYPE__", "-D__UINT32_TYPE__=unsigned long",
    ]  # fmt: skip


def headers(version: str) -> Path:
    """The wheel's tt_metal folder, installed on first use."""
    sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
    from harness.peers import OTHER_TTNN_RELEASES, peer

    kind = "headers" if version in OTHER_TTNN_RELEASES else "ttnn"
    return peer(f"{kind}-{version}") / "ttnn" / "tt_metal"


def generate(folder: Path, kernel: Path, buffers: int) -> None:
    """Write the files that tt-metal generates when it builds a kernel."""
    for name in ("kernel_includes.hpp", "chlkc_unpack.cpp", "chlkc_math.cpp", "chlkc_pack.cpp"):
        (folder / name).write_text(f'#include "{kernel}"\n')
    (folder / "defines_generated.h").touch()
    lines = ["#pragma once", "#include <cstdint>"]
    for side in ("unpack", "pack"):
        for field, value in TILE.items():
            values = ",".join([str(value)] * buffers)
            bits = 16 if value > 255 else 8
            lines.append(f"constexpr uint{bits}_t {side}_{field}[] = {{{values}}};")
    lines += [
        "#if defined(UCK_CHLKC_MATH) || defined(UCK_CHLKC_PACK)",
        '#include "llk_defs.h"',
        "constexpr auto MATH_FIDELITY = ckernel::MathFidelity::HiFi4;",
        "constexpr bool APPROX = false;",
        "#endif",
        "#ifdef COMPILE_FOR_TRISC",
        "constexpr bool DST_ACCUM_MODE = false;",
        "#define DST_SYNC_MODE DstSync::SyncHalf",
        "#endif\n",
    ]
    (folder / "chlkc_descriptors.h").write_text("\n".join(lines))


def diagnose(command: list[str], metal: Path) -> tuple[list[str], list[str]]:
    """Run clang. Return the errors that count, with their notes, and the kernel's warnings."""
    result = subprocess.run(command, capture_output=True, text=True, errors="replace")
    output = re.sub(r"(?m)^In file included from .*\n", "", result.stderr)
    messages = re.split(r"\n(?=.*?: (?:fatal error|error|warning): )", output.strip())
    warnings = [m for m in messages if re.match(r".*?:\d+: warning: ", m)]
    errors = [m for m in messages if m and m not in warnings]
    if result.returncode != (1 if errors else 0):
        give_up(f"clang ended with status {result.returncode}:\n{output[-2000:]}")
    wheel = str(metal.parent)
    harmless = f"{re.escape(wheel)}({SFPU_ERROR}|{ATTRIBUTE_ERROR})"
    errors = [m for m in errors if not re.match(harmless, m)]
    return errors, [m.splitlines()[0] for m in warnings if not m.startswith(wheel)]


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--ttnn", default="0.69.0", help="a release on PyPI")
    parser.add_argument("--arch", choices=list(ARCHS), default="wormhole")
    parser.add_argument("--profile", action="store_true", help="turn the device profiler on")
    parser.add_argument("--args", default="", help="compile-time arguments, such as 0,1,2,2,2048")
    parser.add_argument("role", choices=["reader", "writer", "compute"])
    parser.add_argument("kernel", type=Path)
    options = parser.parse_args()
    if not options.kernel.is_file():
        parser.error(f"no such file: {options.kernel}")
    if not re.fullmatch(r"(\d+(,\d+)*)?", options.args):
        parser.error("--args takes unsigned integers separated by commas")

    command, metal = toolchain(), headers(options.ttnn)
    llk, buffers, arch_defines = ARCHS[options.arch]
    command += [f"-I{metal / p}" for p in INCLUDES.format(arch=options.arch, llk=llk).split()]
    defines = [DEFINES, arch_defines, f"ARCH_{options.arch.upper()}"]
    defines += [f"KERNEL_COMPILE_TIME_ARGS={options.args}"] + [PROFILE_DEFINES] * options.profile
    processors = ["unpack", "math", "pack"] if options.role == "compute" else [options.role]

    with tempfile.TemporaryDirectory() as tmp, ThreadPoolExecutor() as pool:
        generate(Path(tmp), options.kernel.resolve(), buffers)

        def check(processor: str) -> tuple[list[str], list[str]]:
            wrapper, own_defines = PROCESSORS[processor]
            flags = [f"-D{d}" for d in " ".join([*defines, own_defines]).split()]
            source = metal / f"hw/firmware/src/tt-1xx/{wrapper}.cc"
            return diagnose([*command, *flags, f"-I{tmp}", f"-I{STUBS}", str(source)], metal)

        results = list(pool.map(check, processors))

    seen_on: dict[str, list[str]] = {}
    for processor, (errors, warnings) in zip(processors, results, strict=True):
        for message in dict.fromkeys(warnings + errors):
            seen_on.setdefault(message.replace(f"{metal}/", ""), []).append(processor)
    for message, where in seen_on.items():
        print(f"[{', '.join(where)}] {message}", file=sys.stderr)
    return int(any(errors for errors, _ in results))


if __name__ == "__main__":
    sys.exit(main())
