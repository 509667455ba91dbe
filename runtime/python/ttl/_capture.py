"""Describes threads for the compiler: where their source is, and what their names stand for."""

import builtins
import dataclasses
import dis
import enum
import functools
import inspect
import math
import numbers
import os
from collections.abc import Iterable, Sequence
from types import BuiltinFunctionType, CodeType, FunctionType, MethodType, ModuleType
from typing import Any, cast

from ttl import _lambdas
from ttl._buffers import DataflowBuffer
from ttl._intrinsics import Intrinsic
from ttl._pipes import Pipe, PipeNet
from ttl._semaphores import RemoteSemaphore, Semaphore
from ttl._unsupported import NotSupported
from ttl_tools import sources
from ttl_tools.descriptors import ttnn
from ttl_tools.errors import CompileError

sources.watch()

_MOST_DEPTH = 6
_MOST_ITEMS = 4096
# A thread cannot call into these, so their functions are not worth reading.
_LIBRARIES = {"_pytest", "numpy", "torch", "ttl", "ttl_tools", "ttnn"}
_STANDARD_LIBRARY = os.path.dirname(os.__file__)
_CACHED_FUNCTION = type(functools.cache(len))
# For each module some of whose functions the compiler knows, how it spells them.
_PREFIXES = {
    "builtins": "",
    "math": "math.",
    "itertools": "itertools.",
    "functools": "functools.",
    "_functools": "functools.",
    "_operator": "operator.",
}
# What a thread can ask of a tensor beside its shape and type. None of it depends on its address.
_TENSOR_PROPERTIES = {"layout", "padded_shape", "tile"}
_TENSOR_METHODS = set(
    "element_size get_dtype get_layout is_sharded logical_volume memory_config volume".split()
)


@functools.cache
def names_used(code: CodeType) -> tuple[frozenset[str], frozenset[str]]:
    """The globals and the attributes that `code` and the functions inside it name."""
    loads = [(step.opname, step.argval) for step in dis.get_instructions(code)]
    outer = {name for kind, name in loads if kind == "LOAD_GLOBAL"}
    attributes = {name for kind, name in loads if kind in ("LOAD_ATTR", "LOAD_METHOD")}
    for inner in (constant for constant in code.co_consts if isinstance(constant, CodeType)):
        outer |= names_used(inner)[0]
        attributes |= names_used(inner)[1]
    return frozenset(outer), frozenset(attributes)


def visible(function: FunctionType) -> dict[str, Any]:
    names = names_used(function.__code__)[0]
    values: dict[str, Any] = {}
    for scope in (vars(builtins), function.__globals__):
        values |= {name: scope[name] for name in names if name in scope}
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        try:
            values[name] = cell.cell_contents
        except ValueError:  # Not assigned yet; the compiler says so if it is used.
            values.pop(name, None)
    return dict(sorted(values.items()))


