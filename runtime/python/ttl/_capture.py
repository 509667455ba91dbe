"""Describes threads for the compiler: where their source is, and what their names stand for."""

import builtins
import dis
import enum
import functools
import inspect
import math
import numbers
import os
from collections.abc import Sequence
from types import BuiltinFunctionType, CodeType, FunctionType, ModuleType
from typing import Any

from ttl._buffers import DataflowBuffer
from ttl._intrinsics import Intrinsic
from ttl._pipes import PipeNet
from ttl._unsupported import NotSupported
from ttl_tools import sources
from ttl_tools.descriptors import ttnn

sources.watch()

_MOST_DEPTH = 6
_MOST_ITEMS = 4096
# A thread cannot call into these, so their functions are not worth reading.
_LIBRARIES = {"numpy", "torch", "ttl", "ttl_tools", "ttnn"}
_STANDARD_LIBRARY = os.path.dirname(os.__file__)


@functools.cache
def _names_used(code: CodeType) -> tuple[frozenset[str], frozenset[str]]:
    """The globals and the attributes that `code` and the functions inside it name."""
    loads = [(step.opname, step.argval) for step in dis.get_instructions(code)]
    outer = {name for kind, name in loads if kind == "LOAD_GLOBAL"}
    attributes = {name for kind, name in loads if kind in ("LOAD_ATTR", "LOAD_METHOD")}
    for inner in (constant for constant in code.co_consts if isinstance(constant, CodeType)):
        outer |= _names_used(inner)[0]
        attributes |= _names_used(inner)[1]
    return frozenset(outer), frozenset(attributes)


def _visible(function: FunctionType) -> dict[str, Any]:
    names = _names_used(function.__code__)[0]
    values: dict[str, Any] = {}
    for scope in (vars(builtins), function.__globals__):
        values |= {name: scope[name] for name in names if name in scope}
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        try:
            values[name] = cell.cell_contents
        except ValueError:  # Not assigned yet; the compiler says so if it is used.
            values.pop(name, None)
    return dict(sorted(values.items()))


def _position(items: list[Any], item: Any) -> int:
    """Where `item` itself is in `items`, at whose end it is put if need be."""
    index = next((index for index, other in enumerate(items) if other is item), len(items))
    items[index:] = items[index:] or [item]
    return index


def dtype_name(dtype: Any) -> str:
    return str(getattr(dtype, "name", dtype)).rpartition(".")[2].lower()


