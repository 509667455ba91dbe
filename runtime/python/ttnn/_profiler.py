"""Messages to tt-metal's profiler. The emulator keeps the signposts among them."""

import re

from ttl_tools import host, report

_SIGNPOST = re.compile(r"`TT_SIGNPOST: ([^\n]*)(?:\n(.*))?`", re.DOTALL)


def tracy_message(source: str, color: int = 0) -> None:
    found = _SIGNPOST.fullmatch(source)
    if found and report.wanted() is not None:
        host.request("signpost", {"name": found[1], "note": found[2]})
