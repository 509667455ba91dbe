import json
import sys

import pytest

from harness import BINARIES


def checkup(workspace, *flags, **options):
    found = json.loads(workspace.ttlc("doctor", "--json", *flags, **options).stdout)
    return found, {check["name"]: check for check in found["checks"]}


def test_a_machine_that_can_run_programs_is_ready(workspace):
    found, checks = checkup(workspace, env={"TTLANG_PERF_DUMP": "true"})
    assert checks["Python"]["detail"].startswith(sys.version.split()[0])
    assert checks["clang"]["detail"].startswith("22.") and found["compiler"] == "builtin"
    assert checks["switches"]["detail"] == "TTLANG_PERF_DUMP=true"
    assert found["warnings"][0]["message"] == "TTLANG_PERF_DUMP=true leaves it off; set it to 1"
    text = workspace.ttlc("doctor").stdout
    assert "pip install ttnn" in text and "Ready" in text


def test_tenstorrents_packages_are_found_and_not_imported(workspace):
    for package in ("ttl", "ttnn"):
        workspace.write(f"site/{package}/__init__.py", "raise SystemExit(1)")
    workspace.write("site/ttl/_mlir_libs/library.so", "")
    workspace.write("site/ttnn-0.69.0.dist-info/METADATA", "Name: ttnn\nVersion: 0.69.0\n")
    refusal = "TT_METAL_DEVICE_PROFILER requires a Tracy-enabled build"
    workspace.write("site/ttnn/build/lib/libtt_metal.so", refusal)
    found, checks = checkup(workspace, env={"PYTHONPATH": workspace.folder / "site"})
    assert found["compiler"] == "tt-lang" and checks["ttnn"]["detail"].startswith("0.69.0 at ")
    assert checks["profiler"]["state"] == "absent" and "Tracy" in checks["profiler"]["detail"]


def test_a_missing_python_is_a_problem(workspace):
    found, checks = checkup(workspace, "--python", "nowhere", status=1)
    assert found["device"] is None
    assert checks["Python"]["state"] == "problem" and "--python" in checks["Python"]["detail"]


@pytest.mark.parametrize(
    ("command", "typed", "offered"),
    [("ttlc", "--auto-p", "--auto-profile"), ("ttl-trace", "mem", "memory")],
)
def test_bash_completes(workspace, command, typed, offered):
    workspace.write("script", workspace.run(BINARIES / command, "completions", "bash").stdout)
    ask = f"""source ./script; COMP_WORDS=({command} {typed}); COMP_CWORD=1
        $(complete -p {command} | sed -E 's/.*-F ([^ ]+).*/\\1/') {command} {typed} {command}
        echo "${{COMPREPLY[@]}}" """
    assert workspace.run("bash", "-c", ask).stdout.split() == [offered]


def test_every_help_has_examples(workspace):
    listed = workspace.trace("--help").stdout.split("Commands:\n")[1].split("\n\n")[0]
    names = [line.split()[0] for line in listed.splitlines() if not line.startswith("   ")]
    assert len(names) > 10
    for name in set(names) - {"help"}:
        assert f"ttl-trace {name}" in workspace.trace(name, "--help").stdout.split("Example")[1]
