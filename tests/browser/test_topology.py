import json
import random

import pytest
from playwright.sync_api import expect

from harness import clusters
from harness.browser import MARKUP

N300 = {0: {"at": [0, 0, 0, 0], "mmio": 3, "mask": 0b100001}, 1: {"at": [1, 0, 0, 0]}}
ON_BOARD = [(0, 8, 1, 0), (0, 9, 1, 1)]
FAR = 2**63 + 100


def two_hosts(folder, names=("cluster_descriptor_1_of_2", "cluster_descriptor_2_of_2")):
    """Two n300 cards, with a link from the first one's chip 1 to the second one's chip 0."""
    remote = [(1, 6, FAR, 7), (0, 1, 42, 2)]
    clusters.write(folder / f"{names[0]}.yaml", N300, ON_BOARD, remote, [(MARKUP, [0, 1])])
    back = [(0, 7, 2**63 + 1, 6)]
    clusters.write(
        folder / f"{names[1]}.yaml", N300, ON_BOARD, back, [("n300", [0, 1])], first_id=FAR
    )


def test_two_hosts_with_a_mesh(view, workspace):
    two_hosts(workspace.folder)
    mapping = "chips: {0: [%d, 1], 1: [%d, 0]}"
    for rank in (0, 1):
        name = f"physical_chip_mesh_coordinate_mapping_{rank + 1}_of_2.yaml"
        workspace.write(name, mapping % (rank, rank))
    viewer = view(workspace.folder)
    page = viewer.open("/topology")
    expect(viewer.answer).to_have_text(
        "4 Wormhole chips on 2 boards in 2 hosts, with 5 Ethernet links between them "
        "and 1 to chips elsewhere."
    )
    expect(page.get_by_text("Chips lie by tt-metal's mesh coordinates")).to_be_visible()
    expect(viewer.section("Host 0")).to_contain_text(f"1 \N{MULTIPLICATION SIGN} {MARKUP}")

    def chip(number, host):
        return page.get_by_role("button", name=f"Chip {number} of host {host}", exact=True).first

    right, left, below = (chip(*which).bounding_box() for which in [(0, 0), (1, 0), (0, 1)])
    assert left["x"] < right["x"] == below["x"] and left["y"] == right["y"] < below["y"]

    chip(0, 0).click()
    details = viewer.section("Chip 0 of host 0")
    for fact in [str(2**63), "over PCIe, device 3", "row 0, column 1", f"{MARKUP}, 0xb0"]:
        expect(details).to_contain_text(fact)
    # Wormhole's sixth row of Tensix nodes lies below its Ethernet row, at y = 7.
    expect(viewer.section("Harvesting")).to_contain_text("NoC rows 1, 7Nodes left64 of 80")
    expect(viewer.section("Ethernet").locator("tbody tr")).to_have_text(
        ["8, 9Chip 1 of host 00, 1", "1Elsewhere: 422"]
    )
    page.keyboard.press("j")
    expect(viewer.section("Chip 1 of host 0")).to_contain_text("through another chip")
    viewer.section("Ethernet").get_by_role("button", name="6", exact=True).click()
    expect(viewer.section("Connection")).to_contain_text("1 link between two hosts")
    expect(viewer.section("Connection").locator("td")).to_have_text(["channel 6", "channel 7"])
    page.go_back()
    expect(viewer.section("Chip 1 of host 0")).to_be_visible()

    page.keyboard.press("Escape")
    page.keyboard.press("+")
    expect(page.get_by_label("Zoom to fit")).to_have_text("140%")
    assert chip(0, 0).bounding_box()["width"] == pytest.approx(1.4 * right["width"], rel=0.05)
    page.get_by_role("button", name="Condensed").click()
    expect(page.get_by_text("Chips lie by host and board")).to_be_visible()
    assert chip(0, 0).bounding_box()["x"] < chip(1, 0).bounding_box()["x"]


def test_a_folder_of_unrelated_descriptors_lets_one_choose(view, workspace):
    folder = workspace.folder / "machines"
    two_hosts(folder, names=("a", "b"))
    # The same chips as `b`, on a day without the cable.
    clusters.write(folder / "c.yaml", N300, ON_BOARD, first_id=FAR)
    clusters.write(folder / "d.yaml", {0: {"mask": 0b11000000}, 1: {}}, arch="blackhole")
    clusters.write(folder / "e.yaml", {})
    (folder / "f.yaml").write_text(clusters.descriptor(N300, [(0, "eight", 1, 0)]))
    (folder / "notes.yaml").write_text("title: not a descriptor\n")
    (folder / "g.yaml").symlink_to(clusters.write(workspace.folder / "outside.yaml", N300))
    viewer = view(folder)
    viewer.expects_refusals = True
    page = viewer.open("/topology")
    choice = page.get_by_label("Cluster", exact=True)
    expect(choice.locator("option")).to_have_text(
        ["a (4 chips, 2 hosts)", "c (2 chips)", "d (2 chips)", "e (0 chips)", "f (unreadable)"]
    )
    choice.select_option("d")
    expect(viewer.answer).to_contain_text("They form 2 groups that no link joins")
    page.keyboard.press("j")
    expect(viewer.section("Harvesting")).to_contain_text("NoC columns 7, 10Nodes left120 of 140")
    choice.select_option("e")
    expect(page.get_by_text("e.yaml lists no chips")).to_be_visible()
    choice.select_option("f")
    expect(page.get_by_role("alert")).to_contain_text("f.yaml:13")
    expect(page.get_by_role("alert")).to_contain_text("eight")


