"""Compares how often each site ran on the device and on the emulator."""

import json
from pathlib import Path


def launches(logs, first=0, end=None):
    """Of each launch in a logs folder: its grid, and the count of each site on each RISC."""
    file = Path(logs, "launches.jsonl")
    lines = file.read_text().splitlines()[first:end] if file.exists() else []
    return [_counts(Path(logs), json.loads(line)) for line in lines]


def _counts(logs, launch):
    grid = json.loads((logs / launch["kernels"] / "launch.json").read_text())["grid"]
    counts = {}
    for file in launch["counters"][:1]:
        riscs = json.loads((logs / file).read_text())["riscs"]
        # Where a node lies differs from chip to chip, but the order of nodes does not.
        nodes = list(dict.fromkeys(json.dumps(risc["node"]) for risc in riscs))
        for risc in riscs:
            node = nodes.index(json.dumps(risc["node"]))
            counts |= {(node, risc["risc"], site["site"]): site["count"] for site in risc["sites"]}
    return grid, counts


def compare(on_device, on_emulator):
    """How many counts can be compared, and how many of those differ."""
    if len(on_device) != len(on_emulator):
        return 1, 1
    compared = different = 0
    for (grid, counts), (other_grid, expected) in zip(on_device, on_emulator, strict=True):
        # `grid="full"` shares out the work in another way on a larger device.
        if grid == other_grid:
            sites = counts.keys() | expected.keys()
            compared += len(sites)
            different += sum(counts.get(site) != expected.get(site) for site in sites)
    return compared, different
