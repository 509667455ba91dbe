"""Small timelines in tt-npe's format, written without the code under test.

A node is (x, y) on chip 0, or (x, y, chip). The files have [chip, row, column].
"""

import json

WIDTH, HEIGHT = 10, 12
LINK_BYTES_A_CYCLE = 30
_PORTS = {"IN": 0, "EAST": 1, "WEST": 1, "SOUTH": 2, "NORTH": 2, "OUT": 3}


def position(node):
    x, y, chip = (*node, 0)[:3]
    return [chip, y, x]


def node_id(node):
    """As in the viewer's addresses."""
    chip, y, x = position(node)
    return chip << 10 | y << 5 | x


def link_id(node, name):
    noc, port = name.removeprefix("NOC").split("_")
    return node_id(node) << 3 | int(noc) << 2 | _PORTS[port]


def links(source, target, noc):
    """NoC 0 goes east and then south, NoC 1 north and then west; both wrap."""
    (chip, y, x), (_, to_y, to_x) = position(source), position(target)
    route = [[chip, y, x, f"NOC{noc}_IN"]]
    while (x, y) != (to_x, to_y):
        if x != to_x and (noc == 0 or y == to_y):
            route.append([chip, y, x, ["NOC0_EAST", "NOC1_WEST"][noc]])
            x = (x + 1 - 2 * noc) % WIDTH
        else:
            route.append([chip, y, x, ["NOC0_SOUTH", "NOC1_NORTH"][noc]])
            y = (y + 1 - 2 * noc) % HEIGHT
    return [*route, [chip, y, x, f"NOC{noc}_OUT"]]


def leg(source, target, start, end, *, noc=0, rate=30.0):
    return {
        "device_id": position(source)[0],
        "src": position(source),
        "dst": [position(target)],
        "noc_type": f"NOC{noc}",
        "injection_rate": rate,
        "start_cycle": start,
        "end_cycle": end,
        "links": links(source, target, noc),
    }


def transfer(number, size, *legs, event="READ", zones=""):
    return {
        "id": number,
        "src": legs[0]["src"],
        "dst": legs[-1]["dst"],
        "total_bytes": size,
        "start_cycle": legs[0]["start_cycle"],
        "end_cycle": legs[-1]["end_cycle"],
        "noc_event_type": event,
        "fabric_event_type": event.startswith("FABRIC_"),
        "zones": zones,
        "route": list(legs),
    }


def step(transfers, start, end):
    """Each leg that overlaps the step asks its rate of all its links."""
    demand, active = {}, []
    for one in transfers:
        for part in one["route"]:
            if part["start_cycle"] < end and part["end_cycle"] > start:
                active.append(one["id"])
                for link in map(tuple, part["links"]):
                    demand[link] = demand.get(link, 0) + part["injection_rate"]
    return {
        "start_cycle": start,
        "end_cycle": end,
        "active_transfers": active,
        "link_demand": [[*link, rate] for link, rate in demand.items()],
    }


def timeline(transfers, steps, *, cycles=100, chips=1, zones=(), **info):
    """`steps` are the numbers of its steps."""
    usual = {"version": "1.0.0", "arch": "wormhole_b0", "cycles_per_timestep": cycles}
    return {
        "common_info": usual | {"num_rows": HEIGHT, "num_cols": WIDTH} | info,
        "chips": {chip: [chip % 4, chip // 4, 0, 0] for chip in range(chips)},
        "noc_transfers": transfers,
        "zones": list(zones),
        "timestep_data": [step(transfers, n * cycles, (n + 1) * cycles) for n in steps],
    }


def write(path, document):
    """A name ending in .zst gets a zstd frame of stored blocks."""
    data = json.dumps(document).encode()
    if path.suffix == ".zst":
        size = 1 << 16
        blocks = [data[at : at + size] for at in range(0, len(data), size)]
        data = b"\x28\xb5\x2f\xfd\x00\x38" + b"".join(
            (len(block) << 3 | (number == len(blocks))).to_bytes(3, "little") + block
            for number, block in enumerate(blocks, 1)
        )
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data)
    return path
