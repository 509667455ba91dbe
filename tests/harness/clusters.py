"""Writes cluster descriptors, as UMD would."""

import json
from pathlib import Path


def descriptor(chips, links=(), remote=(), boards=(), arch="wormhole_b0", first_id=2**63):
    """`chips` maps an id to its `at`, `mask` and `mmio`. Links are (chip, channel, chip, channel),
    and a remote one's far chip is a unique id. Chip n has the unique id `first_id` + n."""

    def section(key, lines, empty):
        return [f"{key}:", *(f"  {line}" for line in lines or [empty])]

    def by_chip(key, value):
        values = {chip: value(chip, about) for chip, about in chips.items()}
        return section(key, [f"{c}: {v}" for c, v in values.items() if v is not None], "{}")

    def connections(key, links, far):
        ends = [
            ["-", f"  - chip: {a}", f"    chan: {x}", f"  - {far}: {b}", f"    chan: {y}"]
            for a, x, b, y in links
        ]
        return section(key, [line for end in ends for line in end], "[]")

    def board(number, kind, own):
        return f"- [board_id: {number}, board_type: {json.dumps(kind)}, chips: {list(own)}]"

    def masks(_, about):
        return f"{{noc_translation: true, harvest_mask: {about.get('mask', 0)}}}"

    mmio = [f"- {chip}: {about['mmio']}" for chip, about in chips.items() if "mmio" in about]
    lines = [
        *by_chip("arch", lambda *_: json.dumps(arch)),
        *by_chip("chips", lambda _, about: about.get("at")),
        *by_chip("chip_unique_ids", lambda chip, _: first_id + chip),
        *connections("ethernet_connections", links, "chip"),
        *connections("ethernet_connections_to_remote_devices", remote, "remote_chip_id"),
        *section("chips_with_mmio", mmio, "[]"),
        *by_chip("harvesting", masks),
        *section("boards", [board(n, *about) for n, about in enumerate(boards, 0xB0)], "[]"),
    ]
    return "\n".join([*lines, ""])


def write(path, *arguments, **options):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(descriptor(*arguments, **options))
    return path
