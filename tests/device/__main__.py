"""Runs the tests on the device, again on the emulator for their counts, and prints a table."""

import argparse
import collections
import dataclasses
import itertools
import json
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path

from device import counts, recorder, stack
from device.refusals import NO_FLOAT32, refusal
from harness import APART, ROOT

LANGUAGE, PROGRAMS = "tests/e2e/language", "tests/device/test_programs.py"
# Without the project's own path, which would put the stand-in before the real ttnn.
PYTEST = ["-o", "pythonpath=tests", "-p", "no:cacheprovider", "--rootdir", ROOT, "--tb=short"]
FLOAT32_FUNCTION = "test_function[fp32-"
COUNTERS = ["--auto-profile", "--probes", "counters"]


class Runner:
    def __init__(self, on, folder):
        self.stack, self.folder, self.numbers = on, folder, itertools.count(1)

    def run_file(self, tests):
        """Runs the tests of one file, and starts again after each that ends the process."""
        results, apart = {}, False
        while tests:
            device = None if tests[0].startswith(PROGRAMS) else "card"
            ran, output = self.pytest(device, tests, apart)
            if not ran:
                failure = {"outcome": "failed", "why": f"pytest did not start:\n{output[-1500:]}"}
                return results | dict.fromkeys(tests, failure)
            stopped = next((test for test in tests if "launches" not in ran.get(test, {})), None)
            ran.pop(stopped, None)
            if device:
                self.add_counts(ran, apart)
            results |= ran
            why, last = refusal(output), output.strip().rpartition("\n")[2]
            if stopped and why == NO_FLOAT32 and FLOAT32_FUNCTION in stopped:
                # All of these begin with that copy, and starting again takes seconds.
                doomed = [
                    test for test in tests if FLOAT32_FUNCTION in test and test not in results
                ]
                results |= {test: {"outcome": "not run", "why": why} for test in doomed}
            elif stopped and "test_function[" in stopped and not apart:
                apart = True
            elif stopped:
                results[stopped] = {"outcome": "not run" if why else "failed"}
                results[stopped]["why"] = why or f"the process ended with: {last}"
            tests = [test for test in tests if test not in results]
        return results

    def add_counts(self, results, apart):
        launching = [test for test, result in results.items() if len(set(result["launches"])) > 1]
        if not launching:
            return
        first = json.loads(Path(results[launching[0]]["logs"], "launches.jsonl").open().readline())
        emulated, _ = self.pytest("emulator", list(results), apart, "--arch", first["arch"])
        for test in (test for test in launching if results[test]["outcome"] == "passed"):
            sides = (results[test], emulated.get(test, {}))
            # Where one function stopped a kernel, its neighbours ran in other groups.
            if sides[0].get("computed") != sides[1].get("computed"):
                continue
            # The emulator stops at such a check, and a card goes on.
            if sides[0].get("fails_a_late_check"):
                continue
            found = [counts.launches(s.get("logs", ""), *s.get("launches", (0, 0))) for s in sides]
            results[test]["counts"] = counts.compare(*found)

    def pytest(self, device, tests, apart, *flags):
        """What the recorder noted of each test, and what the process printed."""
        folder = self.folder / f"{next(self.numbers)}-{Path(tests[0].split('::')[0]).stem}"
        folder.mkdir()
        arguments = [*PYTEST, "--capture=no", f"--basetemp={folder / 'files'}"]
        arguments += [f"{ROOT}/{test}" for test in tests]
        environment = self.stack.environment() | {
            recorder.RECORD: str(folder / "record.jsonl"),
            recorder.LOGS: str(folder / "logs"),
            "TTLC_OUT": str(folder / "logs"),
            "TTL_TEST_TTNN": self.stack.version if device == "card" else "",
            APART: "1" * apart,
        }
        if device:
            command = self.stack.ttlc(
                device, *flags, *COUNTERS, recorder.__file__, "--", *arguments
            )
        else:
            command = [sys.executable, recorder.__file__, *arguments]
            described = json.dumps(dataclasses.asdict(self.stack), default=str)
            environment |= {"PYTHONPATH": str(ROOT / "tests"), "TTL_TEST_STACK": described}
        with open(folder / "output.txt", "w") as output:
            subprocess.run(command, cwd=folder, env=environment, stdout=output, stderr=output)
        results, record = collections.defaultdict(dict), folder / "record.jsonl"
        for line in record.read_text().splitlines() if record.exists() else []:
            entry = json.loads(line)
            results[entry["test"]] |= entry
        return dict(results), (folder / "output.txt").read_text(errors="replace")


