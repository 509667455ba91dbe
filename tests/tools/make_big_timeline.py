"""Writes a large timeline in tt-npe's format. Run it with PYTHONPATH=tests.

    make_big_timeline.py OUT.npeviz [--megabytes 900] [--chips 8]

One period of seeded traffic is laid out as text once, and repeated with new times and ids.
"""

import argparse
import json
import random
import struct
from pathlib import Path

from harness import timelines

STEP = 32
PERIOD_STEPS = 250
TRANSFERS_A_CHIP = 250
WORKERS = [(x, y) for x in (1, 2, 3, 4, 6, 7, 8, 9) for y in (1, 2, 3, 4, 5, 7, 8, 9)]
DRAM = [(0, 1), (0, 5), (0, 7), (0, 11), (5, 1), (5, 2), (5, 3), (5, 5), (5, 7), (5, 8), (5, 9)]


def as_float32(number):
    """tt-npe writes a float with all the digits of a double."""
    return struct.unpack("f", struct.pack("f", number))[0]


def text(value):
    return json.dumps(value, separators=(",", ":"))


def one_period(chips):
    """Reads from DRAM that come in a wave, writes back, and some writes to the next chip."""
    chance, transfers = random.Random(1), []
    for number in range(chips * TRANSFERS_A_CHIP):
        chip, kind = number % chips, chance.random()
        worker, dram = (*chance.choice(WORKERS), chip), (*chance.choice(DRAM), chip)
        start = int(chance.triangular(0, (PERIOD_STEPS - 30) * STEP, 30 * STEP))
        end = start + chance.randrange(3 * STEP, 14 * STEP)
        rate = as_float32(chance.uniform(8, 28.1))
        if kind < 0.6:
            event, legs = "READ", [timelines.leg(dram, worker, start, end, rate=rate)]
        elif kind < 0.9 or chips == 1:
            event, legs = "WRITE_", [timelines.leg(worker, dram, start, end, noc=1, rate=rate)]
        else:
            other = (chip + 1) % chips
            target = (*chance.choice(WORKERS), other)
            event = "FABRIC_UNICAST_WRITE"
            legs = [
                timelines.leg(worker, (9, 6, chip), start, end, rate=rate),
                timelines.leg((1, 6, other), target, end + 200, end + 400, rate=rate),
            ]
        zones = f"KERNEL[0]/{event.lower()}[0]"
        transfers.append(timelines.transfer(number, 2048, *legs, event=event, zones=zones))
    return transfers


def transfer_pattern(transfer):
    """Its text with %d for its id and times, and those times."""
    times = []

    def without_times(part):
        times.extend((part["start_cycle"], part["end_cycle"]))
        return part | {"start_cycle": "%d", "end_cycle": "%d"}

    pattern = without_times(transfer) | {"id": "%d"}
    pattern["route"] = [without_times(leg) for leg in transfer["route"]]
    return text(pattern).replace('"%d"', "%d"), times


def step_ending(step, chips):
    """The text that follows a step's active transfers."""
    nocs, links = {}, 2 * timelines.WIDTH * timelines.HEIGHT * chips
    for noc, ways in (("NOC0", ("EAST", "SOUTH")), ("NOC1", ("WEST", "NORTH"))):
        loads = [link[4] for link in step["link_demand"] if link[3].endswith(ways)]
        loads = [100 * load / timelines.LINK_BYTES_A_CYCLE for load in loads]
        nocs[noc] = {
            "avg_link_demand": sum(loads) / links,
            "avg_link_util": sum(min(load, 100) for load in loads) / links,
            "max_link_demand": max(loads, default=0),
        }
    means = {key: (nocs["NOC0"][key] + nocs["NOC1"][key]) / 2 for key in list(nocs["NOC0"])[:2]}
    rest = {"link_demand": step["link_demand"], **means, "mcast_write_link_util": 0, "noc": nocs}
    return text(rest)[1:], means


def write(path, megabytes, chips):
    """Returns the number of steps."""
    transfers = one_period(chips)
    period = timelines.timeline(transfers, range(PERIOD_STEPS), cycles=STEP, chips=chips)
    patterns = [transfer_pattern(transfer) for transfer in transfers]
    endings, means = zip(*(step_ending(s, chips) for s in period["timestep_data"]), strict=True)
    period_bytes = sum(len(pattern) for pattern, _ in patterns) + sum(map(len, endings))
    periods = range(max(1, round(megabytes * 1e6 / period_bytes)))
    info = period["common_info"] | {
        "congestion_model_name": "fast",
        "dram_bw_util": 20.0,
        "link_demand": sum(mean["avg_link_demand"] for mean in means) / PERIOD_STEPS,
        "link_util": sum(mean["avg_link_util"] for mean in means) / PERIOD_STEPS,
    }

    def transfers_of(number):
        shift, first = number * PERIOD_STEPS * STEP, number * len(transfers)
        for offset, (pattern, times) in enumerate(patterns):
            yield pattern % (first + offset, *(time + shift for time in times))

    def steps_of(number):
        shift, first = number * PERIOD_STEPS * STEP, number * len(transfers)
        for step, ending in zip(period["timestep_data"], endings, strict=True):
            start, active = step["start_cycle"] + shift, step["active_transfers"]
            yield (
                f'{{"start_cycle":{start},"end_cycle":{start + STEP},'
                f'"active_transfers":{text([first + offset for offset in active])},{ending}'
            )

    with path.open("w") as file:
        file.write(f'{{"common_info":{text(info)},"chips":{text(period["chips"])},"zones":[]')
        for key, items_of in (("noc_transfers", transfers_of), ("timestep_data", steps_of)):
            file.write(f',"{key}":[')
            file.writelines("," * (n > 0) + ",".join(items_of(n)) for n in periods)
            file.write("]")
        file.write("}")
    return len(periods) * PERIOD_STEPS


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("out", type=Path)
    parser.add_argument("--megabytes", type=float, default=900)
    parser.add_argument("--chips", type=int, default=8)
    options = parser.parse_args()
    steps = write(options.out, options.megabytes, options.chips)
    print(f"{options.out}: {options.out.stat().st_size / 1e6:.0f} MB, {steps} steps")


if __name__ == "__main__":
    main()
