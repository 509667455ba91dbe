import gzip
import json
import re
import shutil

import pytest
from playwright.sync_api import expect

from harness import EXAMPLES, ops_csv
from harness.browser import MARKUP
from harness.logs import event, kernel, traced_kernel, write_log, write_trace, zone

# Its figures are worked out in viz/analysis/tests/analysis/line_report.rs.
FIXTURE = EXAMPLES.parent / "viz/analysis/tests/fixtures/version-1"
PROGRAM = """
    def read():
        with a.reserve() as block:
            tx = ttl.copy(x[i], block)
            tx.wait()
"""


def fixture_run(folder):
    shutil.copytree(FIXTURE, folder)
    markup = json.dumps(MARKUP)[1:-1]
    for file, old, new in [
        ("launches.jsonl", '"square"', f'"{markup}"'),
        ("kernels/square/site_map.json", "tx.wait()", f"tx.wait()  # {markup}"),
    ]:
        (folder / file).write_text((folder / file).read_text().replace(old, new))
    for thread in ("read", "compute"):
        lines = [f"{thread}_{number}(); // {MARKUP}\n" for number in range(1, 46)]
        (folder / f"kernels/square/{thread}.cpp").write_text("".join(lines))
    return folder


def thread(risc, zones, start=1000, **where):
    """A kernel that runs `zones`, given as (name, cycles), one after the other."""
    rows, time = [], start
    for name, cycles in zones:
        rows += zone(name, time, cycles, risc=risc, **where)
        time += cycles
    return kernel(start, time - start, rows, risc=risc, **where)


def line(viewer, number):
    return viewer.section("Source").locator(f"[data-line='{number}']")


def costs(viewer, number):
    """Its saving, own cost and stalls."""
    return line(viewer, number).get_by_test_id("costs").locator("> *")


def show(page, view):
    page.get_by_role("group", name="View").get_by_role("button", name=view).click()


def cells(row):
    return row.get_by_role("gridcell")


def test_source_heat_and_the_way_to_the_cpp_and_back(view, workspace):
    viewer = view(fixture_run(workspace.folder / "run"))
    page = viewer.open("/kernel")
    for text in [
        MARKUP,
        "60,000 cycles (60.0 µs) on 2 nodes",
        "modelled",
        "Spread the work evenly",
    ]:
        expect(viewer.answer).to_contain_text(text)
    expect(viewer.answer).to_contain_text("limited by uneven work: the reader read (NCRISC)")
    # Of 44,000 cycles: 2,000, 40,000 and 2,000; then the 6,400 that 200 tiles need, and the rest.
    expect(page.get_by_label("NCRISC: work 4.5%, NoC wait 90.9%, buffer wait 4.5%")).to_be_visible()
    expect(
        page.get_by_label("TRISC_1: work ~14.5%, NoC wait 0.0%, buffer wait ~85.5%")
    ).to_be_visible()
    expect(costs(viewer, 5)).to_have_text(["", "", "40,000"])
    expect(line(viewer, 5)).to_contain_text(f"tx.wait()  # {MARKUP}waits for its transfers")
    expect(line(viewer, 10)).to_contain_text("dead code")

    cpp = viewer.section("Generated C++")
    marked = cpp.locator("[aria-current] > :first-child")
    viewer.answer.get_by_role("button", name="read line 4").click()
    expect(line(viewer, 4)).to_have_attribute("aria-current", "true")
    page.keyboard.press("j")
    expect(marked).to_have_text(["30", "31", "32", "33", "34"])
    expect(
        page.get_by_role("table", name="Line 5").locator("tbody tr").first.locator("td")
    ).to_have_text(["NCRISC", "40,000", "90.9%", "100", "400", "380\N{EN DASH}450"])
    cpp.locator("[data-cpp-line='41']").click()
    expect(line(viewer, 3)).to_have_attribute("aria-current", "true")
    expect(cpp).to_contain_text("line 3 is in 2 places")

    # The reader's reserve is freed by the compute thread's pop, and the other way round.
    expect(line(viewer, 9)).to_have_attribute("data-other-end", "true")
    line(viewer, 3).get_by_role("button", name="compute line 9").first.click()
    expect(line(viewer, 9)).to_contain_text("for x_dfb, filled by read line 3")
    expect(cpp).to_contain_text("compute_10();")
    page.keyboard.press("j")
    expect(line(viewer, 11)).to_have_attribute("aria-current", "true")
    page.go_back()
    expect(line(viewer, 3)).to_have_attribute("aria-current", "true")

    show(page, "Nodes")
    expect(cells(viewer.rows("Nodes"))).to_have_text(
        ["(0,0) at NoC (1,1)", "3,000", "(1,0) at NoC (2,1)", "\N{EN DASH}"]
    )
    page.get_by_label("Figure").select_option("Kernel time")
    expect(cells(viewer.rows("Nodes").first)).to_have_text(
        ["(0,0) at NoC (1,1)", "59,950", "60,000", "60,000"]
    )
    expect(
        page.get_by_label("Heat map of the nodes").locator("[data-node='2,1'] text")
    ).to_have_text("50")

    hottest = viewer.api("kernel/hottest")
    first = hottest["lines"][0]
    # The copy and its wait take 40,100 cycles of the 48,000 that are not probes.
    assert (first["file"], first["line"], first["risc"]) == ("square.py", 4, "NCRISC")
    assert first["percent"] == pytest.approx(100 * 40.1 / 48, abs=0.5)
    assert hottest["origin"] == "modelled"