def collect(options):
    marks = "not emulator_only" + " and quick" * options.quick
    command = [sys.executable, "-m", "pytest", "--collect-only", "-q", "-m", marks]
    command += ["-k", options.only, LANGUAGE, PROGRAMS]
    listed = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    if listed.returncode != 0:
        sys.exit(f"no tests were found:\n{listed.stdout}{listed.stderr}")
    return [line for line in listed.stdout.splitlines() if "::" in line]


def has_failed(result):
    return result["outcome"] == "failed" or result.get("counts", (0, 0))[1] > 0


def without_backtrace(text):
    errors = [line for line in text.splitlines() if line.startswith("E ") and "---" not in line]
    return "\n".join(line[:300] for line in errors[:12]) or text


def print_table(on, results):
    files = collections.defaultdict(list)
    for test, result in results.items():
        files[Path(test.split("::")[0]).stem.removeprefix("test_").replace("_", " ")].append(result)
        if has_failed(result):
            why = result.get("why") or "its counts differ from the emulator's"
            print(f"\nFAILED {test}\n{without_backtrace(why)}")
    reasons = collections.defaultdict(list)
    for test, result in results.items():
        if result["outcome"] == "not run":
            reasons[result["why"]].append(test.split("::")[1].removeprefix("test_"))
    for why, tests in reasons.items():
        print(f"\nNot run, since {why}:\n  {', '.join(tests)}")
    print(f"\nttnn {on.version} on {on.device}")
    print(f"{'':20}{'PASSED':>8}{'FAILED':>8}{'NOT RUN':>9}  COUNTS EQUAL TO THE EMULATOR'S")
    for name, group in [*sorted(files.items()), ("all", list(results.values()))]:
        failed = sum(map(has_failed, group))
        not_run = sum(result["outcome"] == "not run" for result in group)
        compared, different = (sum(r.get("counts", (0, 0))[n] for r in group) for n in (0, 1))
        equal = f"{compared - different:,} of {compared:,}" if compared else "-"
        print(f"{name:20}{len(group) - failed - not_run:8}{failed:8}{not_run:9}  {equal}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--ttnn", help="a release from PyPI, in place of the ttnn of python3")
    parser.add_argument("--sfpi", help="the folder of Tenstorrent's compiler for that release")
    parser.add_argument("--chip", choices=["wormhole", "blackhole"], help="for Wolfpine")
    parser.add_argument("--quick", action="store_true", help="only the few that CI runs")
    parser.add_argument("--only", default="", help="an expression for pytest's -k")
    parser.add_argument("--out", type=Path, default=ROOT / "target/device-tests")
    options = parser.parse_args()
    try:
        on = stack.find(options.ttnn, options.sfpi, options.chip or "wormhole")
    except (RuntimeError, subprocess.CalledProcessError) as error:
        sys.exit(f"test-device: {error}")
    shutil.rmtree(options.out, ignore_errors=True)
    options.out.mkdir(parents=True)
    on.variables["TT_METAL_CACHE"] = str(options.out.resolve() / "built")

    tests = collect(options)
    print(f"{len(tests)} tests with ttnn {on.version} on {on.device}; logs in {options.out}")
    files = [list(group) for _, group in itertools.groupby(tests, lambda t: t.split("::")[0])]
    runner, results = Runner(on, options.out.resolve()), {}
    with ThreadPoolExecutor(os.cpu_count() if on.is_simulated else 1) as pool:
        runs = [pool.submit(runner.run_file, file) for file in sorted(files, key=len, reverse=True)]
        for run in as_completed(runs):
            results |= run.result()
            print(f"{len(results)} of {len(tests)} done", file=sys.stderr, flush=True)
    results = {test: results[test] for test in tests}
    (options.out / "results.json").write_text(json.dumps(results, indent=1))
    print_table(on, results)
    has_passed = any(result["outcome"] == "passed" for result in results.values())
    return int(not has_passed or any(map(has_failed, results.values())))


if __name__ == "__main__":
    sys.exit(main())
