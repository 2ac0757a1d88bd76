"""What crosses the pipe: length-prefixed MessagePack that holds plain data and nothing else."""

from collections import deque
from collections.abc import Mapping, MappingView
from decimal import Decimal
from enum import StrEnum, auto
from functools import cached_property, lru_cache
from numbers import Real
from typing import IO, Annotated, Any, Literal

import msgspec
import numpy as np
from msgspec import Meta, Struct, msgpack
from msgspec.structs import astuple

REPLY_BYTES = 1 << 20
VALUE_PARTS = 20_000
VALUE_DEPTH = 8
_SHORT = 4000  # bytes

Count = Annotated[int, Meta(ge=0, lt=1 << 48)]
Shape = Annotated[tuple[Count, ...], Meta(max_length=32)]


class FaultKind(StrEnum):
    """Each has its sentence under [fault] in words.toml."""

    MISSING = auto()
    RAISED = auto()
    SYNTAX = auto()
    PACKAGE = auto()
    VERSION = auto()
    SCALAR = auto()
    DENIED = auto()
    PLATFORM = auto()
    RECURSION = auto()
    # These end the process.
    CPU = auto()
    SLEEP = auto()
    WALL = auto()
    TOTAL = auto()
    MEMORY = auto()
    DISK = auto()
    CRASH = auto()

    @property
    def may_run_elsewhere(self) -> bool:
        """Whether such code may well work on the student's own machine."""
        return self in ("package", "version", "scalar", "denied", "platform")

    @property
    def ends_process(self) -> bool:
        return self in ("cpu", "sleep", "wall", "total", "memory", "disk", "crash")


class Message(Struct, tag=True, array_like=True):
    pass


class Fault(Message):
    """Why a statement or a call gave no result. Line 0 means that no line is known."""

    kind: FaultKind
    name: Annotated[str, Meta(max_length=200)] = ""  # of the exception, or of what is lacking
    message: Annotated[str, Meta(max_length=300)] = ""
    cell: Count = 0
    line: Count = 0


class Load(Message):
    cells: list[str]  # the first is the lab's own set-up
    functions: list[str]
    values: dict[str, tuple[str, dict[str, Any]]]  # each with its form
    fatal: list[Fault]  # statements that ended an earlier process
    lent: list[str]  # functions that the other end of the pipe answers
    banned: list[str]  # functions that never return, and are to raise instead
    definitions_only: bool


class Running(Message):
    cell: Count
    line: Count


class Place(Struct, array_like=True, frozen=True, order=True):
    cell: Count
    first: Count  # line
    last: Count

    def source(self, cells: list[str]) -> str:
        if not self.first or self.cell >= len(cells):
            return ""
        return "\n".join(cells[self.cell].split("\n")[self.first - 1 : self.last])


class Answer(Struct, array_like=True):
    """Where an answer stands, and how it hangs together with the rest of the notebook."""

    place: Place
    helpers: list[Place]  # the student's other statements that it draws on
    uses: list[str]  # other names of the student's
    is_changed_below: bool = False  # a later cell may have changed something that it uses
    earlier: list[Count] = msgspec.field(default_factory=list)  # cells with another definition


class Loaded(Message):
    answers: dict[str, Answer]
    faults: dict[str, Fault]  # for names that a failing statement would have defined
    incomplete: dict[str, Fault]  # for names that draw on a statement that could not run here
    unusable: dict[str, Place] = msgspec.field(default_factory=dict)  # code behind the `faults`


class Call(Message, dict=True):
    name: str
    args: list[Any] | None  # None asks for the value itself
    keywords: dict[str, Any] = msgspec.field(default_factory=dict)

    @cached_property
    def key(self) -> bytes:
        """Its encoding, which is the same for equal calls."""
        return encode(self)


class Returned(Message, dict=True):
    value: Any

    @cached_property
    def key(self) -> bytes:
        """Its encoding, which is the same for equal values."""
        return encode(self)


class Calls(Message):
    """Encoded calls. Each gets a reply of its own, and is not kept waiting for the next request."""

    keys: list[bytes]


class Search(Message):
    """Asks for edits that make a function right. A case is its arguments and the right result."""

    name: str
    ordinary: list[tuple[list[Any], Any]]
    edges: list[tuple[list[Any], Any]]
    mistaken: list[Any]  # what the known slips give on the first case
    most: int  # slips


class Mend(Struct, array_like=True):
    kind: Annotated[str, Meta(max_length=20)]
    cell: Count
    line: Count
    source: str  # of the whole cell, with this and the earlier mends
    is_gain: bool  # or it helps only together with the next one


class Found(Message):
    mends: Annotated[list[Mend], Meta(max_length=2)]


class NeedsMatplotlib(Message):
    """Code raised after it had used the stand-in for matplotlib."""


class Opaque:
    """Stands in for a value that is too large or not plain data."""

    def __init__(self, type_name: str, shape: tuple[int, ...] | None = None) -> None:
        self.type_name = type_name
        self.shape = shape

    def __repr__(self) -> str:
        return f"<{self.type_name}>"


