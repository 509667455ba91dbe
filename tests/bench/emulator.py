"""Times each tutorial's operation call on the emulator and on tt-lang-sim, in the same run.

`python tests/bench/emulator.py [WORD...]` runs the cases whose names hold one of the words; the
matmul at its shipped size is `8192`, and the large profiled elementwise one `7168`. The call
includes compiling the operation. "Cold" starts with an empty kernel cache. Exits with 1 if a target
is missed.
"""

import sys
import tempfile
from pathlib import Path

from harness.commands import Workspace
from harness.measure import operation_seconds
from harness.peers import python_path, torch_python
from harness.programs import MATMUL_SIZE, ON_A_MESH, ON_ONE_CHIP, tutorial, with_torch

SIMULATOR = "tt-lang-sim-1.1.6"
REPEATS = 2
# Our time over the simulator's may be at most this.
SINGLE_TILE_RATIO = 1 / 5
OTHER_RATIO = 1.5
FULL_SIZE = 8192
FULL_SIZE_SECONDS = 120
PROFILED_SIZE = 7168
PROFILED_SPEED_UP = 4

STOPWATCH = """import ttl, time as _time

def _timed_operation(*arguments, _operation=ttl.operation, **options):
    def decorate(function):
        operation = _operation(*arguments, **options)(function)
        def call(*tensors):
            start = _time.perf_counter()
            operation(*tensors)
            print(f"operation took {_time.perf_counter() - start} s")
        return call
    return decorate
"""


def timed_tutorial(workspace, pattern):
    path = tutorial(workspace, SIMULATOR, pattern)
    text = path.read_text().replace("\n@ttl.operation(", "\n@_timed_operation(")
    path.write_text(text.replace("\nimport ttl\n", f"\n{STOPWATCH}", 1))
    return path


def on_emulator(workspace, program, cache, *flags):
    return operation_seconds(with_torch(workspace, *flags, program, env={"XDG_CACHE_HOME": cache}))


def on_simulator(workspace, program):
    start = "from ttl.sim.ttlang_sim import main; main()"
    env = {"PYTHONPATH": python_path(SIMULATOR)}
    return operation_seconds(workspace.run(torch_python(), "-c", start, program, env=env))


def compare(workspace, pattern):
    program = timed_tutorial(workspace, pattern)
    cache = workspace.folder / f"cache-{pattern.replace('/', '-')}"
    cold = on_emulator(workspace, program, cache)
    warm = min(on_emulator(workspace, program, cache) for _ in range(REPEATS))
    theirs = min(on_simulator(workspace, program) for _ in range(REPEATS))
    limit = SINGLE_TILE_RATIO if "single_tile" in program.name else OTHER_RATIO
    met = warm / theirs <= limit
    print(
        f"{pattern:42}{theirs:9.3f}{warm:9.3f}{cold:9.3f}{warm / theirs:8.3f}{limit:8.1f}"
        f"{'' if met else '  MISSED'}",
        flush=True,
    )
    return met


def full_size(workspace):
    program = timed_tutorial(workspace, "matmul/step_4")
    sizes = "M, K, N = {0}, {0}, {0}"
    text = program.read_text().replace(sizes.format(MATMUL_SIZE), sizes.format(FULL_SIZE))
    program.write_text(text)
    time = on_emulator(workspace, program, workspace.folder / "cache-full-size")
    met = time <= FULL_SIZE_SECONDS
    verdict = "" if met else "  MISSED"
    print(f"matmul/step_4 at {FULL_SIZE}: {time:.1f} s cold, limit {FULL_SIZE_SECONDS} s{verdict}")
    return met


def profiled(workspace):
    program = timed_tutorial(workspace, "elementwise/step_4")
    shipped, text = "shape = (2048, 2048)", program.read_text()
    assert shipped in text
    program.write_text(text.replace(shipped, f"shape = ({PROFILED_SIZE}, {PROFILED_SIZE})"))
    cache = workspace.folder / "cache-profiled"
    # The first round fills the kernel cache.
    rounds = [
        (on_emulator(workspace, program, cache, "--auto-profile"), on_simulator(workspace, program))
        for _ in range(1 + REPEATS)
    ]
    ours, theirs = map(min, zip(*rounds, strict=True))
    met = theirs / ours >= PROFILED_SPEED_UP
    print(
        f"elementwise/step_4 at {PROFILED_SIZE}, profiled: sim {theirs:.2f} s, warm {ours:.2f} s, "
        f"{theirs / ours:.1f} times as fast, target {PROFILED_SPEED_UP}{'' if met else '  MISSED'}"
    )
    return met


def main(words):
    def chosen(name):
        return not words or any(word in name for word in words)

    with tempfile.TemporaryDirectory() as folder:
        workspace = Workspace(Path(folder))
        print(f"{'seconds':42}{'sim':>9}{'warm':>9}{'cold':>9}{'ratio':>8}{'limit':>8}")
        met = [compare(workspace, name) for name in ON_ONE_CHIP + ON_A_MESH if chosen(name)]
        if chosen(str(PROFILED_SIZE)):
            met.append(profiled(workspace))
        if chosen(str(FULL_SIZE)):
            met.append(full_size(workspace))
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
