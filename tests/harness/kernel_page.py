"""Compares what the Kernel page shows with a program of `ttl-trace lines --json`."""

from playwright.sync_api import expect

_ROWS = """(rows) => rows.map((row) => [
  Number(row.dataset.line),
  [...row.querySelector("[data-testid=costs]").children].map((cell) => cell.textContent),
])"""


def source_line(viewer, kernel, number):
    return viewer.section(f"Thread {kernel}").locator(f"[data-line='{number}']")


def expect_lines_of(viewer, program):
    """The page must be at the launch's source."""
    verdict, about = program["verdict"], "~" * program["savings_inferred"]
    expect(viewer.answer).to_contain_text(f"{program['duration']:,} cycles")
    hottest = viewer.answer.get_by_role("list", name="Hottest lines").get_by_role("listitem")
    expect(hottest).to_have_text(
        [
            f"saves {about}{hot['saving_percent']:.0f}%{hot['kernel']} line {hot['line']}"
            + (hot["source"] or "")
            for hot in verdict["lines"]
        ]
    )
    for advice in verdict["advice"]:
        expect(viewer.answer).to_contain_text(advice["message"].replace("`", ""))

    first = verdict["lines"][0]
    percent_a_cycle = first["saving_percent"] / max(1, first["saving_cycles"])
    for kernel in {thread["kernel"] for thread in program["threads"]}:
        riscs = [thread for thread in program["threads"] if thread["kernel"] == kernel]
        lines = program["compute"] if "TRISC" in riscs[0]["thread"] else riscs[0]["lines"]
        bound = "" if all(risc["complete"] for risc in riscs) else "≥"
        wanted = {}
        for line in lines:
            saves = line["saving_cycles"] * percent_a_cycle
            wanted[line["line"]] = [
                f"{about}{saves:.0f}%" if saves >= 0.5 else "",
                *(f"{bound}{n:,}" if n else "" for n in (line["own_cycles"], line["stall_cycles"])),
            ]
        rows = viewer.section(f"Thread {kernel}").locator("[data-line]")
        expect(rows.first).to_be_attached()
        assert {n: cells for n, cells in rows.evaluate_all(_ROWS) if len(cells) == 3} == wanted
