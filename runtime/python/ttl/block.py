"""The functions that shape, fill and mask blocks. Older programs find them in `ttl.math`."""

from ttl import math as _math

__all__ = "broadcast fill mask mask_posinf squeeze transpose unsqueeze where".split()

globals().update({name: getattr(_math, name) for name in __all__})