def test_the_hottest_lines_are_in_order_also_where_none_would_save_much(view, workspace):
    # The writer has the costliest line, but only the reader's can shorten the launch, by 0.8%.
    reader = thread("NCRISC", [("read_L3", 60_000), ("read_L4", 40_000)])
    viewer = view(write_log(workspace.logs, reader + thread("BRISC", [("write_L8", 99_200)])))
    viewer.open("/kernel")
    expect(viewer.answer.get_by_role("listitem")).to_have_text(
        ["saves ~1%read line 3", "saves ~1%read line 4", "saves ~0%write line 8"]
    )
    viewer.open("/overview")
    expect(viewer.section("Slowest lines").locator("tr")).to_contain_text(
        ["read:3", "read:4", "write:8"]
    )


def many_launches(folder):
    """Launch n takes 100 + n cycles on one node, but launch 700 takes 5,000 on a second."""
    rows = []
    for n in range(1200):
        where = {"launch": 1024 * (n + 1), "start": 10_000 * (n + 1)}
        rows += thread("BRISC", [(MARKUP, 60), ("ttl_save", 40 + n)], **where)
        if n == 700:
            rows += thread("BRISC", [(MARKUP, 1000), ("ttl_save", 4000)], node=(2, 1), **where)
    return write_log(folder, rows)


