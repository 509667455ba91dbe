"""Which of Tenstorrent's packages this Python has, found without importing them."""

import importlib.util
import json
import sys
from pathlib import Path

from ttl_tools import card


def real_ttnn() -> Path | None:
    found = _folder("ttnn")
    return None if found is None or (found / "_stand_in.py").exists() else found


def tt_lang() -> Path | None:
    """tt-lang's `ttl`. Neither tt-lang-sim's nor ours has its compiler."""
    found = _folder("ttl")
    return found if found is not None and (found / "_mlir_libs").is_dir() else None


def describe() -> None:
    """Prints what `ttlc doctor` asks for."""
    from importlib import metadata

    def versioned(distribution: str, folder: Path | None) -> str | None:
        try:
            return None if folder is None else f"{metadata.version(distribution)} at {folder}"
        except metadata.PackageNotFoundError:
            return f"at {folder}"

    ttnn = real_ttnn()
    facts = {
        "python": f"{sys.version.split()[0]} at {sys.executable}",
        "ttnn": versioned("ttnn", ttnn),
        "has_profiler": ttnn is not None and card.has_profiler(ttnn),
        "tt_lang": versioned("tt-lang", tt_lang()),
        **{name: versioned(name, _folder(name)) for name in ("numpy", "torch")},
    }
    print(json.dumps(facts))


def _folder(package: str) -> Path | None:
    spec = importlib.util.find_spec(package)
    return Path(spec.origin).parent if spec and spec.origin else None
