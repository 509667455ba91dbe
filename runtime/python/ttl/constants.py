"""Figures of the hardware, under tt-lang's names."""

DEFAULT_TILE_SIZE = 32
SUPPORTED_MEMORY_SPACES = frozenset({"DRAM", "L1"})
MAX_HARDWARE_SEMAPHORE_IDS = 16
# What tt-lang assumes without a device. The built-in compiler asks the device.
DEFAULT_L1_CB_BUDGET_BYTES = 1432 * 1024
