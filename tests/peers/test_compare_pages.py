"""The Compare views on real runs, against `ttl-trace diff --json`."""

from harness.browser import viewing
from harness.comparisons import expect_kernels, expect_ops

PAIR = ["bio-2026-08-on_2", "bio-2026-08-rb_fit_2"]


def test_a_cards_noise_is_left_out_as_the_command_leaves_it_out(browser, workspace, shared_data):
    runs = [shared_data / "ops-perf" / name for name in PAIR]
    diff = workspace.trace_json("diff", *runs)
    assert any(op["within_scatter"] and abs(op["change_percent"]) > 1 for op in diff["ops"])
    with viewing(browser, workspace, *runs) as viewer:
        for report in viewer.api("catalog/list")["reports"]:
            viewer.open("/performance", report=report["id"], view="compare")
            expect_ops(viewer, diff, PAIR)


def test_a_cards_logs_are_compared_as_by_the_command(browser, workspace, shared_data):
    logs = sorted(shared_data.glob("**/profile_log_device.csv"), key=lambda it: it.stat().st_size)
    runs = logs[len(logs) // 2 :][:2]
    diff = workspace.trace_json("diff", *runs)
    with viewing(browser, workspace, *runs) as viewer:
        viewer.open("/kernel", view="compare", launch=1)
        expect_kernels(viewer, diff, [it["name"] for it in viewer.api("catalog/list")["reports"]])
