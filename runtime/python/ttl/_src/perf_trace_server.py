"""`python -m ttl._src.perf_trace_server` is `ttl-trace serve`."""

from ttl._src import forward

if __name__ == "__main__":
    forward("serve")
