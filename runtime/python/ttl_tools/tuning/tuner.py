"""The loop that both tuners share: the baseline, and then each candidate held against it."""

import concurrent.futures as futures
import contextlib
import dataclasses
import importlib
import itertools
import math
import os
import textwrap
import threading
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from ttl_tools.errors import Error
from ttl_tools.tuning import folder, outputs, search, trial
from ttl_tools.tuning.progress import Progress
from ttl_tools.tuning.result import Candidate, Tuning, key
from ttl_tools.tuning.search import Values
from ttl_tools.tuning.trial import Task, Trial

DEFAULT_BUDGET = 100
_LEAST_TIMEOUT = 30
_TIMEOUT_IN_BASELINES = 10
_PRINTED_LINES = 30


@dataclasses.dataclass
class Tuner:
    name: str
    function: Callable[..., Any]
    space: dict[str, list[Any]]
    # The arguments of the baseline.
    start: Values
    out: Path
    only: list[str]
    budget: int = DEFAULT_BUDGET
    jobs: int | None = None
    timeout: float | None = None
    tolerance: float | None = None
    executor: futures.Executor | None = None
    # Comes before each time that the result is saved, with what the baseline returned.
    complete: Callable[[Tuning, Any], None] = lambda tuning, facts: None

    def run(self) -> Tuning:
        """After Ctrl-C the result has what was found, unless not even the baseline had ended."""
        self.space = {name: _distinct(values) for name, values in self.space.items()}
        self._size = math.prod(map(len, self.space.values()))
        how = "whole" if self._size <= self.budget else "optuna"
        self._tuning = Tuning(self.name, self.space, self.only, self.out.absolute(), how)
        self._stays_in = trial.process_name() if trial.holds_a_device() else None
        self._stop = threading.Event()
        with (
            search.proposals(self._tuning, self.budget) as proposals,
            folder.claimed(self._tuning.folder) as self._folder,
            contextlib.closing(Progress(min(self._size, self.budget))) as self._progress,
        ):
            self._run_baseline()
            try:
                self._search(proposals)
                self._check_that_outputs_repeat()
            except KeyboardInterrupt:
                self._tuning.interrupted = True
            self._save()
        return self._tuning

    def _run_alone(self, task: Task) -> Trial:
        if self.executor is None:
            return trial.run(task)
        return self.executor.submit(trial.run, task).result()

    def _task(self, values: Values, known: frozenset[str] = frozenset()) -> Task:
        return Task(self.function, values, self.only, self.timeout, known, self._stays_in)

    def _run_baseline(self) -> None:
        # The limit is for candidates, and the baseline is what the user runs every day.
        first = self._baseline = self._run_alone(self._task(self.start)._replace(timeout=None))
        if first.candidate.rejected:
            printed = first.files["output.txt"].decode(errors="replace").splitlines()
            raise Error(
                f"{self.name} as written {first.candidate.rejected}\n"
                "Candidates are held against its outputs, so it must run rightly first."
                + textwrap.indent("\n".join(["", *printed[-_PRINTED_LINES:]]), "  ")
            )
        first.candidate.difference = 0.0
        self._tuning.notes += outputs.doubts(first.outputs)
        if self.timeout is None:
            self.timeout = max(_LEAST_TIMEOUT, _TIMEOUT_IN_BASELINES * first.candidate.seconds)
        self._folder.clear()
        self._keep(first)
        axes = zip(key(first.candidate.values), self.space.values(), strict=True)
        if self._size <= self.budget and all(it in map(repr, axis) for it, axis in axes):
            self._progress.set_total(self._size - 1)
        self._progress.update(self._tuning)

    def _search(self, proposals: Iterator[Values]) -> None:
        known = frozenset(self._baseline.outputs.values)
        tasks = (self._task(values, known) for values in proposals)
        cores = len(os.sched_getaffinity(0))
        if (executor := self.executor) is not None:
            at_once = self._size if self._tuning.search == "whole" else cores
            self._spread(tasks, lambda task: executor.submit(trial.run, task), self.jobs or at_once)
        elif self._stays_in:
            for task in tasks:
                self._judge(trial.run(task))
        else:
            for module in self._baseline.imported:
                # The program may have found it on a path of its own.
                with contextlib.suppress(ImportError):
                    importlib.import_module(module)
            jobs = self.jobs or cores
            with futures.ThreadPoolExecutor(jobs) as pool:
                self._spread(tasks, lambda task: pool.submit(trial.run, task, self._stop), jobs)

    def _spread(
        self, tasks: Iterator[Task], submit: Callable[[Task], futures.Future[Trial]], at_once: int
    ) -> None:
        running: dict[futures.Future[Trial], Task] = {}

        def fill() -> None:
            for task in itertools.islice(tasks, at_once - len(running)):
                running[submit(task)] = task

        try:
            fill()
            while running:
                ended = futures.wait(running, return_when=futures.FIRST_COMPLETED).done
                for future in [each for each in running if each in ended]:
                    task = running.pop(future)
                    try:
                        result = future.result()
                    except futures.BrokenExecutor:
                        raise
                    except Exception as error:
                        why = f"is lost: {type(error).__name__}: {error}"
                        result = Trial(Candidate(task.values, rejected=why))
                    self._judge(result)
                fill()
        finally:
            self._stop.set()
            for future in running:
                future.cancel()

    def _judge(self, result: Trial) -> None:
        candidate = result.candidate
        if not candidate.rejected:
            try:
                right = self._baseline.outputs
                candidate.difference = outputs.compare(right, result.outputs, self.tolerance)
            except outputs.Mismatch as mismatch:
                candidate.rejected = f"other outputs: {mismatch}"
        self._keep(result)
        self._progress.update(self._tuning)

    def _keep(self, result: Trial) -> None:
        result.candidate.id = len(self._tuning.candidates)
        self._tuning.candidates.append(result.candidate)
        self._folder.add(self._tuning, result.candidate, result.files)
        # So it stays if the tuner is killed.
        self._tuning.interrupted = True
        self._save()
        self._tuning.interrupted = False

    def _save(self) -> None:
        self.complete(self._tuning, self._baseline.returned_facts)
        self._folder.save(self._tuning)

    def _check_that_outputs_repeat(self) -> None:
        """If nothing passed, the fault may lie with inputs that no seed reaches."""
        reasons = (candidate.rejected or "" for candidate in self._tuning.candidates)
        if self._tuning.ranking[1:] or not any(it.startswith("other outputs") for it in reasons):
            return
        again = self._run_alone(self._task(self.start))
        try:
            outputs.compare(self._baseline.outputs, again.outputs, self.tolerance)
        except outputs.Mismatch:
            self._tuning.notes.append(
                "The baseline itself gives other outputs each time that it runs, so no candidate "
                "could pass. Make its inputs the same each time: take no seed from the clock, and "
                "draw from no generator that lasts from one run to the next."
            )


def _distinct(values: list[Any]) -> list[Any]:
    return list({repr(value): value for value in values}.values())
