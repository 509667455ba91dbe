"""The emulator's kernel cache, under the conditions that users put it in."""

import os
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor

from harness import EXAMPLES

# It checks its own results, so its exit status says whether the kernels were right.
PROGRAM = EXAMPLES / "metalium" / "add.py"


def run(workspace, cache, out="logs"):
    workspace.ttlc("--out", out, PROGRAM, env={"XDG_CACHE_HOME": cache})


def entries(cache):
    return {path: path.stat().st_mtime_ns for path in cache.rglob("*.elf")}


def test_runs_share_an_empty_cache_and_later_ones_reuse_or_mend_it(workspace):
    cache = workspace.folder / "a cache"
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda number: run(workspace, cache, f"logs{number}"), range(3)))
    built = entries(cache)
    assert len(built) == 5
    assert not list(cache.rglob("building-*"))

    run(workspace, cache)
    assert entries(cache) == built

    damaged = min(built)
    size = damaged.stat().st_size
    damaged.write_bytes(damaged.read_bytes()[:200])
    run(workspace, cache)
    assert damaged.stat().st_size > size // 2


def test_a_cache_folder_that_cannot_be_made_only_costs_time(workspace):
    in_the_way = workspace.write("file", "not a folder")
    run(workspace, in_the_way)
    assert in_the_way.read_text() == "not a folder"


def test_the_cache_keeps_to_its_limit_and_drops_what_was_used_longest_ago(workspace):
    cache = workspace.folder / "cache"
    run(workspace, cache)
    used = set(entries(cache))
    kernels = cache / "ttl-tools/kernels"
    for shelf in {path.parent for path in used}:
        for number in range(20):
            (shelf / f"{number}.elf").write_bytes(bytes(100_000))
            os.utime(shelf / f"{number}.elf", (number, number))
    for path in used:
        path.unlink()
    stale = kernels / "device-of-another-release"
    stale.mkdir()
    os.utime(stale, (0, 0))
    shutil.rmtree(next(path for path in kernels.glob("device-*") if path != stale))

    workspace.ttlc(PROGRAM, env={"XDG_CACHE_HOME": cache, "TTLC_CACHE_MB": 16})
    assert used <= set(entries(cache)) and not stale.exists()
    for shelf in {path.parent for path in used}:
        assert 800_000 < sum(path.stat().st_size for path in shelf.iterdir()) <= 1_000_000
        assert (shelf / "19.elf").exists() and not (shelf / "0.elf").exists()

    refused = workspace.ttlc(PROGRAM, env={"TTLC_CACHE_MB": "1 GB"}, status=1)
    assert "TTLC_CACHE_MB is `1 GB`" in refused.stderr


def test_without_a_cache_runs_share_one_folder_that_only_their_user_can_change(workspace):
    temporary = workspace.folder / "temporary"
    temporary.mkdir()
    env = {"XDG_CACHE_HOME": workspace.write("no folder", ""), "TMPDIR": temporary}
    for _ in range(2):
        workspace.ttlc(PROGRAM, env=env)
    [own] = temporary.iterdir()
    assert len(list(own.iterdir())) == 1

    own.chmod(0o777)
    assert f"others can write to {own}" in workspace.ttlc(PROGRAM, env=env, status=1).stderr


def test_kernels_are_built_with_nothing_on_the_path(workspace):
    env = {"XDG_CACHE_HOME": workspace.folder / "cache", "PATH": ""}
    workspace.ttlc("--python", sys.executable, PROGRAM, env=env)
    assert len(entries(workspace.folder / "cache")) == 5
