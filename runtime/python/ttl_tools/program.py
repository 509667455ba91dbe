"""Runs a program as `python` would, with the device and the compiler that `ttlc` was asked for."""

import importlib.abc
import importlib.machinery
import linecache
import os
import runpy
import sys
import types
from collections.abc import Sequence
from pathlib import Path

from ttl_tools import card, errors, installed, settings, sources
from ttl_tools.errors import Error

# `ttlc` unpacks each package into a folder of its own name here.
_PACKAGES = Path(__file__).resolve().parents[2]
# Python's own `<string>` is also the file of all that `exec` and `dataclasses` compile.
_COMMAND = "<command>"


def run(
    device: str,
    compiler: str,
    kind: str,
    target: str,
    arguments: list[str],
    edited: tuple[types.CodeType, dict[str, object]] | None = None,
) -> None:
    """`kind` says whether `target` is a file's path, a module's name or code.

    `edited` has the code to run in place of a file's own, and the globals that it needs.
    """
    errors.install_hook()
    packages = _choose_packages(device, compiler)
    ours = [str(_PACKAGES / name) for name in packages]
    firsts = {"module": os.getcwd(), "code": ""}
    sys.path[:1] = [firsts.get(kind, os.path.dirname(os.path.realpath(target))), *ours]
    place = sys.meta_path.index(importlib.machinery.PathFinder)
    sys.meta_path.insert(place, _OursFirst(packages, ours))
    # The Pythons that the program starts need these too.
    _put_first("PYTHONPATH", os.pathsep, ours)
    _put_first("PYTEST_PLUGINS", ",", ["ttl_tools.pytest_plugin"])

    sys.argv[:] = [{"module": "-m", "code": "-c"}.get(kind, target), *arguments]
    try:
        _run_as_main(kind, target, edited)
    except BaseException as end:
        errors.program_failed = not (isinstance(end, SystemExit) and end.code in (None, 0))
        raise


def _run_as_main(
    kind: str, target: str, edited: tuple[types.CodeType, dict[str, object]] | None
) -> None:
    module = sys.modules["__main__"] = types.ModuleType("__main__")
    if kind == "module":
        # Unlike `run_module`, this leaves the module as `__main__`. It is what `python -m` calls.
        vars(runpy)["_run_module_as_main"](target)
    elif kind == "code":
        linecache.cache[_COMMAND] = len(target), None, f"{target}\n".splitlines(True), _COMMAND
        exec(compile(target, _COMMAND, "exec"), module.__dict__)
    else:
        path = module.__file__ = os.path.abspath(target)
        module.__loader__ = importlib.machinery.SourceFileLoader("__main__", path)
        code, names = edited or (compile(Path(path).read_bytes(), path, "exec"), {})
        module.__dict__.update(names)
        exec(code, module.__dict__)


def emulates(device: str) -> bool:
    return device == "emulator" or (device == "auto" and not os.path.exists("/dev/tenstorrent"))


def _put_first(variable: str, separator: str, items: list[str]) -> None:
    os.environ[variable] = separator.join(filter(None, [*items, os.environ.get(variable)]))


class _OursFirst(importlib.abc.MetaPathFinder):
    """Programs and pytest put folders first on the path, and tt-lang's own has another `ttl`."""

    def __init__(self, packages: list[str], folders: list[str]) -> None:
        self._packages, self._folders = packages, folders

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: types.ModuleType | None = None
    ) -> importlib.machinery.ModuleSpec | None:
        if name not in self._packages:
            return None
        return importlib.machinery.PathFinder.find_spec(name, self._folders)


def _offer_tracy(real_ttnn: Path | None) -> None:
    """Ours comes last, since tt-metal's own has more."""
    sys.path.append(str(_PACKAGES / "tracy"))
    if real_ttnn is not None:
        # Its import reads headers that it would look for in our `ttnn`.
        os.environ.setdefault("LLK_HOME", str(real_ttnn / "tt_metal" / "tt-llk"))


def _choose_packages(device: str, compiler: str) -> list[str]:
    """Prepares for the device and the compiler, and names our packages that they need."""
    packages = ["ttl_tools"]
    real_ttnn = installed.real_ttnn()
    if emulates(device):
        packages.append("ttnn")
        settings.switch_tt_metal_on()
        _offer_tracy(real_ttnn)
    else:
        if real_ttnn is None:
            raise Error(
                f"a card needs Tenstorrent's ttnn, which {sys.executable} cannot import; "
                "install it, name another Python with --python, or use --device emulator"
            )
        card.prepare(real_ttnn)

    has_tt_lang = installed.tt_lang() is not None
    if compiler == "tt-lang" and not has_tt_lang:
        raise Error(
            f"tt-lang's compiler is not installed for {sys.executable} (tt-lang-sim has none); "
            "install tt-lang, name another Python with --python, or use --compiler builtin"
        )
    if has_tt_lang and compiler != "builtin":
        from ttl_tools import tt_lang

        tt_lang.prepare()
    else:
        packages.append("ttl")
        sources.watch()
    return packages