class Capture:
    """All that some threads can reach."""

    @classmethod
    def of(
        cls, threads: Sequence[FunctionType], tensors: Sequence[Any], buffers: list[DataflowBuffer]
    ) -> "Capture":
        """Goes again if a function that was reached late names more attributes of the objects."""
        attributes = {name for thread in threads for name in _names_used(thread.__code__)[1]}
        while True:
            capture = cls(tensors, buffers)
            capture.attributes |= attributes
            for thread in threads:
                capture.function(thread)
            attributes = capture.attributes
            if capture._fewest_attributes >= len(attributes):
                return capture

    def __init__(self, tensors: Sequence[Any], buffers: list[DataflowBuffer]) -> None:
        self.tensors: list[Any] = []
        for tensor in tensors:
            _position(self.tensors, tensor)
        self.tensor_names: dict[int, str] = {}
        self.buffers = buffers
        self.buffer_names: dict[int, str] = {}
        self.nets: list[PipeNet[Any]] = []
        self.sources: list[dict[str, str]] = []
        self.functions: list[dict[str, Any]] = []
        self.attributes: set[str] = set()
        # How many of them were known when the first object was described.
        self._fewest_attributes = math.inf
        self._functions: list[FunctionType] = []

    def function(self, function: FunctionType) -> int:
        index = _position(self._functions, function)
        if index < len(self.functions):
            return index
        code = function.__code__
        described = {
            "name": code.co_name,
            "line": code.co_firstlineno,
            "source": self._source(function),
        }
        self.functions.append(described)
        self.attributes |= _names_used(code)[1]
        parameters = inspect.signature(function, follow_wrapped=False).parameters.items()
        defaults = {name: one.default for name, one in parameters if one.default is not one.empty}
        for key, values in [("captures", _visible(function)), ("defaults", defaults)]:
            described[key] = {name: self._value(value, name, 0) for name, value in values.items()}
        return index

    def definition(self, operation: Any) -> tuple[int, int] | None:
        """The source and line of an operation, if it is in the file of one of its threads."""
        code = getattr(operation, "__code__", None)
        paths = [source["path"] for source in self.sources]
        if code is None or _shown(code.co_filename) not in paths:
            return None
        return paths.index(_shown(code.co_filename)), code.co_firstlineno

    def _source(self, function: FunctionType) -> int:
        source = {"path": _shown(function.__code__.co_filename), "text": sources.text_of(function)}
        if source not in self.sources:
            self.sources.append(source)
        return self.sources.index(source)

    def _value(self, value: Any, name: str, depth: int) -> Any:
        """`name` is how the thread spells the value."""
        if value is None:
            return "none"
        kind = (_package(type(value)), type(value).__name__)
        if isinstance(value, bool) or kind in (("numpy", "bool"), ("numpy", "bool_")):
            return {"bool": bool(value)}
        if kind == ("torch", "dtype") or isinstance(value, ttnn().DataType):
            return {"dtype": dtype_name(value)}
        if isinstance(value, numbers.Integral):
            fits = -(2**63) <= int(value) < 2**63
            return {"int": int(value)} if fits else _opaque("an integer of more than 64 bits")
        if isinstance(value, numbers.Real):
            return {"float": repr(float(value))}
        if isinstance(value, str):
            # Not `str(value)`, which for a string enum is its name.
            return {"str": value.encode(errors="replace").decode()}
        # As a string a member can be compared, but would always be true.
        if isinstance(value, enum.Enum) and value:
            return self._value(repr(value), name, depth)
        return self._of_language(value, name) or self._composite(value, name, depth)

    def _of_language(self, value: Any, name: str) -> Any:
        if isinstance(value, ttnn().Tensor):
            position = _position(self.tensors, value)
            self.tensor_names.setdefault(position, name)
            return {"tensor": position}
        if isinstance(value, DataflowBuffer) and value in self.buffers:
            self.buffer_names.setdefault(self.buffers.index(value), name)
            return {"buffer": self.buffers.index(value)}
        if isinstance(value, PipeNet):
            return {"net": _position(self.nets, value)}
        if isinstance(value, Intrinsic):
            return {"intrinsic": value.name}
        if isinstance(value, BuiltinFunctionType | type):
            prefix = {"math": "math.", "builtins": ""}.get(value.__module__)
            if prefix is not None:
                return {"intrinsic": prefix + value.__name__}
        if isinstance(value, FunctionType) and not _is_library(value):
            return {"function": self.function(value)}
        return None

    def _composite(self, value: Any, name: str, depth: int) -> Any:
        if depth > _MOST_DEPTH:
            return _opaque(f"a value nested more than {_MOST_DEPTH} deep")
        if isinstance(value, range | slice):
            parts = [value.start, value.stop, value.step]
            if all(part is None or (isinstance(part, int) and abs(part) < 2**63) for part in parts):
                return {type(value).__name__: parts}
        if not isinstance(value, list | dict | set | frozenset) and type(value) is not tuple:
            self._fewest_attributes = min(self._fewest_attributes, len(self.attributes))
        kind = _collection_kind(value)
        if kind is None:
            return _opaque(_describe(value), self._attributes(value, name, depth))
        if len(value) > _MOST_ITEMS:
            return _opaque(f"a collection of more than {_MOST_ITEMS} items")
        # First, so that a buffer is named after its field.
        has_fields = not self.attributes.isdisjoint(getattr(type(value), "_fields", ()))
        attributes = self._attributes(value, name, depth) if has_fields else {}
        if kind == "shape":
            value = [value[index] for index in range(len(value))]
        pairs = list(value.items() if kind == "dict" else enumerate(value))
        items = [self._value(item, f"{name}[{key!r}]", depth + 1) for key, item in pairs]
        if kind == "dict":
            keys = [self._value(key, name, depth + 1) for key, _ in pairs]
            return {kind: list(zip(keys, items, strict=True))}
        if attributes:
            return {"named_tuple": {"items": items, "attributes": attributes}}
        return {kind: items}

    def _attributes(self, value: Any, name: str, depth: int) -> dict[str, Any]:
        attributes = {}
        for attribute in sorted(self.attributes):
            try:
                found = getattr(value, attribute)
            except NotSupported as refusal:
                attributes[attribute] = {"unsupported": [refusal.message, refusal.advice]}
                continue
            except (
                Exception
            ):  # A property can raise anything, and the thread may not mean this one.
                continue
            attributes[attribute] = self._value(found, f"{name}.{attribute}", depth + 1)
        return attributes


def _collection_kind(value: Any) -> str | None:
    if isinstance(value, ttnn().Shape):
        return "shape"
    if isinstance(value, frozenset):
        return "set"
    kinds = (tuple, list, set, dict)
    return next((kind.__name__ for kind in kinds if isinstance(value, kind)), None)


def _shown(file: str) -> str:
    """A path as short as the user would type it."""
    inside = os.path.join(os.getcwd(), "")
    return file.removeprefix(inside)


def _package(thing: Any) -> str:
    return (getattr(thing, "__module__", None) or "").partition(".")[0]


def _is_library(function: FunctionType) -> bool:
    file = function.__code__.co_filename
    is_standard = file.startswith((_STANDARD_LIBRARY, "<frozen")) and "site-packages" not in file
    return is_standard or _package(function) in _LIBRARIES


def _describe(value: Any) -> str:
    if isinstance(value, ModuleType):
        return f"the module `{value.__name__}`"
    if isinstance(value, DataflowBuffer):
        return "a dataflow buffer of another operation"
    if inspect.isroutine(value) or inspect.isclass(value):
        return f"`{getattr(value, '__name__', value)}`"
    return f"an object of the type `{type(value).__name__}`"


def _opaque(description: str, attributes: dict[str, Any] | None = None) -> dict[str, Any]:
    return {"object": {"description": description, "attributes": attributes or {}}}
