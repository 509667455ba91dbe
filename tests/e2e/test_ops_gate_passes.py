"""The gate holds like passes against each other, and says when it cannot. Figures are by hand."""

import pytest

from harness import ops_csv
from harness.ops_csv import KERNEL, signpost
from harness.passes import compiled, launch, model, replay, step

CANNOT = "cannot judge: "


@pytest.fixture
def diff(workspace):
    def run(before, after, *flags, status=0):
        sides = (("a.csv", before), ("b.csv", after))
        files = [ops_csv.write(workspace.folder / name, rows) for name, rows in sides]
        return workspace.trace_json("diff", *files, "--fail-above", 5, *flags, status=status)

    return run


@pytest.fixture
def failures(diff):
    return lambda *sides: diff(*sides, status=1)["gate"]["failures"]


def slowed(rows, factor):
    return [row | {KERNEL: round(factor * row[KERNEL])} for row in rows]


def changed(rows, column, cell):
    return [row | {column: cell, "PROGRAM HASH": f"{row['PROGRAM HASH']}{cell}"} for row in rows]


def passes(*factors):
    return compiled([row for factor in factors for row in slowed(model(), factor)])


def replays(count, rows, trace=0):
    return [row for number in range(count) for row in replay(number + 1, rows, trace)]


def said(result):
    return " ".join(warning["message"] for warning in result["warnings"])


# It has the model's ops on more rows, and takes 2,650 us.
PREFILL = slowed(changed(model(), "INPUT_0_Y_PAD[LOGICAL]", "512[512]"), 10)


def traced(tokens, prefill=PREFILL, decode=1.0, ids=(1, 0)):
    decoding = replays(tokens, slowed(model(), decode), ids[1])
    return passes(1) + replays(1, prefill, ids[0]) + decoding


def in_regions(prefill=PREFILL, tokens=8, decode=1.0):
    first = [signpost("prefill start"), *prefill, signpost("prefill end")]
    return [*first, signpost("decode start"), *passes(*[decode] * tokens), signpost("decode end")]


@pytest.mark.parametrize("tokens", [(8, 12), (12, 8)])
@pytest.mark.parametrize("ids", [(1, 0), (0, 1)])
def test_traces_are_matched_by_their_ops_whichever_takes_most_time(diff, tokens, ids):
    result = diff(traced(tokens[0]), traced(tokens[1], ids=ids))
    assert [its["change_percent"] for its in [result["device_time"], *result["parts"]]] == [0, 0]


def test_each_matched_trace_is_judged(diff, failures):
    assert failures(traced(8), traced(8, decode=1.5))[0] == "trace 0 +50.0%"
    assert failures(traced(12), traced(12, slowed(PREFILL, 1.5)))[0] == "trace 1 +50.0%"
    diff(traced(8), traced(8, decode=1.03))
    longer = [*PREFILL, launch("Typecast", 265)]
    assert failures(traced(12), traced(12, longer)) == ["trace 1 +10.0%"]


def test_a_new_trace_counts_by_its_time(diff, failures):
    def run(us):
        return traced(12) + replays(1, [launch("Sort", us)], trace=2)

    assert failures(traced(12), run(53)) == ["the device time with trace 2, which is new, +20.0%"]
    diff(traced(12), run(5))


def test_one_slow_pass_excuses_nothing(diff, failures, workspace):
    unsteady = passes(1, 1, 1, 1.3)
    assert failures(unsteady, passes(*[1.2] * 4))[0] == "the device time +20.0%"
    assert "26 of 26 came" in workspace.trace("diff", "a.csv", "b.csv").stdout
    diff(unsteady, passes(1, 1.01, 1.3, 1))


def test_wild_passes_excuse_little_and_are_named(diff, failures, workspace):
    wild = passes(1, 0.7, 1, 1.3)
    assert failures(wild, passes(*[1.2] * 4))[0] == "the device time +20.0%"
    assert "the earlier run scatter by 60.0%" in said(diff(wild, passes(*[1.1] * 4)))
    assert "26 of 26 came" in workspace.trace("diff", "a.csv", "b.csv").stdout


def test_a_signpost_before_each_pass_does_not_choose_the_last(diff, failures):
    def run(*factors, names=("step 0", "step 1", "step 2", "step 3")):
        rows = passes(*factors)
        return [r for n, name in enumerate(names) for r in [signpost(name), *rows[26 * n :][:26]]]

    assert failures(run(1, 1, 1, 1), run(1.5, 1.5, 1.5, 1))[0] == "the device time +50.0%"
    diff(run(1, 1, 1, 1), run(1, 1, 1, 1.08))
    names = ("warmup 0", "warmup 1", "warmup 2", "measure")
    diff(run(1, 1, 1, 1, names=names), run(1.5, 1.5, 1.5, 1, names=names))


@pytest.mark.parametrize(
    "prefill",
    [
        slowed(changed(PREFILL, "INPUT_0_DATATYPE", "FLOAT32"), 2),
        [*PREFILL, launch("Typecast", 2650)],
        PREFILL * 2,
    ],
    ids=["retyped", "added", "twice"],
)
def test_a_region_beside_the_passes_is_judged_by_its_sum(diff, failures, prefill):
    assert failures(in_regions(), in_regions(prefill)) == ["the region `prefill` +100.0%"]
    diff(in_regions(), in_regions(prefill), "--region", "decode")


