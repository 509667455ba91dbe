"""No file and no name can send the terminal a command."""

import re

import pytest

from harness.logs import CHIP, START, event, kernel, marker, write_log, write_trace, zone

HOSTILE = "a\x1b]0;T\x07\x1b[2J\x1b[8m\x9b2J\x08b"
# As on a terminal, where nothing is stripped.
COLOUR = {"CLICOLOR_FORCE": 1}


def commands_in(result):
    """The control characters in its output, but for our own and clap's colours."""
    text = re.sub(r"\x1b\[(0|1|2|4|31|32|33|91|93)m", "", result.stdout + result.stderr)
    return re.findall(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", text)


@pytest.mark.parametrize(
    "command",
    [
        ["zones", "--path", HOSTILE],
        ["signposts", "--path", HOSTILE],
        ["summary", "--path", HOSTILE],
        ["noc", "--path", HOSTILE, "--arch", "wormhole", "-o", f"{HOSTILE}/out"],
        ["diff", HOSTILE, HOSTILE],
        ["export", "--path", HOSTILE, "-o", f"{HOSTILE}.json"],
        ["ops", "--path", HOSTILE],
        ["memory", "--path", HOSTILE],
        ["zones", HOSTILE],
    ],
    ids=lambda command: command[0],
)
def test_ttl_trace_shows_control_characters_as_spaces(workspace, command):
    folder = workspace.folder / HOSTILE
    inside = [*zone(f"ttl_{HOSTILE}", 110, 5), marker(HOSTILE, START, 120)]
    write_log(folder, kernel(100, 50, inside), chip=CHIP.replace("wormhole_b0", HOSTILE))
    write_trace(folder, [event("READ", 110, (0, 11), 64), event(HOSTILE, 120)], op=HOSTILE)
    result = workspace.trace(*command, env=COLOUR, status=None)
    assert "a ]0;T  [2J [8m 2J b" in result.stdout + result.stderr
    assert commands_in(result) == []


def test_ttlc_shows_them_as_spaces_too(workspace):
    source = "import ttnn\nttnn.no_such_function  # \x1b[2J\n"
    workspace.write(f"{HOSTILE}.py", source)
    for program in (f"{HOSTILE}.py", f"{HOSTILE}.mlir", f"missing {HOSTILE}.py"):
        result = workspace.ttlc(program, env=COLOUR, status=None)
        assert "a ]0;T  [2J [8m 2J b" in result.stderr
        assert commands_in(result) == []
