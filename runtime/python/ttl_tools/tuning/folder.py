"""The folder of a result: `tuning.json`, and the candidates' logs that there is room for."""

import contextlib
import fcntl
import math
import shutil
from collections.abc import Iterator
from pathlib import Path

from ttl_tools.errors import Error
from ttl_tools.tuning.result import Candidate, Tuning

MOST_BYTES = 256 << 20
_RESULT = "tuning.json"
_CANDIDATES = "candidates"
# It marks the folder as the tuner's, and is locked while one runs.
_CLAIM = ".ttlc-tune"


@contextlib.contextmanager
def claimed(path: Path) -> Iterator["Folder"]:
    cure = "name another folder with --out, or with `out=` in Python"
    try:
        path.mkdir(parents=True, exist_ok=True)
        if not (path / _CLAIM).exists() and any(
            (path / name).exists() for name in (_RESULT, _CANDIDATES)
        ):
            raise Error(f"{path} holds files that the tuner did not write; {cure}")
        claim = open(path / _CLAIM, "a")
    except OSError as error:
        raise Error(f"cannot write to {path}: {error.strerror}; {cure}") from None
    with claim:
        try:
            fcntl.lockf(claim, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except (BlockingIOError, PermissionError):
            raise Error(f"another tuner is writing to {path}; {cure}") from None
        yield Folder(path)


class Folder:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._sizes: dict[int, int] = {}

    def clear(self) -> None:
        """Removes the result before this one."""
        (self._path / _RESULT).unlink(missing_ok=True)
        shutil.rmtree(self._path / _CANDIDATES, ignore_errors=True)

    def add(self, tuning: Tuning, candidate: Candidate, files: dict[str, bytes]) -> None:
        name = f"{_CANDIDATES}/{candidate.id}"
        for file, contents in files.items():
            path = self._path / name / file
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(contents)
        candidate.logs = name if "launches.jsonl" in files else None
        self._sizes[candidate.id] = sum(map(len, files.values()))
        self._make_room(tuning)

    def _make_room(self, tuning: Tuning) -> None:
        """The rejected go first, and then the slowest. The baseline stays."""

        def uselessness(candidate: Candidate) -> float:
            return math.inf if candidate.rejected else candidate.cycles or 0

        kept = sorted((it for it in tuning.candidates[1:] if it.id in self._sizes), key=uselessness)
        while kept and sum(self._sizes.values()) > MOST_BYTES:
            candidate = kept.pop()
            shutil.rmtree(self._path / _CANDIDATES / str(candidate.id))
            candidate.logs = None
            del self._sizes[candidate.id]

    def save(self, tuning: Tuning) -> None:
        fresh = self._path / f".{_RESULT}"
        fresh.write_text(tuning.to_json() + "\n")
        fresh.replace(self._path / _RESULT)
