"""The emulator's kernel cache, under the conditions that users put it in."""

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