def body_of(operation: Any) -> FunctionType | None:
    """The function that `@ttl.operation` made `operation` of, if it did."""
    return vars(operation).get("operation_body") if isinstance(operation, FunctionType) else None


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
        cls,
        threads: Sequence[FunctionType],
        tensors: Sequence[Any],
        buffers: list[DataflowBuffer],
        grid: tuple[int, int],
    ) -> "Capture":
        """Goes again if a function that was reached late names more attributes of the objects."""
        attributes = {name for thread in threads for name in names_used(thread.__code__)[1]}
        while True:
            capture = cls(tensors, buffers, grid)
            capture.attributes |= attributes
            for thread in threads:
                capture.function(thread)
            attributes = capture.attributes
            if capture._fewest_attributes >= len(attributes):
                return capture

    def __init__(
        self, tensors: Sequence[Any], buffers: list[DataflowBuffer], grid: tuple[int, int]
    ) -> None:
        self.grid = grid
        self.tensors: list[Any] = []
        for tensor in tensors:
            _position(self.tensors, tensor)
        self.tensor_names: dict[int, str] = {}
        self.buffers = buffers
        self.buffer_names: dict[int, str] = {}
        self._nets: list[PipeNet[Any]] = []
        self._pipes: list[Pipe[Any]] = []
        self._semaphores: list[Semaphore] = []
        self.sources: list[dict[str, str]] = []
        self.functions: list[dict[str, Any]] = []
        self.attributes: set[str] = set()
        # How many of them were known when the first object was described.
        self._fewest_attributes = math.inf
        self._functions: list[FunctionType] = []
        self._classes: list[type] = []
        self._described_classes: dict[type, dict[str, Any]] = {}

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
        if code.co_name == "<lambda>":
            described["column"] = _lambdas.column_of(code, sources.text_of(function))
        self.functions.append(described)
        self.attributes |= names_used(code)[1]
        seen = visible(function)
        if "getattr" in seen:
            self.attributes |= _identifiers([*seen.values(), code])
        parameters = inspect.signature(function, follow_wrapped=False).parameters.items()
        defaults = {name: one.default for name, one in parameters if one.default is not one.empty}
        for key, values in [("captures", seen), ("defaults", defaults)]:
            described[key] = {name: self._value(value, name, 0) for name, value in values.items()}
        return index

    def tensor(self, tensor: Any, name: str) -> int:
        position = _position(self.tensors, tensor)
        self.tensor_names.setdefault(position, name)
        return position

    def described_nets(self) -> list[list[dict[str, Any]]]:
        return [[self._pipe(pipe) for pipe in net.pipes] for net in self._nets]

    def _pipe(self, pipe: Pipe[Any]) -> dict[str, Any]:
        return pipe.describe(self.grid) | {"id": _position(self._pipes, pipe)}

    def _semaphore(self, value: Semaphore | RemoteSemaphore, name: str) -> dict[str, Any]:
        if isinstance(value, RemoteSemaphore):
            remote = [value.method, self._value(value.place, name, 0)]
            return self._semaphore(value.semaphore, name) | {"remote": remote}
        return {"id": _position(self._semaphores, value), "initial": value.initial}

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
        if isinstance(value, enum.Enum):
            return self._member(value, name, depth)
        if isinstance(value, ttnn().Tensor):
            return self._tensor(value, name)
        return self._plain(value, name, depth)

    def _plain(self, value: Any, name: str, depth: int) -> Any:
        if isinstance(value, numbers.Integral):
            fits = -(2**63) <= int(value) < 2**63
            return {"int": int(value)} if fits else _opaque("an integer of more than 64 bits")
        if isinstance(value, numbers.Real):
            return {"float": repr(float(value))}
        if isinstance(value, str):
            # Not `str(value)`, which for a string enum is its name.
            return {"str": value.encode(errors="replace").decode()}
        return self._of_language(value, name) or self._composite(value, name, depth)

    def _member(self, member: enum.Enum, name: str, depth: int) -> Any:
        is_plain = not isinstance(member, numbers.Real | str)
        # As a string a member can be compared, but would always be true.
        value = self._plain(repr(member) if is_plain and member else member, name, depth)
        attributes = self._attributes(member, name, depth, set(type(member).__members__))
        return {"attributed": {"value": value, "attributes": attributes}}

    def _tensor(self, tensor: Any, name: str) -> Any:
        position = self.tensor(tensor, name)
        attributes = {}
        for attribute in self._named(_TENSOR_PROPERTIES | _TENSOR_METHODS):
            found = getattr(tensor, attribute, None)
            if attribute in _TENSOR_PROPERTIES:
                attributes[attribute] = self._value(found, name, 0)
            elif found is not None:
                result = self._value(found(), name, 0)
                attributes[attribute] = _partial({"intrinsic": "$result"}, [result], [])
        plain = {"tensor": position}
        return {"attributed": {"value": plain, "attributes": attributes}} if attributes else plain

    def _of_language(self, value: Any, name: str) -> Any:
        if isinstance(value, DataflowBuffer) and value in self.buffers:
            self.buffer_names.setdefault(self.buffers.index(value), name)
            return {"buffer": self.buffers.index(value)}
        if isinstance(value, PipeNet):
            return {"net": _position(self._nets, value)}
        if isinstance(value, Pipe):
            return {"pipe": self._pipe(value)}
        if isinstance(value, Semaphore | RemoteSemaphore):
            return {"semaphore": self._semaphore(value, name)}
        if isinstance(value, FunctionType | type) and vars(value).get("makes_resource"):
            return {"intrinsic": f"{value.__module__}.{value.__name__}"}
        if any(value is made for made in (Pipe, PipeNet, Semaphore)):
            return {"intrinsic": f"ttl.{value.__name__}"}
        if body := body_of(value):
            return {"function": self.function(body)}
        if isinstance(value, Intrinsic):
            return {"intrinsic": value.name}
        if isinstance(value, BuiltinFunctionType | type):
            prefix = _PREFIXES.get(value.__module__)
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
        if isinstance(value, MethodType) and _can_be_inlined(value.__func__):
            value = functools.partial(value.__func__, value.__self__)
        if isinstance(value, _CACHED_FUNCTION):
            return self._value(value.__wrapped__, name, depth + 1)
        if isinstance(value, functools.partial):
            return _partial(
                self._value(value.func, name, depth + 1),
                [self._value(argument, name, depth + 1) for argument in value.args],
                [(key, self._value(it, key, depth + 1)) for key, it in value.keywords.items()],
            )
        cls = value if isinstance(value, type) else type(value)
        if (fields := _fields(cls)) is not None and _has_own_operators(cls):
            return self._object(value, name, depth)
        if fields is not None and value is cls:
            return {"class": self._class(value, depth)}
        kind = _collection_kind(value)
        if kind is None:
            return self._object(value, name, depth)
        if len(value) > _MOST_ITEMS:
            return _opaque(f"a collection of more than {_MOST_ITEMS} items")
        if kind == "tuple" and fields is not None:
            named = zip(fields, value, strict=True)
            described = {
                "items": [self._value(item, f"{name}.{key}", depth + 1) for key, item in named],
                "class": self._class(type(value), depth),
                "attributes": self._attributes(value, name, depth, set(fields)),
            }
            return {"named_tuple": described}
        if kind == "shape":
            value = [value[index] for index in range(len(value))]
        pairs = list(value.items() if kind == "dict" else enumerate(value))
        items = [self._value(item, f"{name}[{key!r}]", depth + 1) for key, item in pairs]
        if kind == "dict":
            keys = [self._value(key, name, depth + 1) for key, _ in pairs]
            return {kind: list(zip(keys, items, strict=True))}
        return {kind: items}

    def _object(self, value: Any, name: str, depth: int) -> Any:
        attributes, kind = self._attributes(value, name, depth), type(value)
        if callable(value) and _can_be_inlined(kind.__call__):
            attributes["__call__"] = {"method": self.function(cast(FunctionType, kind.__call__))}
        if not hasattr(kind, "__bool__") and not hasattr(kind, "__len__"):
            attributes["$true"] = "none"
        return _opaque(_describe(value), attributes)

    def _class(self, cls: Any, depth: int) -> dict[str, Any]:
        """Describes the class of a named tuple, or of a dataclass."""
        if cls in self._described_classes:
            return self._described_classes[cls]
        fields, is_tuple = _fields(cls) or [], issubclass(cls, tuple)
        members = {}
        for name in self._named(set(dir(cls))):
            found = inspect.getattr_static(cls, name, None)
            if isinstance(found, property) and _can_be_inlined(found.fget):
                members[name] = {"property": self.function(cast(FunctionType, found.fget))}
            elif isinstance(found, classmethod) and _can_be_inlined(found.__func__):
                members[name] = {"class_method": self.function(cast(FunctionType, found.__func__))}
            elif _can_be_inlined(found):
                members[name] = {"method": self.function(cast(FunctionType, found))}
            elif isinstance(found, staticmethod) or not hasattr(found, "__get__"):
                members[name] = self._value(getattr(cls, name), name, depth + 1)
        # Python writes the constructor of both, unless the class has one of its own.
        code = getattr(cls.__new__ if is_tuple else cls.__init__, "__code__", None)
        is_plain = code and code.co_filename == "<string>" and not hasattr(cls, "__post_init__")
        parameters = inspect.signature(cls).parameters if is_plain else {}
        defaults = {name: one.default for name, one in parameters.items()}
        self._described_classes[cls] = {
            "name": cls.__name__,
            "number": _position(self._classes, cls),
            "is_tuple": is_tuple,
            "is_plain": bool(is_plain) and list(parameters) == fields,
            "fields": fields,
            "defaults": {
                name: self._value(default, name, depth + 1)
                for name, default in defaults.items()
                if default is not inspect.Parameter.empty
            },
            "members": members,
        }
        return self._described_classes[cls]

    def _named(self, among: set[str] | None = None) -> list[str]:
        """The attributes that the functions met so far name."""
        self._fewest_attributes = min(self._fewest_attributes, len(self.attributes))
        return sorted(self.attributes if among is None else self.attributes & among)

    def _attributes(
        self, value: Any, name: str, depth: int, left_out: set[str] | None = None
    ) -> dict[str, Any]:
        """With `left_out`, the compiler knows the value, and the methods that Python gives it."""
        attributes: dict[str, Any] = {}
        for attribute in self._named() if depth <= _MOST_DEPTH else []:
            if left_out and attribute in left_out:
                continue
            try:
                found = getattr(value, attribute)
            except NotSupported as refusal:
                attributes[attribute] = {"unsupported": [refusal.message, refusal.advice]}
                continue
            except (
                Exception
            ):  # A property can raise anything, and the thread may not mean this one.
                continue
            is_own = isinstance(found, MethodType) and _can_be_inlined(found.__func__)
            if is_own and found.__self__ is value:
                attributes[attribute] = {"method": self.function(found.__func__)}
            elif left_out is None or is_own or not hasattr(found, "__self__"):
                attributes[attribute] = self._value(found, f"{name}.{attribute}", depth + 1)
        return attributes