class Garbled(Exception):
    """The other side has gone, or sent something that is no message."""


_FLOATS = (float, np.floating)
_COLLECTIONS = (list, tuple, Mapping, range, deque, MappingView)


def plain(value: Any) -> Any:
    """Reduce any object to a bounded tree of numbers, strings, lists, dicts and arrays."""
    room = VALUE_PARTS

    def reduce(value: Any, depth: int) -> Any:
        nonlocal room
        room -= 1
        if isinstance(value, _FLOATS):
            return float(value)
        if isinstance(value, np.generic):
            value = value.item()
        if value is None or isinstance(value, bool):
            return value
        if isinstance(value, int):
            return int(value) if value.bit_length() < 64 else Opaque("int")
        if isinstance(value, str):
            room -= min(len(value), 300) // 10
            return shorten(value, 300)
        if hasattr(value, "__array__") and not isinstance(value, type):
            array = np.asarray(value)
            if array.size > room:
                return Opaque("ndarray", array.shape)
            if array.dtype.kind not in "biuf":
                return reduce(array.tolist(), depth + 1)
            room -= array.size
            return array
        if isinstance(value, _COLLECTIONS):
            if depth > VALUE_DEPTH or len(value) > room:
                return Opaque(type(value).__name__, (len(value),))
            if hasattr(value, "items"):
                return {shorten(str(k), 40): reduce(v, depth + 1) for k, v in value.items()}
            return [reduce(part, depth + 1) for part in value]  # type: ignore[union-attr]
        return float(value) if isinstance(value, Real | Decimal) else Opaque(type(value).__name__)

    return reduce(value, 0)


def as_result(value: Any) -> Any:
    """A function's tuple crosses the pipe as a list."""
    return tuple(value) if isinstance(value, list) else value


def shorten(text: str, length: int) -> str:
    return text[:length].encode(errors="replace").decode()


_SCALARS = (np.ndarray, float, int, str, type(None), Opaque)
_ARRAY, _OPAQUE = 1, 2
_DTYPES = {"b": "?", "i": "<i8", "u": "<i8", "f": "<f8"}
_array_parts = msgpack.Decoder(tuple[Literal["b", "i", "u", "f"], Shape, bytearray])
_opaque_parts = msgpack.Decoder(tuple[Annotated[str, Meta(max_length=60)], Shape | None])


def _pack(value: Any) -> msgpack.Ext:
    if isinstance(value, Opaque):
        return msgpack.Ext(_OPAQUE, msgpack.encode((shorten(value.type_name, 60), value.shape)))
    kind = value.dtype.kind
    data = value.astype(_DTYPES[kind], copy=False).tobytes()
    return msgpack.Ext(_ARRAY, msgpack.encode((kind, value.shape, data)))


def _unpack(code: int, data: memoryview) -> Any:
    if code == _OPAQUE:
        return Opaque(*_opaque_parts.decode(data))
    kind, shape, numbers = _array_parts.decode(data)
    array = np.frombuffer(numbers, _DTYPES[kind]).reshape(shape)
    # An empty array may claim any length, and looping over it would take that long.
    return array if array.size or not any(shape) else Opaque("ndarray", shape)


encode = msgpack.Encoder(enc_hook=_pack).encode
_decoder = msgpack.Decoder(
    Fault | Load | Running | Loaded | Call | Returned | Calls | Search | Found | NeedsMatplotlib,
    ext_hook=_unpack,
)


def decode(data: bytes, is_trusted: bool = False) -> Message:
    try:
        message: Message = _decoder.decode(data)
    except (msgspec.DecodeError, ValueError, TypeError, OverflowError, RecursionError) as error:
        raise Garbled from error
    if isinstance(message, Returned | Call) and not is_trusted:
        _require_plain(message.value if isinstance(message, Returned) else [*astuple(message)])
        message.key = data
    return message


# Right answers mostly give the very same bytes, so callers share these objects and must copy them.
_decode_short = lru_cache(maxsize=8192)(decode)


def _require_plain(value: Any, depth: int = 0) -> None:
    """MessagePack has more types, and allows more nesting, than `plain` ever sends."""
    if isinstance(value, list | dict) and depth <= 2 * VALUE_DEPTH:
        for part in value if isinstance(value, list) else [*value, *value.values()]:
            _require_plain(part, depth + 1)
    elif not isinstance(value, _SCALARS):
        raise Garbled


class Channel:
    def __init__(self, incoming: IO[bytes], outgoing: IO[bytes]) -> None:
        self.incoming = incoming
        self.outgoing = outgoing

    def send(self, message: Message) -> None:
        data = encode(message)
        try:
            self.outgoing.write(len(data).to_bytes(4) + data)
            self.outgoing.flush()
        except OSError as error:
            raise Garbled from error

    def receive(self, is_trusted: bool = False) -> Message:
        length = int.from_bytes(self.incoming.read(4))
        if length > REPLY_BYTES and not is_trusted:
            raise Garbled
        data = self.incoming.read(length)
        return decode(data, is_trusted) if is_trusted or length > _SHORT else _decode_short(data)
