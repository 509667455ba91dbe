"""Which run is before, what it is compared with, and the loop of profiling again."""

import json
import os
import shutil
import time
from pathlib import Path

import pytest
from playwright.sync_api import expect

from harness import BINARIES, ops_csv
from harness.comparisons import expect_kernels, expect_ops
from harness.logs import kernel, write_log, zone
from harness.ops_csv import matmul, op, signpost, tensor
from harness.server import serving
from harness.store import Client, Store, dated, eventually, files_of, tar_of

TUNABLE = Path(__file__).parents[1] / "e2e/programs/tunable.py"
SQUARE = tensor(64, 64)


def timed(folder, cycles, name="Add", age=None):
    """A run with an ops CSV and a device log, both of one op."""
    ops_csv.write(folder / "ops_perf_results.csv", [op(name, cycles, [SQUARE], [SQUARE])])
    write_log(folder, kernel(1000, cycles, zone(f"ttl_{name}", 1001, cycles - 2)))
    return folder if age is None else dated(folder, time.time() - age)


def ids(client):
    return {name: report["id"] for name, report in client.reports().items()}


def usual_sides(client, name):
    """The names of before and after when this report is open. Both pages must have the same."""
    report, found = ids(client)[name], set()
    for part, route, key in (("ops", "performance", "reports"), ("logs", "kernel", "runs")):
        usual = client.get("compare/partners", report=report, part=part)["usual"]
        answer = usual and client.get(f"{route}/compare", report=report, against=usual, launch=1)
        found.add(answer and tuple(run["name"] for run in answer[key]))
    [sides] = found
    return sides


@pytest.fixture
def serve(workspace):
    def serve(*paths):
        words = [word for path in paths for word in ("--path", path)]
        return serving(workspace, BINARIES / "ttl-trace", "serve", *words, env=Store(workspace).env)

    return serve


def profile(workspace, *flags, **settings):
    shutil.copy(TUNABLE, workspace.folder)
    arguments = ", ".join(f"{name}={value}" for name, value in settings.items())
    workspace.write("kernel.py", f"import tunable\ntunable.launch({arguments})\n")
    workspace.ttlc("--auto-profile", *flags, "kernel.py")


def test_the_first_path_is_before_whichever_is_open_and_whatever_the_ages(view, workspace):
    first = timed(workspace.folder / "monday", 1000, age=10)
    second = timed(workspace.folder / "friday", 1140, age=9000)
    viewer = view(first, second)
    logs = workspace.trace_json("diff", *(f / "profile_log_device.csv" for f in (first, second)))
    ops = workspace.trace_json("diff", first, second)
    for report in ids(Client(viewer.server)).values():
        page = viewer.open("/kernel", report=report, view="compare")
        expect_kernels(viewer, logs, ["monday", "friday"])
        expect(viewer.section("After").locator(".bad")).to_have_text("+14.0%")
        viewer.open("/performance", report=report, view="compare")
        expect_ops(viewer, ops, ["monday", "friday"])
    expect(page.get_by_role("columnheader", name="Before, µs")).to_be_visible()
    page.get_by_role("button", name="Swap sides").click()
    expect_ops(viewer, workspace.trace_json("diff", second, first), ["friday", "monday"])
    assert viewer.params()["report"] == report


def test_in_one_folder_names_and_dates_decide_before_ages(serve, workspace):
    runs = workspace.folder / "runs"
    for number, (name, kind, age) in enumerate(
        [
            ("after", "Add", 900),
            ("before", "Add", 100),
            ("2026_01_02_03_04_05", "Conv", 200),
            ("2026_01_02_03_09_00", "Conv", 800),
            ("zebra", "Sum", 700),
            ("mole", "Sum", 500),
            ("ant", "Sum", 300),
        ]
    ):
        timed(runs / name, 1000 + number, kind, age)
    with serve(runs) as server:
        client = Client(server)
        for pair in [("before", "after"), ("2026_01_02_03_04_05", "2026_01_02_03_09_00")]:
            assert [usual_sides(client, name) for name in pair] == [pair, pair]
        assert usual_sides(client, "ant") == ("mole", "ant")
        assert usual_sides(client, "mole") == usual_sides(client, "zebra") == ("zebra", "mole")


