"""As much of FlatBuffers as the header of a tensor's file takes.

The stand-in runs in the user's Python, and so can count on no package.
"""

import struct
from typing import Any

_WORD = struct.Struct("<I")


class Table:
    """Reads fields by their place in the schema. A fault raises `struct.error` or `ValueError`."""

    def __init__(self, data: bytes, pointer: int = 0) -> None:
        self._data = data
        self._start: int = self._follow(pointer)
        fields = self._start - self._read("i", self._start)[0]
        self._offsets = self._read(f"{self._read('H', fields)[0] // 2}H", fields)[2:]

    def _read(self, form: str, place: int) -> tuple[Any, ...]:
        if place < 0:
            raise ValueError("an offset leads outside the header")
        return struct.unpack_from(f"<{form}", self._data, place)

    def _follow(self, pointer: int) -> int:
        return pointer + int(self._read("I", pointer)[0])

    def has(self, field: int) -> bool:
        return field < len(self._offsets) and self._offsets[field] > 0

    def _place(self, field: int) -> int:
        if not self.has(field):
            raise ValueError("a field is missing")
        return self._start + int(self._offsets[field])

    def number(self, field: int, form: str) -> int:
        return int(self._read(form, self._place(field))[0]) if self.has(field) else 0

    def record(self, field: int, form: str) -> tuple[Any, ...]:
        """A struct that is the value of a union."""
        return self._read(form, self._follow(self._place(field)))

    def table(self, field: int) -> "Table":
        return Table(self._data, self._place(field))

    def words(self, field: int) -> list[int]:
        start = self._follow(self._place(field))
        return list(self._read(f"{self._read('I', start)[0]}I", start + 4))

    def tables(self, field: int) -> list["Table"]:
        first = self._follow(self._place(field)) + 4
        return [Table(self._data, first + 4 * index) for index in range(len(self.words(field)))]


def build(root: tuple[Any, ...]) -> bytes:
    """A tuple is a table, a list a vector, bytes a union's struct, and an integer any scalar."""
    data = bytearray(4)
    _WORD.pack_into(data, 0, _append(data, root))
    return bytes(data + bytes(-len(data) % 8))


def _append(data: bytearray, node: Any) -> int:
    """Returns where it starts. Each field takes a word, and what it points to comes later."""
    data += bytes(-len(data) % 8)
    start = len(data)
    if isinstance(node, bytes):
        data += node
        return start
    first = len(node)
    if isinstance(node, tuple):
        offsets = range(4, 4 + 4 * len(node), 4)
        data += struct.pack(f"<{2 + len(node)}H", 4 + 2 * len(node), 4 + 4 * len(node), *offsets)
        data += bytes(-len(data) % 4)
        first, start = len(data) - start, len(data)
    data += _WORD.pack(first) + bytes(4 * len(node))
    for index, item in enumerate(node):
        place = start + 4 + 4 * index
        _WORD.pack_into(data, place, item if isinstance(item, int) else _append(data, item) - place)
    return start
