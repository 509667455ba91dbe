"""What differs when the real `ttnn` drives a card."""

from ttl_tools.card.build import has_profiler, in_use
from ttl_tools.card.import_hook import prepare
from ttl_tools.card.switches import can_record_zones

__all__ = ["can_record_zones", "has_profiler", "in_use", "prepare"]
