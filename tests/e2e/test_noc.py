"""`ttl-trace noc` on traces made here."""

import json

import pytest

ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"
BANKS = [(0, 11), (0, 1), (0, 5), (0, 7), (5, 1), (5, 11)]


def reader(node, tiles, interval=40):
    """One kernel that reads `tiles` interleaved tiles and waits for them."""
    common = {"proc": "NCRISC", "sx": node[0], "sy": node[1]}
    records = [common | {"timestamp": 0, "zone": "NCRISC-KERNEL", "zone_phase": "ZONE_START"}]
    for tile in range(tiles):
        dx, dy = BANKS[tile % len(BANKS)]
        read = {"type": "READ", "noc": "NOC_0", "dx": dx, "dy": dy, "num_bytes": 2048}
        records.append(common | read | {"timestamp": 100 + tile * interval})
    return records


def save(workspace, name, records):
    return workspace.write(f"logs/{name}", json.dumps(records))


@pytest.fixture
def two_operations(workspace):
    save(workspace, "noc_trace_dev0_Add_ID1024.json", reader((1, 1), 6))
    crowd = [record for y in (1, 2, 3, 4) for record in reader((1, y), 60)]
    save(workspace, "noc_trace_dev0_Copy_ID10240.json", crowd)
    save(workspace, "noc_trace_dev1_Copy_ID10241.json", reader((1, 1), 6))
    return workspace.folder / "logs"


def test_a_column_of_readers_is_bound_by_the_column(workspace, two_operations):
    traces = workspace.trace_json("noc", "--path", two_operations)["traces"]
    assert [trace["run_host_id"] for trace in traces] == [1024, 10240, 10241]
    crowd = traces[1]
    assert (crowd["transfers"], crowd["dram"]["bytes"]) == (240, 240 * 2048)
    assert crowd["measured_cycles"] is None
    # No bank is in rows 2 to 4, so the tiles of three readers all go from (1,1) to (1,2).
    link = crowd["hottest_links"][0]
    assert (link["direction"], link["from"], link["transfers"]) == ("south", {"x": 1, "y": 1}, 180)
    assert 180 * 65 < crowd["estimated_cycles"] < 180 * 65 * 1.3
    assert 75 < link["utilisation_percent"] <= 100
    assert crowd["congestion_cycles"] > crowd["estimated_cycles"] / 2


def test_the_text_fits_a_terminal_and_says_what_is_modelled(workspace, two_operations):
    text = workspace.trace("noc", "--path", two_operations).stdout
    assert max(map(len, text.splitlines())) <= 100
    assert "modelled" in text.splitlines()[1]
    assert "180 x READ by NCRISC in NCRISC-KERNEL" in text
    assert "Measured    unknown" in text


def test_a_folder_gets_a_timeline_an_operation_and_a_manifest(workspace, two_operations):
    kept = {"global_call_count": 7, "file": "Earlier_ID7.npeviz"}
    manifest = workspace.write("npe_viz/manifest.json", json.dumps([kept]))
    for _ in range(2):
        workspace.trace("noc", "--path", two_operations, "-o", "npe_viz")
    assert json.loads(manifest.read_text()) == [
        {"global_call_count": 1024, "file": "Add_ID1024.npeviz.zst"},
        {"global_call_count": 10240, "file": "Copy_ID10240.npeviz.zst"},
        {"global_call_count": 10241, "file": "Copy_ID10240.npeviz.zst"},
        kept,
    ]
    assert (manifest.parent / "Add_ID1024.npeviz.zst").read_bytes().startswith(ZSTD_MAGIC)
    assert len(list(manifest.parent.iterdir())) == 3


def test_a_long_timeline_is_also_split_and_the_parts_make_the_whole(workspace):
    save(workspace, "slow.json", reader((1, 1), 40, interval=10_000))
    workspace.trace("noc", "--path", "logs", "-o", "slow.npeviz")
    whole, *parts = (
        json.loads(path.read_text()) for path in sorted(workspace.folder.glob("slow*"))
    )
    assert [part["common_info"]["split_info"]["split_index"] for part in parts] == [0, 1]
    assert [step for part in parts for step in part["timestep_data"]] == whole["timestep_data"]
    for timeline in (whole, *parts):
        active = {id for step in timeline["timestep_data"] for id in step["active_transfers"]}
        assert active == {transfer["id"] for transfer in timeline["noc_transfers"]}

    workspace.trace("noc", "--path", "logs", "-o", "slow.npeviz", "--step", "256")
    assert [path.name for path in workspace.folder.glob("slow*")] == ["slow.npeviz"]


def test_the_device_log_names_the_chip_and_arch_overrides_it(workspace):
    read = {"type": "READ", "noc": "NOC_0", "dx": 2, "dy": 3, "num_bytes": 64, "timestamp": 0}
    save(workspace, "noc_trace_dev0_ID0.json", [read | {"proc": "BRISC", "sx": 1, "sy": 2}])
    columns = "PCIe slot, core_x, core_y, RISC processor type, timer_id, time[cycles since reset]"
    workspace.write(
        "logs/profile_log_device.csv", f"ARCH: blackhole, CHIP_FREQ[MHz]: 1350\n{columns}\n"
    )
    logged = workspace.trace_json("noc", "--path", "logs")
    forced = workspace.trace_json("noc", "--path", "logs", "--arch", "wormhole")
    # tt-metal's microbenchmarks of such a read.
    assert logged["traces"][0]["estimated_cycles"] == pytest.approx(373, rel=0.05)
    assert forced["traces"][0]["estimated_cycles"] == pytest.approx(293, rel=0.05)
    assert logged["warnings"] == []
    assert [warning["kind"] for warning in forced["warnings"]] == ["arch_mismatch"]


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["--arch", "grayskull"], 1, "Grayskull has no NoC timing model"),
        (["--arch", "quasar"], 2, "unknown chip 'quasar'"),
        (["-o", "one.npeviz"], 1, "name a folder after -o"),
        (["-o", "out", "--step", "0"], 2, "--step"),
    ],
)
def test_what_cannot_be_done_is_refused(workspace, two_operations, arguments, status, message):
    result = workspace.trace("noc", "--path", two_operations, *arguments, status=status)
    assert message in result.stderr
    assert [path.name for path in workspace.folder.iterdir()] == ["logs"]


def test_a_trace_is_never_overwritten(workspace):
    trace = save(workspace, "mine.json", reader((1, 1), 2))
    before = trace.read_bytes()
    result = workspace.trace("noc", "--path", trace, "-o", trace, status=1)
    assert "is being read" in result.stderr
    assert trace.read_bytes() == before