def test_a_plain_log_of_many_launches(view, workspace):
    many_launches(workspace.logs)
    reads = [event("READ", 7_010_001 + n, (0, 1), 2048, risc="BRISC") for n in range(3)]
    write_trace(
        workspace.logs, traced_kernel(7_010_000, 7_010_800, reads, risc="BRISC"), 701 * 1024
    )
    ops = [ops_csv.op("Matmul" if n == 700 else "Add", 100) for n in range(1200)]
    ops_csv.write(workspace.logs / "ops_perf_results.csv", ops)
    viewer = view(workspace.logs)
    page = viewer.open("/kernel")
    expect(viewer.answer).to_contain_text("Matmul5,000 cycles (5.00 µs) on 2 nodes")
    expect(viewer.answer).not_to_contain_text("modelled")
    for name, address in [("Ops row 702", "row=702"), ("NoC traffic", "launch=701")]:
        assert address in page.get_by_role("link", name=name).get_attribute("href")
    # 1,200 launches take 100 to 1,299 cycles, of which the Matmul's 800 give way to 5,000.
    expect(cells(viewer.rows("Operations").first)).to_contain_text(["Add", "1,199", "838,600"])
    show(page, "Zones")
    marked = viewer.rows("Zones").filter(has_text=MARKUP)
    expect(cells(marked)).to_contain_text([MARKUP, "BRISC", "2", "1,060", "60", "1,000", "(2,1)"])
    marked.click()
    expect(page.get_by_title("Open the heat map of the nodes")).to_contain_text("60 to 1K")
    show(page, "Signposts")
    expect(cells(viewer.rows("Signposts"))).to_have_text(
        ["save", "BRISC", "2", "4,740", "4,740", "2,370", "740", "4,000"]
    )
    show(page, "Summary")
    expect(viewer.section("Kernel time").locator("td")).to_have_text(["BRISC", "800", "5,000"])
    expect(viewer.section("NoC traffic")).to_contain_text("DRAM read6.00 KiB3")

    page.keyboard.press("]")
    expect(viewer.answer).to_contain_text("Add801 cycles")
    expect(viewer.section("NoC traffic")).to_contain_text("Not recorded")
    show(page, "Launches")
    page.get_by_role("button", name="Cycles").click()
    expect(cells(viewer.rows("Launches").nth(1))).to_contain_text(
        ["1200", "Add", "1228800", "1,299"]
    )
    viewer.rows("Launches").nth(1).click()
    expect(viewer.answer).to_contain_text("1,299 cycles")

    viewer.open("/kernel", call=2048)
    expect(viewer.answer).to_contain_text("101 cycles")
    viewer.expects_refusals = True
    viewer.open("/kernel", launch=1201)
    expect(page.get_by_role("alert")).to_have_text("There is no launch 1201, only 1 to 1200.")


@pytest.mark.parametrize("form", ["plain", "gzip", "bom"])
def test_each_launch_has_its_own_rows_wherever_they_lie(view, workspace, form):
    log = many_launches(workspace.logs)
    late = zone("late", 10_010, 7, launch=1024)
    replays = [
        row
        for replay, chip in [(1, 0), (2, 0), (2, 1)]
        for row in kernel(20_000_000 * replay, 10 * replay + chip, trace=(0, replay), chip=chip)
    ]
    extra = write_log(workspace.folder / "extra", late + replays).read_text().split("\n", 2)[2]
    text = (log.read_text() + extra).encode()
    log.write_bytes(
        {"plain": text, "gzip": gzip.compress(text), "bom": b"\xef\xbb\xbf" + text}[form]
    )
    viewer = view(log)

    def totals(launch):
        report = viewer.api("kernel/zones", launch=launch)
        assert report["warnings"] == []
        return {row["name"]: row["total"] for row in report["zones"]}

    assert (totals(1)["late"], totals(1)["ttl_save"]) == (7, 40)
    assert [totals(n)["BRISC-KERNEL"] for n in (600, 1200, 1201, 1202, 1203)] == [
        699,
        1299,
        10,
        20,
        21,
    ]


def test_tt_langs_zone_names_and_two_runs_side_by_side(view, workspace):
    before, after = workspace.folder / "before", workspace.folder / "after"
    write_log(
        before, thread("NCRISC", [("read_L2_cb_reserve", 100), ("read_L3", 100), ("read_L4", 800)])
    )
    zones = [("read_L2", 50), ("read_L3_cb_reserve", 100), ("read_L4", 150), ("read_L5", 200)]
    write_log(after, thread("NCRISC", zones))
    viewer = view(before)
    viewer.open("/kernel", line=4, risc="NCRISC")
    expect(line(viewer, 4)).to_contain_text("800no source text")
    expect(viewer.page.get_by_text("copy the program into the logs folder").first).to_be_visible()

    workspace.write("before/program.py", PROGRAM)
    workspace.write(
        "after/program.py", PROGRAM.replace("        with", "        i = pick()\n        with")
    )
    viewer = view(before, after)
    page = viewer.open("/kernel", view="compare", all_lines=1)
    expect(viewer.section("After")).to_contain_text("500 cycles \N{MINUS SIGN}50.0%")
    rows = page.get_by_role("table", name="Comparison").locator("tbody tr")
    expect(rows.nth(1).locator("td")).to_have_text(["", "", "", "2", "i = pick()", "50", "added"])
    expect(rows.nth(4).locator("td")).to_have_text(
        ["4", "tx.wait()", "800", "5", "tx.wait()", "200", "\N{MINUS SIGN}75.0%"]
    )
    page.get_by_role("button", name="Swap sides").click()
    expect(viewer.section("After")).to_contain_text("1,000 cycles +100.0%")
    expect(rows.nth(1).locator("td")).to_have_text(["2", "i = pick()", "50", "", "", "", "removed"])


