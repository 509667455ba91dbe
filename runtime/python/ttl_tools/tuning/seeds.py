"""Gives each candidate the same random numbers, from `random`, numpy, torch and `ttnn.rand`."""

import collections
import contextlib
import functools
import importlib.abc
import importlib.util
import itertools
import random
import sys
import zlib
from collections.abc import Callable, Iterator, Sequence
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

_SEED = 0
_LIBRARIES = ("numpy.random", "torch", "ttnn")


@contextlib.contextmanager
def seeded() -> Iterator[None]:
    """Afterwards the caller's generators go on from where they were."""
    with contextlib.ExitStack() as undo:
        seeder = _Seeder(undo)
        seeder.seed_random()
        for name in filter(sys.modules.get, _LIBRARIES):
            seeder.seed_library(sys.modules[name])
        sys.meta_path.insert(0, seeder)
        undo.callback(sys.meta_path.remove, seeder)
        yield


class _Seeder(importlib.abc.MetaPathFinder, importlib.abc.Loader):
    """Also seeds a library at its import, since to import it beforehand would take seconds."""

    def __init__(self, undo: contextlib.ExitStack) -> None:
        self._undo = undo
        self._draws: collections.Counter[str] = collections.Counter()
        self._loaders: dict[str, importlib.abc.Loader] = {}
        self._is_asking = False

    def _replace(self, owner: Any, name: str, value: Any) -> None:
        self._undo.callback(setattr, owner, name, getattr(owner, name))
        setattr(owner, name, value)

    def _fresh_seed(self, caller_depth: int) -> int:
        """Counted by file, so that the generators which libraries make do not shift a program's."""
        file = sys._getframe(caller_depth + 1).f_code.co_filename
        self._draws[file] += 1
        return zlib.crc32(file.rpartition("/")[2].encode()) + self._draws[file]

    def seed_random(self) -> None:
        self._undo.callback(random.setstate, random.getstate())
        random.seed(_SEED)
        construct = random.Random.__init__

        def construct_seeded(generator: random.Random, x: Any = None) -> None:
            construct(generator, self._fresh_seed(1) if x is None else x)

        self._replace(random.Random, "__init__", construct_seeded)

    def seed_library(self, module: Any) -> None:
        if module.__name__ == "numpy.random":
            self._undo.callback(module.set_state, module.get_state())
            module.seed(_SEED)
            # Where `default_rng()` gets its entropy.
            self._replace(module.bit_generator, "randbits", lambda _: self._fresh_seed(1))
        elif module.__name__ == "torch":
            self._undo.callback(module.set_rng_state, module.get_rng_state())
            module.default_generator.manual_seed(_SEED)
        else:
            seeds = itertools.count(2**30)
            for name in filter(vars(module).get, ("rand", "randn")):
                self._replace(module, name, _with_seeds(getattr(module, name), seeds))

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name not in _LIBRARIES or self._is_asking:
            return None
        self._is_asking = True
        try:
            spec = importlib.util.find_spec(name)
        finally:
            self._is_asking = False
        if spec is not None and spec.loader is not None and name not in sys.modules:
            self._loaders[name], spec.loader = spec.loader, self
        return spec

    def exec_module(self, module: ModuleType) -> None:
        assert module.__spec__ is not None
        loader = module.__loader__ = module.__spec__.loader = self._loaders[module.__name__]
        # Later candidates find the library loaded, so its import must draw no numbers.
        state = random.getstate()
        loader.exec_module(module)
        random.setstate(state)
        self.seed_library(module)


def _with_seeds(function: Callable[..., Any], seeds: Iterator[int]) -> Callable[..., Any]:
    def seeded_function(*arguments: Any, seed: int | None = None, **keywords: Any) -> Any:
        return function(*arguments, seed=seed or next(seeds), **keywords)

    return functools.update_wrapper(seeded_function, function)
