"""Holds what a Compare view shows against `ttl-trace diff --json`."""

import math

from playwright.sync_api import expect

MINUS = "\N{MINUS SIGN}"
_MICROSECONDS = {"ns": 1e-3, "µs": 1, "ms": 1e3, "s": 1e6}
# The text of each cell, and then the row's colour.
_CELLS = """rows => rows.map(row => [
    ...[...row.children].map(cell => cell.textContent.trim()),
    row.querySelector('.bad, .good')?.className ?? null,
])"""


def percent(change):
    return f"{MINUS if change < 0 else '+'}{abs(change):,.1f}%"


def _cycles(figure):
    return "" if figure is None else f"{math.floor(figure + 0.5):,}"


def expect_kernels(viewer, diff, names, operation=0):
    """The headings, the totals, and just the lines that moved their thread by 1% or more."""
    for side, name in zip(("before", "after"), names, strict=True):
        section = viewer.section(side.title())
        expect(section.get_by_role("heading")).to_contain_text(f"{side.title()}: {name}")
        expect(section).to_contain_text(f"{_cycles(diff['total'][side])} cycles")
    expect(viewer.section("After")).to_contain_text(percent(diff["total"]["change_percent"]))
    expected = []
    for thread in diff["operations"][operation]["threads"]:
        whole = max(sum(it[side] or 0 for it in thread["lines"]) for side in ("before", "after"))
        for line in thread["lines"]:
            if abs((line["after"] or 0) - (line["before"] or 0)) >= max(whole, 1) / 100:
                change = line["change_percent"] or 0
                colour = "bad" if change >= 1 else "good" if change <= -1 else ""
                numbers = [str(line[key] or "") for key in ("line_before", "line_after")]
                expected.append([*numbers, _cycles(line["before"]), _cycles(line["after"]), colour])
    table = viewer.page.get_by_role("table", name="Comparison")
    rows = table.locator("tr:has(td:nth-child(7))").evaluate_all(_CELLS)
    assert sorted([r[0], r[3], r[2], r[5], r[7] or ""] for r in rows) == sorted(expected)
    return expected


def expect_ops(viewer, diff, names):
    """The headings, the total, and the first rows of what `diff` lists, with their colours."""
    runs = viewer.page.get_by_role("table", name="Runs").locator("tbody tr")
    expect(runs).to_contain_text([f"Before: {names[0]}", f"After: {names[1]}"])
    if (change := diff["device_time"]["change_percent"]) is not None:
        expect(runs.last).to_contain_text(percent(change) if change else "0.0%")
    grid = viewer.page.get_by_role("grid", name="Changes")
    expect(grid).to_have_attribute("aria-rowcount", str(len(diff["notable"])))
    if diff["notable"]:
        expect(viewer.rows("Changes").first).to_be_visible()
    for row, op in zip(viewer.rows("Changes").evaluate_all(_CELLS), diff["notable"], strict=False):
        assert (row[1], row[2]) == (op["name"][:200], f"{op['count']:,}")
        figure, unit = row[5].replace(MINUS, "-").replace(",", "").split()[:2]
        assert math.isclose(float(figure) * _MICROSECONDS[unit], op["difference_us"], rel_tol=0.006)
        assert row[-1] == ("bad" if op["difference_us"] > 0 else "good")
