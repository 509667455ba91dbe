"""How far a search is, on stderr."""

import sys
import time

from ttl_tools.tuning.result import Tuning

# This holds where a line cannot be written over, as in a log.
_SECONDS_BETWEEN_LINES = 10


class Progress:
    def __init__(self, total: int) -> None:
        self._total = total
        # A candidate's own output is redirected while it runs.
        self._stream = sys.stderr
        self._is_live = self._stream.isatty() or "ipykernel" in sys.modules
        self._last_line = time.monotonic()
        self._width = 0
        self._show("tuning: running the baseline")

    def update(self, tuning: Tuning) -> None:
        done = len(tuning.candidates) - 1
        rejected = len(tuning.candidates) - len(tuning.ranking)
        self._show(
            f"tuning: {done} of {self._total}, {rejected} rejected, "
            f"best {tuning.best.cycles:,} cycles, baseline {tuning.baseline.cycles:,}"
        )

    def set_total(self, total: int) -> None:
        self._total = total

    def close(self) -> None:
        if self._is_live:
            print(f"\r{'':{self._width}}\r", end="", file=self._stream, flush=True)

    def _show(self, line: str) -> None:
        if self._is_live:
            print(f"\r{line:{self._width}}", end="", file=self._stream, flush=True)
            self._width = len(line)
        elif time.monotonic() - self._last_line > _SECONDS_BETWEEN_LINES:
            print(line, file=self._stream, flush=True)
            self._last_line = time.monotonic()
