"""The help of both commands, and the page of the manual that is made from it.

`make commands` runs this module, which writes the page again.
"""

import functools
import re
import subprocess
import textwrap

from harness import BINARIES, ROOT

PAGE = ROOT / "docs" / "commands.md"
_OPENING = """\
# Commands

[`ttlc`](#ttlc) runs and profiles a program, and [`ttl-trace`](#ttl-trace) reads what a run left on
disk. This page has all their subcommands and flags, as `--help` prints them. It is written by
`make commands`, so do not edit it.
"""
_WIDTH = 120
# A flag, an argument or a subcommand, and then what the help says of it.
_ENTRY = re.compile(r"(  +\S.*?  +)\S")


@functools.cache
def helps():
    """By command, such as `ttlc tune`, with each command before its subcommands."""
    return _with_subcommands("ttlc") | _with_subcommands("ttl-trace")


def _with_subcommands(program, *words):
    command = [BINARIES / program, *words, "--help"]
    text = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    found = {" ".join([program, *words]): text}
    listed = text.partition("\nCommands:\n")[2].partition("\n\n")[0]
    for name in re.findall(r"^  (\S+)", listed, re.MULTILINE):
        if name != "help":
            found |= _with_subcommands(program, *words, name)
    return found


def _wrapped(line):
    """Keeps the description of an entry in its column."""
    line = line.rstrip()
    start = entry.end(1) if (entry := _ENTRY.match(line)) else len(line) - len(line.lstrip())
    pieces = textwrap.wrap(line[start:], _WIDTH - start, break_on_hyphens=False)
    return line[:start] + f"\n{' ' * start}".join(pieces)


def page():
    parts = [_OPENING]
    for name, text in helps().items():
        lines = "\n".join(map(_wrapped, text.splitlines()))
        parts.append(f"{'###' if ' ' in name else '##'} {name}\n\n```text\n{lines}\n```\n")
    return "\n".join(parts)


if __name__ == "__main__":
    PAGE.write_text(page())
