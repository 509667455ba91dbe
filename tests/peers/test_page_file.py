"""Pages of real reports in a file, beside the server's and the commands' figures."""

from harness.browser import expect_figure
from harness.page_file import by_test_id, click, first_rows, twins


def test_a_models_ops(browser, workspace, shared_data):
    csv = max(shared_data.glob("ops-perf/tt-perf-report/*.csv"), key=lambda it: it.stat().st_size)
    ops, time = first_rows("Ops"), by_test_id("Device time")
    with twins(browser, workspace, csv, "performance") as both:
        both.do(lambda page: None, ops, time)
        expect_figure(time(both.file), workspace.trace_json("ops", csv)["totals"]["device_time_us"])
        both.do(click("columnheader", "Cores"), ops)
        both.do(lambda page: page.get_by_role("searchbox").fill("bf16"), ops, by_test_id("matched"))
        both.do(click("gridcell", "", 1), lambda it: it.page.get_by_role("complementary"))


def test_a_cards_device_log(browser, workspace, shared_data):
    logs = shared_data.glob("device-log/*/profile_log_device.csv")
    log = max(logs, key=lambda it: it.stat().st_size)
    with twins(browser, workspace, log, "kernel") as both:
        both.do(lambda page: page.get_by_label("View").get_by_text("Nodes").click())
        both.do(lambda page: None, by_test_id("answer"), first_rows("Nodes"))
