"""Runs `ttlc` and `ttl-trace` as a user would, in a folder of their own."""

import json
import os
import re
import subprocess
import sys
import textwrap
from pathlib import Path

from harness import BINARIES

# Variables that would change what a run does, or where it writes.
_SWITCHES = ("TTLANG_", "TT_METAL_", "TTNN_", "TTLC_", "PYTHONPATH", "NO_COLOR", "CLICOLOR")

_PROGRESS = re.compile(r"^emulating .*: (\d+ min )?\d+ s, .*\n", re.MULTILINE)


def without_progress(stderr):
    """On a busy machine any launch may take long enough to show its progress."""
    return _PROGRESS.sub("", stderr)


def environment(**extra):
    """This process's environment without the switches, and with this Python first on PATH."""
    kept = {k: v for k, v in os.environ.items() if not k.startswith(_SWITCHES)}
    kept.pop("VIRTUAL_ENV", None)
    # Build machines often set this, and users do not.
    kept.pop("PYTHONUNBUFFERED", None)
    kept["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), kept["PATH"]])
    return kept | {name: str(value) for name, value in extra.items()}


class Workspace:
    """A folder to run commands in. Each returns a CompletedProcess with text output."""

    def __init__(self, folder):
        self.folder = Path(folder)
        self.logs = self.folder / "generated" / "profiler" / ".logs"

    def write(self, name, text):
        """Writes a file, without the indentation and first newline of a triple-quoted string."""
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(textwrap.dedent(text).removeprefix("\n"))
        return path

    def run(self, *command, status=0, env=None, timeout=600):
        """Runs a command and checks its exit status, unless `status` is None."""
        result = subprocess.run(
            [str(word) for word in command],
            cwd=self.folder,
            env=environment(**(env or {})),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=timeout,
        )
        assert status in (None, result.returncode), (
            f"exit status {result.returncode}, not {status}: {' '.join(result.args)}\n"
            f"{result.stdout[-3000:]}\n{result.stderr[-6000:]}"
        )
        result.stderr = without_progress(result.stderr)
        return result

    def ttlc(self, *arguments, **options):
        return self.run(BINARIES / "ttlc", *arguments, **options)

    def program(self, source, *flags, **options):
        """Writes `source` to program.py and runs it under `ttlc` with `flags`."""
        return self.ttlc(*flags, self.write("program.py", source).name, **options)

    def trace(self, *arguments, **options):
        return self.run(BINARIES / "ttl-trace", *arguments, **options)

    def trace_json(self, *arguments, **options):
        return json.loads(self.trace(*arguments, "--json", **options).stdout)

    def launches(self):
        """The records of launches.jsonl in the default logs folder."""
        lines = (self.logs / "launches.jsonl").read_text().splitlines()
        return [json.loads(line) for line in lines]
