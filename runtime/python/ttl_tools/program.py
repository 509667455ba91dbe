"""Runs a program as `python` would, with the device and the compiler that `ttlc` was asked for."""

import importlib.machinery
import os
import sys
import types
from pathlib import Path

from ttl_tools import card, errors, installed, settings, sources
from ttl_tools.errors import Error

# `ttlc` unpacks each package into a folder of its own name here.
_PACKAGES = Path(__file__).resolve().parents[2]


def run(device: str, compiler: str, arguments: list[str]) -> None:
    errors.install_hook()
    path = os.path.abspath(arguments[0])
    ours = [str(_PACKAGES / name) for name in _choose_packages(device, compiler)]
    sys.path[:1] = [*ours, os.path.dirname(os.path.realpath(path))]
    # For the Pythons that the program starts.
    inherited = filter(None, [os.environ.get("PYTHONPATH")])
    os.environ["PYTHONPATH"] = os.pathsep.join([*ours, *inherited])

    sys.argv[:] = arguments
    module = sys.modules["__main__"] = types.ModuleType("__main__")
    module.__file__ = path
    module.__loader__ = importlib.machinery.SourceFileLoader("__main__", path)
    exec(compile(Path(path).read_bytes(), path, "exec"), module.__dict__)


def _choose_packages(device: str, compiler: str) -> list[str]:
    """Prepares for the device and the compiler, and names our packages that they need."""
    packages = ["ttl_tools"]
    if device == "emulator" or (device == "auto" and not os.path.exists("/dev/tenstorrent")):
        packages.append("ttnn")
        settings.switch_tt_metal_on()
    else:
        real_ttnn = installed.real_ttnn()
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
