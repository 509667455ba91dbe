"""A launch records its card's own positions, grid and DRAM, and whether it is a simulator."""

import json
import shutil

import pytest

from harness import EXAMPLES

COUNTERS = "--probes", "counters"


def cluster(workspace, arch, *masks):
    def by_chip(values):
        return "".join(f"  {chip}: {value}\n" for chip, value in enumerate(values))

    harvesting = (f"{{noc_translation: true, harvest_mask: {mask}}}" for mask in masks)
    text = f"arch:\n{by_chip([arch] * len(masks))}ethernet_connections: []\n"
    path = workspace.write(f"{arch}.yaml", f"{text}harvesting:\n{by_chip(harvesting)}")
    return {"FAKE_CLUSTER": path.name, "FAKE_CHIPS": list(range(len(masks)))}


def nodes(workspace):
    """For each chip, the positions in the order of the logical nodes, which the fake times by."""
    files = (workspace.logs / name for name in workspace.launches()[0]["counters"])
    chips = (json.loads(file.read_text())["riscs"] for file in files)
    in_order = (sorted(riscs, key=lambda risc: risc["kernel"]) for riscs in chips)
    return [[(risc["node"]["x"], risc["node"]["y"]) for risc in riscs] for riscs in in_order]


def test_counters_skip_each_wormholes_own_fused_rows(workspace, on_card):
    # The rows of a whole chip are 1 to 5 and 7 to 11.
    on_card("make((1, 7))(x, y)", *COUNTERS, env=cluster(workspace, "wormhole_b0", 65, 5))
    rows = [[y for _, y in chip] for chip in nodes(workspace)]
    assert rows == [[2, 3, 4, 5, 7, 9, 10], [2, 4, 5, 7, 8, 9, 10]]
    assert "fused off" not in workspace.trace("lines").stdout
    assert not list(workspace.folder.glob("umd_*"))


def test_counters_skip_a_blackholes_fused_columns(workspace, on_card):
    # The columns of a whole chip are 1 to 7 and 10 to 16.
    on_card("make((8, 1))(x, y)", *COUNTERS, env=cluster(workspace, "blackhole", 192))
    assert nodes(workspace) == [[(x, 2) for x in (1, 2, 3, 4, 5, 6, 11, 12)]]
    card = workspace.launches()[0]["card"]
    assert (card["grid"], card["dram_banks"], card["simulator"]) == ([11, 10], 7, False)


@pytest.mark.parametrize("descriptor", [None, "arch: {}\nethernet_connections: []\n", "]["])
def test_positions_that_are_not_known_are_said_to_be_assumed(workspace, on_card, descriptor):
    env = {"FAKE_CLUSTER": workspace.write("cluster.yaml", descriptor).name} if descriptor else {}
    text = on_card("move(x, y)", *COUNTERS, env=env).stdout
    assert "It is not known which nodes of the card are fused off" in " ".join(text.split())


def as_if_on(workspace, **card):
    """Makes the emulator's counters those of a Blackhole card."""
    workspace.ttlc("--arch=blackhole", *COUNTERS, EXAMPLES / "eltwise.py")
    (workspace.logs / "profile_log_device.csv").unlink()
    card = {"simulator": False, "grid": [11, 10], "dram_banks": 8, "profiler_buffer": 1000} | card
    launch = workspace.launches()[0] | {"device": "card", "card": card | {"workers": []}}
    (workspace.logs / "launches.jsonl").write_text(json.dumps(launch) + "\n")


def test_the_verdict_uses_the_cards_own_grid_and_banks(workspace):
    as_if_on(workspace, grid=[13, 10], dram_banks=7)
    verdict = workspace.trace_json("lines")["programs"][0]["verdict"]
    dram, math = verdict["dram"], verdict["math"]
    # Tenstorrent gives 448 GB/s for the p100, which has 7 banks.
    assert dram["percent_of_peak"] == pytest.approx(100 * dram["gb_per_s"] / 448)
    assert math["percent_of_chip"] == pytest.approx(math["percent_of_nodes_used"] * 4 / 130)
    text = " ".join(workspace.trace("lines").stdout.split())
    assert "of the chip's 448 GB/s" in text and "assume the chip's nominal clock" in text
    assert workspace.trace_json("summary")["max_compute_cores"] == 130


def test_a_simulator_gets_counts_but_no_verdict(workspace):
    as_if_on(workspace, simulator=True)
    report = workspace.trace_json("lines")
    [program] = report["programs"]
    assert (report["origin"], report["freq_mhz"], program["verdict"]) == ("simulated", None, None)
    # Each of 4 nodes has 2 x 2 blocks.
    assert 16 in [line["count"] for line in program["threads"][0]["lines"]]
    for command in ("lines", "zones", "summary"):
        text = " ".join(workspace.trace(command).stdout.split())
        assert "from a simulator, whose cycles mean nothing" in text
        assert not any(word in text for word in ("on a card", "Advice", "ROOFLINE", "GB/s"))
    shutil.copytree(workspace.logs, workspace.folder / "before")
    gate = workspace.trace("diff", "before", workspace.logs, "--fail-above=5", status=1)
    assert "a simulator's cycles cannot be compared" in gate.stdout + gate.stderr


def test_a_simulator_is_known_by_tt_metals_variable(on_card):
    result = on_card("move(x, y)", *COUNTERS, env={"TT_METAL_SIMULATOR": "libttsim.so"})
    assert "from a simulator" in result.stdout