def _fields(cls: type) -> list[str] | None:
    """Those of a named tuple's class, or of a dataclass of the program's."""
    if issubclass(cls, tuple) and hasattr(cls, "_fields"):
        return list(cls._fields)
    if dataclasses.is_dataclass(cls) and _package(cls) not in _LIBRARIES:
        return [field.name for field in dataclasses.fields(cls)]
    return None


@functools.cache
def _has_own_operators(cls: type) -> bool:
    """Whether the class means something else by `+`, `==` or the like than the compiler would."""
    names = {*dir(tuple), "__bool__", "__radd__"} - {"__new__", "__init__", "__repr__", "__str__"}
    return any(_can_be_inlined(getattr(cls, name, None)) for name in names)


def _identifiers(values: Iterable[Any], depth: int = 0) -> set[str]:
    """The strings among `values`, and in their tuples and lists, that could name an attribute."""
    found = set()
    for value in values:
        if isinstance(value, str) and value.isidentifier():
            found.add(value)
        elif isinstance(value, CodeType | tuple | list) and depth < _MOST_DEPTH:
            inner = value.co_consts if isinstance(value, CodeType) else value
            found |= _identifiers(inner, depth + 1)
    return found


def _can_be_inlined(function: Any) -> bool:
    """A thread may name an attribute without meaning this one, so no source is no error."""
    try:
        return (
            isinstance(function, FunctionType)
            and not _is_library(function)
            and bool(sources.text_of(function))
        )
    except CompileError:
        return False


def _partial(function: Any, arguments: list[Any], keywords: list[Any]) -> dict[str, Any]:
    return {"partial": {"function": function, "arguments": arguments, "keywords": keywords}}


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
    return str(getattr(thing, "__module__", "")).partition(".")[0]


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