def test_an_emulator_run_agrees_with_the_command_and_follows_the_range(view, emulator_run):
    programs = emulator_run.trace_json("lines")["programs"]
    viewer = view(emulator_run.folder)
    launches = viewer.api("kernel/launches")["rows"]
    profiled = [row for row in launches if row["has_lines"]]
    summary = emulator_run.trace_json("summary")["programs"]
    times = [max(program["kernel_cycles"].values()) for program in summary]
    assert [row["cycles"] for row in profiled] == times
    for row, program in zip(profiled, programs, strict=True):
        source = viewer.api("kernel/launch", launch=row["launch"])["chosen"]["source"]
        assert (source["verdict"], source["cycles"]) == (program["verdict"], program["duration"])

    operation = profiled[1]["operation"]
    slowest = viewer.api("kernel/hottest", first=operation, last=operation)["slowest"]
    assert [row["launch"] for row in slowest] == [profiled[1]["launch"]]
    page = viewer.open("/kernel", first=operation, last=operation)
    expect(viewer.answer).to_contain_text(f"{times[1]:,} cycles")
    expect(page.get_by_role("link", name=f"Operation {operation}")).to_be_visible()
    viewer.section("Source").get_by_text("result.store(value * value)").click()
    expect(viewer.section("Generated C++").locator("[aria-current]").first).to_be_visible()
    show(page, "Compare")
    expect(viewer.section("Before")).to_contain_text(f"{times[0]:,} cycles")


def test_signposts_lead_to_their_source(view, workspace):
    workspace.ttlc("--signpost-profile", EXAMPLES / "signposts.py")
    [load] = [row for row in workspace.trace_json("signposts")["zones"] if row["name"] == "load"]
    viewer = view(workspace.logs)
    viewer.open("/kernel")
    viewer.rows("Signposts").filter(has_text="load").get_by_role("button").click()
    expect(viewer.section("Source").locator("[aria-current]")).to_contain_text(
        f'with ttl.signpost("load"):load: {load["net"]:,} cycles on NCRISC'
    )


def test_metalium_kernels_show_their_own_cpp(view, workspace):
    workspace.ttlc("--probes", "exact", EXAMPLES / "metalium/add.py")
    viewer = view(workspace.logs)
    page = viewer.open("/kernel")
    expect(viewer.answer).to_contain_text("limited by DRAM latency")
    barrier = viewer.section("Source").locator("[data-line]", has_text="noc_async_read_barrier")
    barrier.click()
    expect(page.get_by_role("table", name="Line 19")).to_contain_text("NCRISC")
    expect(viewer.section("Generated C++")).to_have_count(0)


