#!/usr/bin/env bash
# Runs fuzz targets one after the other, from seeds that are made of the tests' fixtures.
#
#   fuzz/run.sh SECONDS TARGET...
#
# A panic, an arithmetic overflow, 2 GB of memory or 60 s on one input is a fault. Its input is kept
# in fuzz/artifacts. There is no sanitizer, since that needs a nightly Rust.
set -euo pipefail
cd "$(dirname "$0")"
seconds=$1
shift

PATH=$PATH:$PWD/target/tools/bin
command -v cargo-fuzz >/dev/null || cargo install --locked --root target/tools cargo-fuzz
# So that the same versions are fuzzed as are shipped.
cp ../Cargo.lock .

seed() {
    local fixtures=../viz/analysis/tests/fixtures
    local compiler=../compiler/tests/compiler corpus=corpus/$1
    mkdir -p "$corpus"
    case $1 in
    captured_graph) cp $fixtures/captured_graph.json "$corpus" ;;
    cluster) cp $fixtures/cluster_descriptor.yaml "$corpus" ;;
    device_log) cp $fixtures/small/profile_log_device.csv "$corpus" ;;
    emulated_run)
        local which=0
        for file in counters/*.timeline counters/*.json kernels/*/site_map.json launches.jsonl; do
            printf "\\$which" | cat - $fixtures/emulated/$file >"$corpus/file-$which"
            which=$((which + 1))
        done
        ;;
    front_end)
        awk -v RS= -v to="$corpus/thread-" '{ print > (to NR); close(to NR) }' $compiler/*.ttl
        ;;
    graph_capture)
        { cat $fixtures/graph_capture.json; printf '\0'; cat $fixtures/graph_capture.python_io.json; } \
            >"$corpus/capture"
        ;;
    memory_config) split -l 1 $fixtures/memory_configs.txt "$corpus/config-" ;;
    noc_trace) cp $fixtures/small/noc_trace_dev0_ID1024.json "$corpus" ;;
    npe_timeline) cp $fixtures/timeline.npeviz "$corpus" ;;
    ops_cells) cp $fixtures/ops_perf_results.csv "$corpus" ;;
    raw_ops_logs)
        for file in tracy_ops_data tracy_ops_times cpp_device_perf_report; do
            cat $fixtures/raw-logs/$file.csv
            printf '\0'
        done >"$corpus/report"
        printf '\0\0\0' | cat $fixtures/raw-logs/tracy_ops_data.csv - \
            $fixtures/small/profile_log_device.csv >"$corpus/device-log"
        ;;
    site_map)
        for file in kernels/square/site_map.json counters/1.json launches.jsonl; do
            cat $fixtures/version-1/$file
            printf '\0'
        done >"$corpus/version-1"
        ;;
    tuning) cp $fixtures/tuning.json "$corpus" ;;
    upload)
        tar -C $fixtures -cf "$corpus/report.tar" --blocking-factor 1 raw-logs
        gzip --keep --force "$corpus/report.tar"
        python3 -m zipfile --create "$corpus/report.zip" $fixtures/raw-logs
        ;;
    esac
}

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
status=0
for target; do
    seed "$target"
    flags=(--fuzz-dir . --sanitizer none --debug-assertions --codegen-units 16)
    [ "$target" != front_end ] || flags+=(--features front_end)
    TMPDIR=$scratch cargo fuzz run "${flags[@]}" "$target" -- -dict=numbers.dict \
        -max_total_time="$seconds" -rss_limit_mb=2048 -timeout=60 -print_final_stats=1 || status=1
done
exit $status