def test_a_torus_without_coordinates_is_laid_out_from_its_links(view, workspace):
    ids = random.Random(1).sample(range(32), 32)
    links = [
        (ids[y * 8 + x], channel, ids[(y + down) % 4 * 8 + (x + right) % 8], channel + 2)
        for y in range(4)
        for x in range(8)
        for channel, (right, down) in enumerate([(1, 0), (0, 1)])
    ]
    file = clusters.write(workspace.folder / "torus.yaml", {chip: {} for chip in ids}, links)
    topology = view(file).api("topology/cluster")["topology"]
    cells = topology["mesh"]["cells"]
    assert topology["mesh"]["size"] == [8, 4] and len({tuple(cell) for cell in cells}) == 32
    lengths = [
        sum(abs(p - q) for p, q in zip(cells[a], cells[b], strict=True)) for a, _, b, _ in links
    ]
    assert sorted(lengths) == [1] * 52 + [3] * 8 + [7] * 4


def test_the_oldest_spelling_and_a_mapping_with_a_document_for_each_host(view, workspace):
    old = """
        arch: {0: Wormhole, 1: Wormhole, 2: Wormhole,}
        chips: {0: [0,0,0,0], 1: [1,0,0,0], 2: [2,0,0,0],}
        ethernet_connections: [
           [{chip: 0, chan: 8}, {chip: 1, chan: 0}, {routing_enabled: false}],
           [{chip: 1, chan: 0}, {chip: 0, chan: 8}],
           [{chip: 1, chan: 6}, {chip: 2, chan: 6}],
           [{chip: 1, chan: 7}, {chip: 9, chan: 7}],
        ]
        chips_with_mmio: [0]
        boardtype: {0: n300, 1: null}
        chip_to_bus_id: {0: "0x00c1", 1: 0x41}
    """
    file = workspace.write("cluster_descriptor.yaml", old)
    documents = (
        "chips: {0: [0, 0], 1: [0, 2], 2: [0, 1]}\n---\nchips: {0: [1, 2], 1: [1, 1], 2: [1, 0]}"
    )
    workspace.write("physical_chip_mesh_coordinate_mapping.yaml", documents)
    topology = view(file).api("topology/cluster")["topology"]
    facts = [(c["has_mmio"], c["board_type"], c["bus_id"], c["mesh"]) for c in topology["chips"]]
    assert facts == [
        (True, "n300", 193, [1, 2]),
        (False, None, 65, [1, 1]),
        (False, None, None, [1, 0]),
    ]
    assert topology["links"] == 2
    assert topology["connections"][0]["links"] == [{"channels": [8, 0], "routing": False}]
    assert [warning["kind"] for warning in topology["warnings"]] == ["unknown_chip"]


def test_one_hosts_mapping_is_not_taken_for_every_hosts(view, workspace):
    two_hosts(workspace.folder)
    workspace.write("physical_chip_mesh_coordinate_mapping.yaml", "chips: {0: [0, 0], 1: [0, 1]}")
    topology = view(workspace.folder).api("topology/cluster")["topology"]
    assert [chip["mesh"] for chip in topology["chips"]] == [None] * 4
    assert "a document for each of 2 hosts" in topology["warnings"][0]["message"]


def test_yaml_that_would_take_long_or_much_memory_is_refused(view, workspace):
    good = clusters.descriptor(N300, ON_BOARD)
    levels = [f"l{n}: &l{n} [{', '.join([f'*l{n - 1}'] * 9)}]" for n in range(1, 10)]
    files = {
        "aliases": "\n".join([good, "l0: &l0 [x]", *levels]),
        "depth": f"{good}deep: {'[' * 100_000}",
        "indents": good + "".join(f"{' ' * n}a:\n" for n in range(1000)),
        "size": f"{good}#{'x' * (3 << 20)}",
        "chips": clusters.descriptor({chip: {} for chip in range(2049)}),
        "cut": good[: good.index("ethernet_connections")],
    }
    for name, text in files.items():
        workspace.write(f"{name}_cluster_desc.yaml", text)
    server = view(workspace.folder).server
    for name in files:
        status, body = server.ask(f"/api/topology/cluster?cluster={name}_cluster_desc")
        assert status == 422 and f"{name}_cluster_desc.yaml" in json.loads(body)["error"]


def test_a_descriptor_cut_among_its_links_gets_a_warning(view, workspace):
    text = "arch: {0: wormhole_b0, 1: wormhole_b0}\nethernet_connections: []\n"
    viewer = view(workspace.write("cluster_descriptor.yaml", text))
    expect(viewer.open("/topology").get_by_text("may have been cut off").first).to_be_visible()
