"""`python -m ttl._src.perf_summary` is `ttl-trace summary`."""

from ttl._src import forward

if __name__ == "__main__":
    forward("summary")
