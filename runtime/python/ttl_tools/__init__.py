"""`profile` and `tune`, and what `ttl` and the stand-in `ttnn` share: the `ttlc` process behind
them, and the launcher."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ttl_tools.errors import Error
    from ttl_tools.figures import Launch
    from ttl_tools.profiling import Profile, profile
    from ttl_tools.tuning.function import tune
    from ttl_tools.tuning.result import Candidate, Tuning

__all__ = ["Candidate", "Error", "Launch", "Profile", "Tuning", "profile", "tune"]

# Every program imports this package, and few need these, so each is loaded when it is asked for.
_HOMES = {
    "Candidate": "tuning.result",
    "Error": "errors",
    "Launch": "figures",
    "Profile": "profiling",
    "Tuning": "tuning.result",
    "profile": "profiling",
    "tune": "tuning.function",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'ttl_tools' has no attribute {name!r}")
    return getattr(importlib.import_module(f"ttl_tools.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