def test_uploads_go_in_the_order_of_their_arrival_unless_their_names_say_otherwise(
    serve, workspace
):
    with serve() as server:
        client = Client(server)
        uploads = [("wide", "Add"), ("narrow", "Add"), ("tuned", "Sum"), ("baseline", "Sum")]
        for number, (name, kind) in enumerate(uploads):
            files = files_of(timed(workspace.folder / name, 1000 + number, kind))
            client.upload(name, tar_of(*files.items()))
        for pair in [("wide", "narrow"), ("baseline", "tuned")]:
            assert [usual_sides(client, name) for name in pair] == [pair, pair]


def test_an_uploads_own_name_does_not_turn_its_runs_round(serve, workspace):
    for name, cycles in (("before", 1000), ("after", 900)):
        timed(workspace.folder / "both" / name, cycles)
    with serve() as server:
        client = Client(server)
        client.upload("before_after", tar_of(*files_of(workspace.folder / "both").items()))
        pair = ("before_after/before", "before_after/after")
        assert [usual_sides(client, name) for name in pair] == [pair, pair]


def test_a_third_report_has_no_say_in_the_order_of_two(serve, workspace):
    dates = {"first": "_2025_06_01_00_00_00", "second": "", "third": "_2024_01_01_00_00_00"}
    with serve() as server:
        client = Client(server)
        for name, date in dates.items():
            csv = ops_csv.write(workspace.folder / "a.csv", [op("Add", 1000 + len(date))])
            client.upload(name, tar_of((f"ops_perf_results{date}.csv", csv.read_bytes())))
        found = ids(client)
        answer = client.get("performance/compare", report=found["first"], against=found["second"])
        assert [run["name"] for run in answer["reports"]] == ["first", "second"]


def test_the_usual_partner_is_a_related_run_and_never_a_copy(serve, workspace):
    own = timed(workspace.folder / "own", 1000)
    copy = shutil.copytree(own, workspace.folder / "copy")
    other = timed(workspace.folder / "other", 1100, "Conv")
    related = timed(workspace.folder / "related", 1200)
    for paths, sides in [
        ((related, other, copy, own), ("related", "own")),
        ((other, copy, own), None),
        ((copy, own), None),
        # Whoever names only two wants them compared.
        ((other, own), ("other", "own")),
    ]:
        with serve(*paths) as server:
            assert usual_sides(Client(server), "own") == sides


def test_logs_with_only_the_zones_that_all_have_are_related_by_their_numbers(serve, workspace):
    runs = workspace.folder / "runs"
    for age, (name, riscs) in enumerate(
        [("own", ["BRISC"]), ("other", ["BRISC", "NCRISC"]), ("related", ["BRISC"])], 1
    ):
        write_log(runs / name, [row for risc in riscs for row in kernel(1000, 99 * age, risc=risc)])
        dated(runs / name, time.time() - 100 * age)
    with serve(runs) as server:
        client = Client(server)
        own, other, related = (ids(client)[name] for name in ("own", "other", "related"))
        for report, usual in ((own, related), (other, None)):
            assert client.get("compare/partners", report=report, part="logs")["usual"] == usual


def test_a_partner_can_be_unticked_and_follows_a_rename_and_a_deletion(view, workspace):
    viewer = view(env=Store(workspace).env)
    client = Client(viewer.server)
    for cycles, name in enumerate(["first", "second", "third"], 1000):
        client.upload(name, tar_of(*files_of(timed(workspace.folder / name, cycles)).items()))
    reports = client.reports()
    page = viewer.open("/performance", report=reports["third"]["id"], view="compare")
    runs = page.get_by_role("table", name="Runs")
    expect(runs).to_contain_text("Before: second")
    page.locator("summary", has_text="Compare with").click()
    page.get_by_role("checkbox", name="second").uncheck()
    expect(page.get_by_text("Choose a report to compare third with")).to_be_visible()
    page.get_by_role("checkbox", name="first").check()
    expect(runs).to_contain_text("Before: first")

    def come_back_after(route, **change):
        client.post(route, {"copy": reports["first"]["copy"], **change})
        page.evaluate("document.dispatchEvent(new Event('visibilitychange', {bubbles: true}))")

    come_back_after("catalog/rename", name="earliest")
    expect(runs).to_contain_text("Before: earliest")
    viewer.open("/kernel", **viewer.params())
    expect(viewer.section("Before")).to_contain_text("Before: earliest")
    come_back_after("catalog/delete")
    expect(viewer.section("Before")).to_contain_text("Before: second")