@pytest.mark.parametrize(
    "way", ["cpp_name", "cpp_path", "cpp_link", "kernels_name", "kernels_link", "counters_link"]
)
def test_no_record_leads_out_of_the_logs_folder(view, workspace, way):
    run, other = fixture_run(workspace.folder / "run"), fixture_run(workspace.folder / "other")
    secret = workspace.write("other/kernels/square/read.cpp", "secret")
    server = view(run).server

    def edit(file, old, new):
        (run / file).write_text((run / file).read_text().replace(old, json.dumps(str(new))))

    def link(name):
        (run / name).rename(workspace.folder / "moved")
        (run / name).symlink_to(other / name)

    site_map = "kernels/square/site_map.json"
    {
        "cpp_name": lambda: edit(site_map, '"read.cpp"', "../../../other/kernels/square/read.cpp"),
        "cpp_path": lambda: edit(site_map, '"read.cpp"', secret),
        "cpp_link": lambda: link("kernels/square/read.cpp"),
        "kernels_name": lambda: edit(
            "launches.jsonl", '"kernels/square"', "../other/kernels/square"
        ),
        "kernels_link": lambda: link("kernels"),
        "counters_link": lambda: link("counters/1.json"),
    }[way]()
    status, body = server.ask("/api/kernel/cpp?launch=1&thread=0")
    assert status == 422 and b"secret" not in body
    assert b"leads out of" in body or b"lies outside" in body


def test_a_replays_row_leads_to_its_own_launch_and_trace(view, workspace):
    replays = {1: 1000, 2: 10_000, 3: 2000}
    zones = [kernel(100_000 * n, cycles, trace=(0, n)) for n, cycles in replays.items()]
    write_log(workspace.logs, [row for rows in zones for row in rows])
    for n, cycles in replays.items():
        trace = write_trace(
            workspace.logs, traced_kernel(0, cycles, [event("READ", 9, (0, 11), 64)])
        )
        trace.rename(trace.with_stem(f"{trace.stem}_traceID{n}"))
    rows = [
        ops_csv.op("Matmul", ns, replay=n) | {"GLOBAL CALL COUNT": 1024}
        for n, ns in replays.items()
    ]
    ops_csv.write(workspace.logs / "ops_perf_results.csv", rows)
    viewer = view(workspace.logs)
    assert [row["kernel_us"] for row in viewer.api("npe/sources")["rows"]] == [1, 10, 2]
    assert viewer.api("npe/choice", call=1024, replay=2)["chosen"]["row"] == 3
    assert viewer.api("timeline/launch", call=1024, replay=2)["position"] == 1
    page = viewer.open("/performance", row=3)
    page.get_by_role("complementary").locator("a[href*='/kernel?'][href*='launch=2']").click()
    expect(viewer.answer).to_contain_text("10,000 cycles")


def test_a_launch_has_one_number_on_every_page(view, workspace):
    # Two chips share an id, which the first uses twice, and the second chip's clock is behind.
    launches = [(0, 5000, 100), (1, 90, 200), (0, 9000, 300)]
    write_log(workspace.logs, [r for c, at, n in launches for r in kernel(at, n, chip=c, launch=7)])
    viewer = view(workspace.logs)
    for number, (_, _, cycles) in enumerate(launches, 1):
        page = viewer.open("/kernel", launch=number)
        expect(viewer.answer).to_contain_text(f"{cycles} cycles")
        page.get_by_role("main").get_by_role("link", name="Timeline").click()
        chosen = page.get_by_label("Launch", exact=True).locator("option:checked")
        expect(chosen).to_have_text(re.compile(rf"^{number}\. .* {cycles + 10} ns"))


def test_profiling_again_replaces_the_run_whole_and_says_so(view, workspace):
    write_log(workspace.logs, thread("BRISC", [("ttl_first", 111)]))
    viewer = view(workspace.logs)
    page = viewer.open("/kernel")
    expect(viewer.answer).to_contain_text("111 cycles")
    write_log(workspace.logs, thread("BRISC", [("ttl_second", 2222)]))
    show(page, "Summary")
    expect(page.get_by_text("There is a new run")).to_be_visible()
    expect(viewer.answer).to_contain_text("2,222 cycles")
    expect(viewer.section("Kernel time")).to_contain_text("2,222")
    page.get_by_role("button", name="Dismiss").click()
    expect(page.get_by_text("There is a new run")).to_have_count(0)


def test_a_missing_counters_file_is_named(workspace):
    shutil.copytree(FIXTURE, workspace.logs)
    shutil.rmtree(workspace.logs / "counters")
    assert "1.json is missing" in workspace.trace("lines").stderr
