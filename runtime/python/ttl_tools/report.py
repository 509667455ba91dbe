"""Whether an emulator run is to write a memory report, and where: TT-NN's own configuration."""

import functools
import json
import os
import re
import time
from pathlib import Path
from typing import Any

from ttl_tools import card
from ttl_tools.errors import Error, warn

_OVERRIDES = "TTNN_CONFIG_OVERRIDES"
_FILE = "TTNN_CONFIG_PATH"
_DEFAULTS = {
    "enable_logging": False,
    "enable_detailed_buffer_report": False,
    "root_report_path": "generated/ttnn/reports",
    "report_name": None,
}
_LONGEST_NAME = 64


@functools.cache
def wanted() -> dict[str, Any] | None:
    """The report's folder and configuration. They are read once, as TT-NN reads them."""
    flag = os.environ.get("TTLC_REPORT")
    if card.in_use():
        if flag:
            warn(
                "--report is for the emulator; on a card, run the model inside `with ttnn.graph."
                'full_graph_capture("capture.json"):`, and then `ttl-trace memory --path '
                "capture.json`"
            )
        return None
    # A run that has a folder of its own lies there whole, so that it can be kept or moved.
    out = os.environ.get("TTLC_OUT")
    place = {"root_report_path": os.path.join(out, "memory")} if out else {}
    config = _DEFAULTS | place | _configured()
    if flag:
        config |= {"enable_logging": True, "enable_detailed_buffer_report": True}
        config["report_name"] = config["report_name"] or flag
    if not config["enable_logging"]:
        return None
    if not config["report_name"]:
        warn(f"{_OVERRIDES} has enable_logging but no report_name, so no report is written")
        return None
    words = re.findall("[a-z0-9]+", str(config["report_name"]).lower())
    name = "_".join(words)[:_LONGEST_NAME] + time.strftime("_%b%d_%H%M").lower()
    folder = os.path.abspath(os.path.join(str(config["root_report_path"]), name))
    return {"folder": folder, "config": config}


def _configured() -> dict[str, Any]:
    file = Path(os.environ.get(_FILE, ""))
    from_file = _parse(str(file), file.read_bytes()) if file.is_file() else {}
    return from_file | _parse(_OVERRIDES, os.environ.get(_OVERRIDES) or "{}")


def _parse(source: str, text: str | bytes) -> dict[str, Any]:
    example = '{"enable_logging": true, "report_name": "mine"}'
    try:
        config = json.loads(text)
    except ValueError as problem:
        raise Error(f"{source} is not JSON ({problem}); it should be like {example}") from None
    if not isinstance(config, dict):
        raise Error(f"{source} is not a JSON object; it should be like {example}")
    return config