def test_noise_among_like_ops_is_neither_listed_nor_coloured(view, workspace):
    def run(name, layers, last):
        rows = [op("Unary", ns, [SQUARE], [SQUARE]) for ns in layers] + [matmul(64, 64, 64, last)]
        return ops_csv.write(workspace.folder / name / "ops_perf_results.csv", rows).parent

    before = run("before", [100_000, 108_000, 103_000, 101_000], 50_000)
    after = run("after", [107_000, 101_000, 100_000, 104_000], 70_000)
    diff = workspace.trace_json("diff", before, after)
    assert [it["difference_us"] for it in diff["notable"]] == [20]
    viewer = view(before, after)
    page = viewer.open("/performance", view="compare")
    expect_ops(viewer, diff, ["before", "after"])
    expect(page.get_by_test_id("tally")).to_contain_text("usual scatter, and not listed: 4.")
    page.get_by_label("Sum", exact=True).select_option("none")
    expect(viewer.rows("Changes")).to_have_count(5)
    expect(viewer.rows("Changes").locator(".good, .bad")).to_have_text(["+20.0 µs (+40.0%)"])


def test_runs_with_unequally_many_passes_between_signposts_are_compared_by_one(view, workspace):
    def run(name, passes, ns):
        def one(is_warm):
            layers = [matmul(64, 64, 64, ns, cache_hit=is_warm), op("Sum", 3000, cache_hit=is_warm)]
            return [*layers, op("Pad", 2000, cache_hit=is_warm)]

        rows = [signpost("start"), *(row for n in range(passes) for row in one(n > 0))]
        return ops_csv.write(workspace.folder / name / "ops_perf_results.csv", rows).parent

    before, after = run("before", 3, 5000), run("after", 5, 6000)
    diff = workspace.trace_json("diff", before, after, "--start-signpost", "start")
    assert diff["device_time"]["difference_us"] == 1
    viewer = view(before, after)
    viewer.open("/performance", view="compare", start="start")
    expect_ops(viewer, diff, ["before", "after"])


def test_profiling_again_into_one_folder_offers_the_comparison_unasked(view, workspace):
    profile(workspace, block=4)
    kept = shutil.copytree(workspace.logs, workspace.folder / "kept")
    viewer = view()
    page = viewer.open("/kernel")
    name = "latest logs"
    expect(viewer.answer).to_contain_text("negate")

    profile(workspace, block=1)
    page.get_by_role("link", name="Compare with the run before").click()
    diff = workspace.trace_json("diff", kept, workspace.logs)
    assert expect_kernels(viewer, diff, [f"{name} (previous run)", name])
    expect(page.get_by_text("There is a new run")).to_have_count(0)

    # The comparison that is open moves on by itself.
    shutil.rmtree(kept)
    shutil.copytree(workspace.logs, kept)
    profile(workspace, block=2, nodes=2)
    expect(page.get_by_text("There is a new run")).to_be_visible()
    diff = workspace.trace_json("diff", kept, workspace.logs)
    assert expect_kernels(viewer, diff, [f"{name} (previous run)", name])


def test_a_new_report_beside_the_old_is_offered_with_its_comparison(view, workspace):
    profile(workspace, "--report", block=4)
    viewer = view()
    page = viewer.open("/performance")
    expect(viewer.rows("Ops")).to_have_count(1)
    profile(workspace, "--report", block=1)
    page.get_by_role("link", name="Compare with the run before").click()
    csvs = sorted(workspace.folder.glob("generated/**/ops_perf*.csv"), key=os.path.getmtime)
    names = [csv.parent.name for csv in csvs]
    expect_ops(viewer, workspace.trace_json("diff", *csvs), names)


def test_a_link_to_a_report_never_opens_a_later_run(view, workspace):
    def run(*flags, **settings):
        profile(workspace, *flags, **settings)
        [launch] = workspace.trace_json("lines")["programs"]
        return launch["duration"]

    def cycles(viewer, report):
        return viewer.api("kernel/launches", report=report)["rows"][0]["cycles"]

    first = run(block=1)
    viewer = view()
    page = viewer.open("/kernel")
    expect(viewer.answer).to_contain_text("negate")
    latest = viewer.params()["report"]
    page.wait_for_event("response", lambda response: "compare/watch" in response.url)

    reported = run("--report", block=2)
    expect(page.get_by_text("has replaced the one before")).to_be_visible()
    page.get_by_role("link", name="Compare with the run before").click()
    link, against = (viewer.params()[name] for name in ("report", "against"))
    total = viewer.api("kernel/compare", report=link, against=against, launch=1)["diff"]["total"]
    assert (total["before"], total["after"]) == (first, reported)
    assert cycles(viewer, latest) == reported

    last = run(block=4)
    expect(page.get_by_text("There is a new run, latest logs")).to_be_visible()
    assert len({first, reported, last}) == 3
    for server in (viewer, view()):
        assert (cycles(server, link), cycles(server, latest)) == (reported, last)


