"""Holds the figures on the memory pages against those of `ttl-trace memory --json`."""

import re
from collections import Counter
from decimal import ROUND_HALF_UP, Decimal

from playwright.sync_api import expect

_NAMES = {"l1": "L1", "dram": "DRAM"}
_KINDS = {
    "operands": "inputs and outputs",
    "temporaries": "temporaries",
    "circular_buffers": "circular buffers",
    "needed_later": "needed later",
    "stale": "past last use",
    "unread": "never read",
}


def rounded(size):
    """Three digits, in powers of 1024."""
    power = max(0, size.bit_length() - 1) // 10
    if power == 0:
        return f"{size:,} B"
    value = Decimal(size) / 1024**power
    step = Decimal("1" if value >= 100 else "0.1" if value >= 10 else "0.01")
    return f"{value.quantize(step, ROUND_HALF_UP):,} {' KMG'[power]}iB"


def _peak_figure(peak, show):
    if peak["unlisted_bytes"]:
        return "~" + rounded(peak["bytes"] + peak["unlisted_bytes"])
    return ("" if peak["complete"] else "≥ ") + show(peak["bytes"])


def _starts_with(id):
    return re.compile(rf"^(in )?{id} ")


def compare_pages(viewer, workspace, path, rank=None):
    flags, params = ([], {}) if rank is None else (["--rank", str(rank)], {"rank": rank})

    def command(*more):
        return workspace.trace_json("memory", "--path", path, *flags, *more)

    summary = command("--all")
    peaks = [summary[name] for name in ("peak_l1", "peak_dram") if summary[name]["bytes"]]
    detail = command("--op", str(peaks[0]["operation_id"]))
    page = viewer.open("/overview", **params)
    tabs = page.get_by_role("navigation", name="Pages")
    _overview(viewer, summary, peaks)
    tabs.get_by_role("link", name="Operations").click()
    _operations(viewer, summary, peaks[0], detail)
    viewer.answer.get_by_role("link", name="Graph").click()
    _graph(viewer, summary, detail)
    tabs.get_by_role("link", name="Tensors").click()
    _tensors(viewer, summary, peaks)
    for peak in peaks:
        tabs.get_by_role("link", name="Overview").click()
        page.get_by_role("link", name=re.compile(f"^{_NAMES[peak['memory']]} peak")).click()
        _buffers(viewer, summary, peak)
    expect(page.get_by_role("alert")).to_have_count(0)


def _overview(viewer, summary, peaks):
    for peak in peaks:
        name = _NAMES[peak["memory"]]
        figure = viewer.page.get_by_role("link", name=re.compile(f"^{name} peak"))
        expect(figure.locator("b")).to_have_text(_peak_figure(peak, rounded))
        expect(figure).to_contain_text(f"in operation {peak['operation_id']} ")
    for failure, note in zip(summary["failures"], _notes(viewer, summary), strict=True):
        expect(note.locator("dd")).to_have_text([failure["explanation"], failure["cure"]])
    if summary["tightest"]:
        fills = viewer.section("What fills L1")
        rows = [
            re.compile(rf"^{tight['operation_id']} .*{re.escape(rounded(tight['bytes']))}$")
            for tight in summary["tightest"][:5]
        ]
        expect(fills.get_by_role("row")).to_have_text(rows)
        gains = [late["off_peak"] for late in summary["late_tensors"] if late["memory"] == "l1"]
        expect(fills.get_by_text("That takes")).to_have_text(
            [f"That takes {gain:,} B off the L1 peak." for gain in gains if gain][:3]
        )


def _notes(viewer, summary):
    notes = viewer.page.get_by_test_id("failure")
    expect(notes).to_have_count(len(summary["failures"]))
    return notes.all()


def _operations(viewer, summary, peak, detail):
    expect(viewer.answer).to_contain_text(f"{summary['operations']:,} operations")
    expect(viewer.answer).to_contain_text(
        re.compile(rf"fullest in .* at [≥~ ]*{peak['bytes']:,} B")
    )
    for at in range(min(3, summary["operations"])):
        cells = viewer.rows("Operations").nth(at).get_by_role("gridcell")
        for column, memory in [(-3, "l1"), (-2, "dram")]:
            expect(cells.nth(column)).to_contain_text(rounded(summary["all"][memory][at]["bytes"]))
    viewer.answer.get_by_role("link", name=_starts_with(peak["operation_id"])).first.click()
    for memory, name in _NAMES.items():
        figure = rf"{name} reaches [≥~ ]*{detail[memory]['bytes']:,} B"
        expect(viewer.answer).to_contain_text(re.compile(figure))
    operands = viewer.section("Inputs and outputs").locator("tbody tr")
    expect(operands).to_contain_text([f"tensor {t['id']}" for t in _operands(detail)])


def _operands(detail):
    return detail["inputs"] + detail["outputs"]


def _graph(viewer, summary, detail):
    expect(viewer.answer).to_contain_text(f"{summary['operations']:,} operations")
    id = detail["operation"]["id"]
    expect(viewer.section("Operation").get_by_role("link")).to_have_text(_starts_with(id))
    writers = [edge["from"] for edge in summary["all"]["edges"] if edge["to"] == id]
    expect(viewer.section("Inputs").locator("p")).to_have_text(
        [re.compile(f"^from {writer or 'outside'} ") for writer in writers]
    )


def _tensors(viewer, summary, peaks):
    tensors = summary["all"]["tensors"]
    expect(viewer.answer).to_contain_text(f"{summary['tensors']:,} tensors")
    for memory, count in Counter(tensor["memory"] for tensor in tensors).items():
        if memory in _NAMES:
            expect(viewer.answer).to_contain_text(f"{count:,} in {_NAMES[memory]}")
    late = sum(tensor["late_deallocation"] for tensor in tensors)
    expect(viewer.page.get_by_label(f"Late deallocation ({late:,})")).to_be_visible()
    many = summary["high_consumer_tensors"]
    expect(viewer.page.get_by_label(f"High consumers ({many:,})")).to_be_visible()
    expect(viewer.answer.get_by_role("link")).to_have_text(
        [
            f"Freeing all takes {gain:,} B off the {_NAMES[peak['memory']]} peak."
            for peak in peaks
            if (gain := peak["off_peak_if_all_freed"])
        ]
    )


def _buffers(viewer, summary, peak):
    figure = _peak_figure(peak, lambda size: f"{size:,} B")
    expect(viewer.answer.locator("strong").first).to_have_text(figure)
    expect(viewer.answer.get_by_role("link").first).to_have_text(_starts_with(peak["operation_id"]))
    kinds = viewer.page.get_by_role("table", name="Kinds").get_by_role("row")
    expect(kinds).to_have_count(sum(size != 0 for size in peak["parts"].values()))
    for kind, size in peak["parts"].items():
        if size:
            expect(kinds.filter(has_text=_KINDS[kind])).to_contain_text(f"{size:,} B")
    bank = (peak["memory"], peak["device"])
    held = [it for it in summary["all"]["buffers"] if (it["memory"], it["device"]) == bank]
    expect(viewer.page.get_by_text(f"Tensor ({len(held):,} listed)")).to_be_visible()
    late = sum(buffer["idle_operations"] > 0 for buffer in held)
    said = f"past their last use: {late:,} tensor" if late else "No tensor stays in"
    expect(viewer.section("What to free")).to_contain_text(said)
