"""Comparisons of torch tensors, for a program's own checks.

Each raises `AssertionError` itself, since `python -O` would drop an `assert`.
"""

import importlib
import math
from typing import Any


def _torch() -> Any:
    return importlib.import_module("torch")


def _check_shapes(first: Any, second: Any) -> None:
    if list(first.shape) != list(second.shape):
        raise AssertionError(f"the shapes differ: {list(first.shape)} and {list(second.shape)}")


def assert_pcc(golden: Any, actual: Any, threshold: float = 0.9999) -> None:
    """Pearson's correlation must reach `threshold`. Equal tensors pass, even constant ones."""
    torch = _torch()
    pair = torch.stack([golden.flatten().double(), actual.flatten().double()])
    correlation = 1.0 if torch.equal(pair[0], pair[1]) else torch.corrcoef(pair)[0, 1].item()
    if not correlation >= threshold:
        raise AssertionError(f"the correlation is {correlation}, and must reach {threshold}")


def assert_allclose(
    actual: Any, expected: Any, rtol: float = 1e-5, atol: float = 1e-8, verbose: bool = True
) -> None:
    _check_shapes(actual, expected)
    _torch().testing.assert_close(actual, expected, rtol=rtol, atol=atol, check_dtype=False)


def ulp(x: Any) -> Any:
    """The gap from each magnitude up to the next number; from the largest, down."""
    torch = _torch()
    below_largest = torch.full_like(x, torch.finfo(x.dtype).max).nextafter(torch.zeros_like(x))
    size = x.abs().minimum(below_largest)
    return size.nextafter(torch.full_like(x, math.inf)) - size


def comp_ulp(
    golden: Any, calculated: Any, ulp_threshold: float, allow_nonfinite: bool = True
) -> tuple[bool, str]:
    """Whether no error is above so many gaps of `calculated`'s data type, and a message."""
    if not allow_nonfinite and not calculated.isfinite().all():
        return False, "the result has an infinity or a NaN"
    finite = golden.isfinite() & calculated.isfinite()
    wanted, found = golden.double(), calculated.double()
    if not wanted[~finite].isclose(found[~finite], equal_nan=True).all():
        return False, "the tensors differ in their infinities or NaNs"
    errors = (found - wanted).abs() / ulp(golden.to(calculated.dtype)).double()
    worst = errors[finite].max().item() if finite.any() else 0.0
    return worst <= ulp_threshold, f"the largest error is {worst:g} ULP"


def assert_with_ulp(
    expected_result: Any,
    actual_result: Any,
    ulp_threshold: float = 10,
    allow_nonfinite: bool = False,
) -> tuple[bool, str]:
    _check_shapes(expected_result, actual_result)
    is_close, message = comp_ulp(expected_result, actual_result, ulp_threshold, allow_nonfinite)
    if not is_close:
        raise AssertionError(f"{message}, and {ulp_threshold} ULP are allowed")
    return is_close, message
