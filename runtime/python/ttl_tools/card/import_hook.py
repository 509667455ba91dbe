"""Steps in around the program's own import of the real `ttnn`."""

import importlib.abc
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import ModuleType

from ttl_tools.card import build, switches, traces


def prepare(package: Path) -> None:
    """Sets tt-metal's switches, and arranges to see the program's launches and traces."""
    switches.set_for_profiling(package)
    if not any(isinstance(finder, _AroundImportOfTtnn) for finder in sys.meta_path):
        sys.meta_path.insert(0, _AroundImportOfTtnn())


class _AroundImportOfTtnn(importlib.abc.MetaPathFinder, importlib.abc.Loader):
    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name != "ttnn":
            return None
        # It stays in place: a program may look for the package before it imports it.
        others = (finder.find_spec(name, path) for finder in sys.meta_path if finder is not self)
        spec = next(filter(None, others), None)
        if spec is not None and spec.loader is not None:
            self.loader, spec.loader = spec.loader, self
        return spec

    def exec_module(self, module: ModuleType) -> None:
        from ttl_tools.foreign import observed

        assert module.__spec__ is not None
        module.__loader__ = module.__spec__.loader = self.loader
        package = Path(module.__file__ or "").parent
        build.check_version(package)
        # Again, for what the program itself has asked for by now.
        switches.set_for_profiling(package)
        switches.set_for_printing()
        self.loader.exec_module(module)
        vars(module)["generic_op"] = observed(module.generic_op)
        traces.watch(module)
