"""The parameter section of a C3D file, in the number formats of all three processor types."""

import math
import struct
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import count
from typing import Any

import numpy as np
from numpy.typing import NDArray

from manikin.core.arrays import Floats
from manikin.core.errors import InputError
from manikin.io.numbers import AGAIN, cut_short, widened
from manikin.io.text import decode_name

BLOCK = 512
INTEL, DEC, MIPS = 84, 85, 86
SIGNATURE = 0x50

Value = str | list[str] | NDArray[Any]


@dataclass(frozen=True)
class Processor:
    """How a file stores its numbers."""

    kind: int

    def integers(self, data: bytes | memoryview, signed: bool = True) -> NDArray[Any]:
        """16-bit words."""
        return np.frombuffer(data, (">" if self.kind == MIPS else "<") + ("i2" if signed else "u2"))

    def floats(self, data: bytes | memoryview) -> NDArray[np.float32]:
        """32-bit floats."""
        if self.kind != DEC:
            return np.frombuffer(data, ">f4" if self.kind == MIPS else "<f4")
        # DEC has the two words the other way round, and an exponent that is two too large.
        bits = np.frombuffer(data, "<u4")
        with np.errstate(invalid="ignore"):
            return ((bits << 16) | (bits >> 16)).view(np.float32) / 4


class Parameters:
    """Values by "GROUP:NAME". A missing one, or one of the wrong type, reads as empty."""

    def __init__(self, data: bytes) -> None:
        if len(data) < 2 or data[1] != SIGNATURE or data[0] < 1:
            raise InputError(None, "this is not a C3D file", "Check the file and its extension")
        start = (data[0] - 1) * BLOCK
        if len(data) < max(start + 4, BLOCK):
            raise cut_short()
        kind = data[start + 3] or INTEL
        if kind not in (INTEL, DEC, MIPS):
            raise InputError(None, f"the processor type {kind} is not Intel, DEC or MIPS", AGAIN)
        self.processor = Processor(kind)
        self._values = self._parse(data[start + 4 : start + 2048 * BLOCK])

    def _parse(self, data: bytes) -> dict[str, Value]:
        groups, members, at = {}, [], 0
        while at + 2 <= len(data):
            size, group = struct.unpack_from("bb", data, at)
            link = at + 2 + abs(size)
            if not size or not group or link + 4 > len(data):
                break
            name = decode_name(data[at + 2 : link]).strip().upper()
            step = int(self.processor.integers(data[link : link + 2], signed=False)[0])
            if group < 0:
                groups[-group] = name
            else:
                members.append((group, name, self._value(data[link + 2 : link + (step or 65535)])))
            if not step:
                break
            at = link + step  # descriptions are skipped: some writers get their length wrong
        return {f"{groups.get(group)}:{name}": value for group, name, value in reversed(members)}

    def _value(self, data: bytes) -> Value:
        if len(data) < 2:
            return []
        kind, rank = struct.unpack_from("bB", data)
        shape = list(data[2 : 2 + rank])
        size = math.prod(shape) * abs(kind)
        body = data[2 + rank :]
        if kind not in (-1, 1, 2, 4) or not 0 < size <= len(body):
            return []
        if kind == -1:
            width = shape[0] if shape else 1
            cells = (body[at : at + width].partition(b"\0")[0] for at in range(0, size, width))
            return [decode_name(cell).strip() for cell in cells]
        if kind == 1:
            return np.frombuffer(body[:size], np.uint8)
        return (self.processor.integers if kind == 2 else self.processor.floats)(body[:size])

    def _parts(self, key: str) -> list[Value]:
        """A parameter and its continuations, such as LABELS, LABELS2 and LABELS3."""
        parts = []
        for number in count(1):
            name = f"{key}{number}" if number > 1 else key
            if name not in self._values:
                break
            parts.append(self._values[name])
        return parts

    def texts(self, key: str) -> list[str]:
        """Strings without their padding."""
        return [text for part in self._parts(key) if isinstance(part, list) for text in part]

    def text(self, key: str) -> str:
        """The first string."""
        return "".join(self.texts(key)[:1])

    def numbers(self, key: str, *, signed: bool = True) -> Floats:
        """Numbers in stored order, with the first dimension running fastest."""
        parts = [part for part in self._parts(key) if isinstance(part, np.ndarray)]
        parts = [p if signed or p.dtype.kind != "i" else p.astype(np.uint16) for p in parts]
        return np.nan_to_num(np.concatenate([np.zeros(0), *map(widened, parts)]))

    def number(self, key: str, default: float = 0.0, *, signed: bool = True) -> float:
        """The first number."""
        values = self.numbers(key, signed=signed)
        return float(values[0]) if len(values) else default


def pack(groups: Mapping[str, Mapping[str, Value]]) -> bytes:
    """A parameter section for Intel, in whole blocks. Arrays are int16 or float32, in C order."""
    records = []
    for number, (group, members) in enumerate(groups.items(), 1):
        records.append(_record(-number, group, b""))
        for name, value in members.items():
            records += [
                _record(number, f"{name}{part + 1}" if part else name, _packed(piece))
                for part, piece in enumerate(_pieces(value))
            ]
    body = b"".join(records)
    blocks = (4 + len(body)) // BLOCK + 1  # at least one zero ends the list
    if blocks > 255:
        raise InputError(None, "the labels do not fit in a C3D file", "Shorten them, or write TRC")
    return (bytes([1, SIGNATURE, blocks, INTEL]) + body).ljust(blocks * BLOCK, b"\0")


def _pieces(value: Value) -> list[Value]:
    """No dimension may pass 255: longer lists go on under numbered names."""
    if isinstance(value, str) or np.ndim(value) == 0 or not len(value):
        return [value]
    return [value[at : at + 255] for at in range(0, len(value), 255)]


def _record(group: int, name: str, body: bytes) -> bytes:
    link = struct.pack("<H", len(body) + 3)
    return struct.pack("bb", len(name), group) + name.encode() + link + body + b"\0"


def _packed(value: Value) -> bytes:
    if isinstance(value, np.ndarray):
        head = bytes([value.itemsize, value.ndim, *value.shape[::-1]])
        return head + value.astype(value.dtype.newbyteorder("<")).tobytes()
    if isinstance(value, str):
        return bytes([255, 1, len(value)]) + value.encode()
    # 255 texts of 127 bytes keep a record within reach of readers with a signed link.
    cells = [text.encode(errors="replace")[:127].decode(errors="ignore").encode() for text in value]
    width = max([1, *map(len, cells)])
    return bytes([255, 2, width, len(cells)]) + b"".join(cell.ljust(width) for cell in cells)
