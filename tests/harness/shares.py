"""Compares two line reports of one program by each line's share of its RISC's time."""

# In points, for kernels with blocks of several tiles.
MOST_ERROR = 5
LEAST_SHARE = 5


def shares(program):
    return {
        (thread["thread"], line["line"]): 100 * line["cycles"] / thread["cycles"]
        for thread in program["threads"]
        for line in thread["lines"]
    }


def share_errors(exact, probed):
    """By how many points `probed` misses each line that matters under `exact`."""
    found = shares(probed)
    large = {key: share for key, share in shares(exact).items() if share >= LEAST_SHARE}
    return {key: abs(found.get(key, 0) - share) for key, share in large.items()}
