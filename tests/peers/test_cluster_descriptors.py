"""Every real cluster descriptor, against counts taken from its text with regular expressions."""

import json
import re
from pathlib import Path
from urllib.parse import urlencode

from harness import BINARIES
from harness.server import serving

MULTI_HOST = {"6u_dual_host": 2, "bh_qb_4x4": 4, "t3k_dual_host": 2}


def counted(files):
    def section(text, key):
        found = re.search(rf"^{key}:(.*?)(?=^\w|\Z)", text, re.M | re.S)
        return re.sub(r"#.*", "", found[1]) if found else ""

    texts = [file.read_text() for file in files]

    def find(key, pattern):
        return [hit for text in texts for hit in re.findall(pattern, section(text, key))]

    known = set(find("chip_unique_ids", r"\d+: (\d+)"))
    far = find("ethernet_connections_to_remote_devices", r"remote_chip_id: (\d+)")
    joined = sum(chip in known for chip in far)
    return {
        "hosts": len(files),
        "chips": len(find("arch", r"\d+:")),
        "boards": len(find("boards", "board_id")),
        "links": (len(find("ethernet_connections", "chan:")) + joined) // 2,
        "outside": len(far) - joined,
        "mmio": len(find("chips_with_mmio", r"\d+:")),
        "harvested": sum(int(m).bit_count() for m in find("harvesting", r"\bharvest_mask: (\d+)")),
    }


def read(topology):
    chips = topology["chips"]
    return {
        "hosts": len(topology["hosts"]),
        "chips": len(chips),
        "boards": len(topology["boards"]),
        "links": topology["links"],
        "outside": topology["outside_links"],
        "mmio": sum(chip["has_mmio"] for chip in chips),
        "harvested": sum(len(chip["harvesting"]["tensix"]) for chip in chips if chip["harvesting"]),
    }


def topologies(workspace, path):
    with serving(workspace, BINARIES / "ttl-trace", "serve", "--path", path) as server:
        for report in json.loads(server.ask("/api/catalog/list")[1])["reports"]:
            which = {"report": report["id"]}
            for listed in json.loads(server.ask(f"/api/topology/clusters?{urlencode(which)}")[1]):
                query = urlencode(which | {"cluster": listed["name"]})
                status, body = server.ask(f"/api/topology/cluster?{query}")
                assert status == 200, body
                yield str(Path(report["path"], listed["name"])), json.loads(body)["topology"]


def test_every_descriptor(workspace, shared_data):
    folder = shared_data / "cluster-desc"
    seen = []
    for name, topology in topologies(workspace, folder):
        files = [(folder / name).parent / host["file"] for host in topology["hosts"]]
        seen += files
        assert len(files) == next((n for stem, n in MULTI_HOST.items() if stem in name), 1), name
        assert read(topology) == counted(files), name
        for layout in ("mesh", "condensed"):
            cells = {tuple(cell) for cell in topology[layout]["cells"]}
            assert len(cells) == len(topology["chips"]), name
    assert sorted(seen) == sorted(folder.rglob("*.yaml"))


def test_the_descriptor_beside_each_memory_report(workspace, shared_data):
    files = sorted((shared_data / "memory-report").glob("*/cluster_descriptor.yaml"))
    assert files
    for file in files:
        [(_, topology)] = topologies(workspace, file.parent)
        assert read(topology) == counted([file]), file
        has_mapping = (file.parent / "physical_chip_mesh_coordinate_mapping.yaml").exists()
        assert any(chip["mesh"] for chip in topology["chips"]) == has_mapping