def test_the_run_before_may_be_one_that_wrote_a_report(serve, workspace):
    def follow():
        """Waits as an open page does, until the server has the newest run."""
        [launch] = workspace.trace_json("lines")["programs"]

        def shown():
            report = client.get("catalog/list")["default"]
            client.get("compare/watch", report=report)
            [row] = client.get("kernel/launches", report=report)["rows"]
            return row["cycles"] == launch["duration"] and report

        return eventually(shown), launch["duration"]

    profile(workspace, block=1)
    with serve() as server:
        client = Client(server)
        follow()
        profile(workspace, "--report", block=2)
        _, before = follow()
        profile(workspace, block=4)
        report, after = follow()
        previous = client.get("compare/partners", report=report, part="logs")["previous"]
        diff = client.get("kernel/compare", report=report, against=previous, launch=1)["diff"]
        assert (diff["total"]["before"], diff["total"]["after"]) == (before, after)


def test_a_run_that_is_still_being_written_is_not_its_own_predecessor(serve, workspace):
    first = kernel(1000, 100)
    write_log(workspace.logs, first)
    with serve(workspace.logs) as server:
        client = Client(server)
        [report] = ids(client).values()

        def choices(rows):
            client.get("compare/watch", report=report)
            write_log(workspace.logs, rows)
            os.utime(workspace.logs / "profile_log_device.csv", (time.time() + 1,) * 2)
            partners = client.get("compare/partners", report=report, part="logs")
            return [choice["id"] for choice in partners["choices"]]

        assert choices(first + kernel(5000, 200, launch=2048)) == []
        assert choices(kernel(9000, 300)) == [f"{report}.replaced"]


def test_a_run_is_taken_in_only_when_its_program_has_ended(serve, workspace):
    profile(workspace, block=4)
    with serve() as server:
        client = Client(server)
        [report] = ids(client).values()
        state = client.get("compare/watch", report=report)
        client.get("kernel/launch", report=report)
        listed = client.reports()
        # The program looks for itself, between its two launches.
        asked = f"http://127.0.0.1:{server.port}/api/%s?report={report}&token={server.token}"
        workspace.write(
            "twice.py",
            f"""
            import time, urllib.request, tunable
            tunable.launch()
            time.sleep(1.2)
            opener = urllib.request.build_opener(urllib.request.ProxyHandler({{}}))
            for route in ("compare/watch", "catalog/list"):
                print("answer", opener.open({asked!r} % route).read().decode())
            tunable.launch()
            """,
        )
        printed = workspace.ttlc("--auto-profile", "twice.py").stdout.splitlines()
        then, listing = (json.loads(it[7:]) for it in printed if it.startswith("answer "))
        assert (then, listing["reports"]) == (state, list(listed.values()))
        eventually(lambda: client.get("compare/watch", report=report) != state)
        previous = client.get("compare/partners", report=report, part="logs")["previous"]
        compared = client.get("kernel/compare", report=report, against=previous, launch=1)
        assert compared["diff"]["total"]["launches"] == [1, 2]


def test_each_operation_of_two_runs_leads_to_its_lines(view, workspace):
    def run(name, second):
        launches = [
            kernel(1000, 300, zone("read_L3", 1001, 290, launch=1024), launch=1024),
            kernel(5000, second, zone("write_L9", 5001, second - 10, launch=2048), launch=2048),
        ]
        write_log(workspace.folder / name, [row for rows in launches for row in rows])
        return workspace.folder / name

    before, after = run("before", 500), run("after", 1000)
    diff = workspace.trace_json("diff", before, after)
    viewer = view(before, after)
    page = viewer.open("/kernel", view="compare", launch=1)
    assert expect_kernels(viewer, diff, ["before", "after"], operation=0) == []
    operations = page.get_by_role("table", name="Operations compared").locator("tbody tr")
    expect(operations).to_contain_text(["5001,000+100.0%", "300300+0.0%"])
    operations.first.get_by_role("button").click()
    expect(page.get_by_role("table", name="Comparison")).to_contain_text("990")
    assert expect_kernels(viewer, diff, ["before", "after"], operation=1)
