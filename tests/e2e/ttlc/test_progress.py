"""What a long launch says on stderr. The launch never ends, so no test depends on a clock."""

import os
import pty
import re
import signal
import subprocess
import termios

from harness import BINARIES
from harness.commands import environment

# It writes one of four tiles, and then reads for ever.
ENDLESS = """
    import ttl, ttnn

    @ttl.operation(grid=(1, 1))
    def endless(x, y):
        dfb = ttl.make_dataflow_buffer_like(x, (1, 1))
        @ttl.compute()
        def compute(): pass
        @ttl.datamovement()
        def write(): pass
        @ttl.datamovement()
        def read():
            with dfb.reserve() as block:
                ttl.copy(x[0, 0], block).wait()
                ttl.copy(block, y[0, 0]).wait()
                for _ in range(2_000_000_000):
                    ttl.copy(x[0, 0], block).wait()

    device = ttnn.open_device(device_id=0)
    endless(*(ttnn.zeros([32, 128], device=device, layout=ttnn.TILE_LAYOUT) for _ in range(2)))
"""
LINE = rb"emulating endless: \d+ s, [\d.]+ M cycles, an estimated 25% done and [\d mins]+ left"


def said_until_interrupted(workspace, ends, lines):
    """Presses Ctrl-C after so many lines of progress, and returns all of stderr."""
    ours, theirs = ends
    process = subprocess.Popen(
        [BINARIES / "ttlc", workspace.write("program.py", ENDLESS)],
        cwd=workspace.folder,
        env=environment(TERM="xterm"),
        stdout=subprocess.PIPE,
        stderr=theirs,
        start_new_session=True,
    )
    os.close(theirs)

    def read():
        try:
            return os.read(ours, 4096)
        except OSError:  # This is how a terminal ends.
            return b""

    said = b""
    try:
        while len(re.findall(LINE, said)) < lines:
            more = read()
            said += more
            assert more and said.count(b"M cycles") < 6, said
    finally:
        os.killpg(process.pid, signal.SIGINT)
    said += b"".join(iter(read, b""))
    os.close(ours)
    assert process.communicate(timeout=60)[0] == b""
    assert process.returncode == -signal.SIGINT
    return said


def test_a_pipe_gets_plain_lines(workspace):
    said = said_until_interrupted(workspace, os.pipe(), lines=1)
    assert re.search(rb"^" + LINE + rb"\n", said, re.MULTILINE)
    assert b"\x1b" not in said and b"\r" not in said


def test_a_terminal_has_one_line_that_is_redrawn_and_then_cleared(workspace):
    ends = pty.openpty()
    termios.tcsetwinsize(ends[1], (24, 100))
    said = said_until_interrupted(workspace, ends, lines=3)
    drawn, _, afterwards = said.rpartition(b"emulating")
    assert b"\n" not in drawn
    assert b"\r\x1b[2K" in afterwards.split(b"\n")[0]