def test_noise_and_more_tokens_pass_beside_a_region(diff):
    diff(in_regions(), in_regions(slowed(PREFILL, 1.03), tokens=16))


def test_a_prefill_without_signposts_is_judged(diff, failures):
    def run(factor):
        return slowed(PREFILL, factor) + passes(1, 1, 1)

    assert failures(run(1), run(2)) == ["the model's work before the passes +100.0%"]
    diff(run(1), run(1.03))


def test_passes_are_sought_in_the_region_that_was_asked_for(diff):
    def run(tokens, decode=1.0):
        return in_regions(PREFILL * 9, tokens, decode)

    assert diff(run(3), run(4), "--region", "decode")["device_time"]["after_us"] == 265
    diff(run(4), run(3, 1.1), "--region", "decode", status=1)


def test_the_layers_in_a_region_are_no_passes(diff):
    first, *layers, last = compiled(model())
    rows = [first, signpost("body start"), *layers, signpost("body end"), last]
    assert diff(rows, rows, "--region", "body")["device_time"]["after_us"] == 240


@pytest.mark.parametrize(("head", "time_us"), [(True, 3 * 265), (False, 265)])
def test_a_part_of_a_model_is_not_split_into_passes(diff, head, time_us):
    blocks = [signpost("blocks start"), *passes(1, 1, 1), signpost("blocks end")]
    rest = [launch("Conv", 50, rows=640)] if head else [launch("Untilize", 50)]
    rows = [signpost("model start"), *PREFILL * 9, *blocks, *rest, signpost("model end")]
    assert diff(rows, rows, "--region", "blocks")["device_time"]["after_us"] == time_us


def test_a_negligible_op_after_the_passes_keeps_the_split(diff, failures):
    sample = [launch("Softmax", 1, rows=640)]
    assert diff(passes(1, 1, 1), passes(1, 1, 1) + sample)["device_time"]["after_us"] == 265
    assert failures(passes(1, 1, 1), passes(1.1, 1.1, 1.1) + sample)[0] == "the device time +10.0%"


def test_a_sum_of_passes_is_not_held_against_one(diff):
    sides = [passes(1, 1, 1), [*passes(1, 1, 1), launch("Softmax", 100, rows=640)]]
    for before, after in (sides, sides[::-1]):
        result = diff(before, after, status=1)
        assert [line[: len(CANNOT)] for line in result["gate"]["failures"]] == [CANNOT]
        assert "was split into passes" in said(result)
        assert result["device_time"]["change_percent"] is None
    assert "only the earlier run was split" in said(diff(passes(1, 1, 1), passes(1)))


@pytest.mark.parametrize("kept", [7, 13, 20])
def test_a_second_pass_that_is_cut_short_is_named(diff, failures, kept):
    result = diff(passes(1, 1), passes(1, 1)[: 26 + kept])
    assert [its["complete"] for its in result["after"]["passes"]] == [True, False]
    assert f"pass 2 is incomplete: it ends after {kept} of the 26 ops" in said(result)
    assert failures(passes(1, 1), passes(1.1, 1.1)[: 26 + kept])[0] == "the device time +10.0%"


def test_a_pass_that_both_runs_cut_alike_is_judged_too(failures):
    sides = passes(1, 1)[:39], passes(1, 1.5)[:39]
    assert failures(*sides) == ["the incomplete pass of 13 ops +50.0%"]


def test_replays_that_all_lack_rows_are_no_speed_up(diff):
    whole = passes(1) + replays(4, model())
    result = diff(whole, passes(1) + replays(4, model()[:15]), status=1)
    assert result["gate"]["failures"] == [
        CANNOT + "the later run has probably lost rows of trace 0"
    ]
    assert "after 15 of the 26 ops of pass 1, so rows are probably lost" in said(result)
    assert result["device_time"]["change_percent"] is None
    diff(whole, compiled(model(3)) + replays(4, model(3)))
    head_is_eager = passes(1) + [r for n in (1, 2) for r in replay(n, model()[:-1]) + model()[-1:]]
    assert "lost" not in said(diff(head_is_eager, head_is_eager))


def test_a_lone_op_is_judged_by_the_call(diff, failures):
    def calls(count, us=100):
        return [launch("Matmul", us)] * count

    assert "only the number of calls changed" in said(diff(calls(10), calls(20)))
    assert failures(calls(10), calls(5, 150))[0] == "the time of a call +50.0%"
    result = diff(step(), step() + step()[:1], status=1)
    assert "only the number of calls changed" in said(result)


def test_a_trace_that_was_never_replayed_lacks_no_times(diff, failures):
    blank = dict.fromkeys([KERNEL, "DEVICE ARCH", "CORE COUNT"], "")
    recorded = [row | blank for row in step()]
    result = diff(step(), step() + recorded)
    assert [warning["kind"] for warning in result["warnings"]] == ["left_out"]
    assert result["device_time"]["change_percent"] == 0
    assert failures(step() * 2, step() + recorded)[0].startswith(CANNOT)
