"""Reads the descriptors that generated C holds, through protobuf-c's own struct layouts."""
import re
from ctypes import CDLL, POINTER, Structure, c_char_p, c_int, c_size_t, c_uint, c_void_p
from pathlib import Path
from typing import Any

from rpcgen.tools import INCLUDES, run

REQUIRED, OPTIONAL, REPEATED, IMPLICIT = range(4)
PACKED, UTF8, MAP, CLOSED_ENUM = 1, 1 << 16, 1 << 17, 1 << 18
PROTOBUF_C_FLAGS = 0xffff


def _members(**kinds: Any) -> list[tuple[str, Any]]:
    return list(kinds.items())


class Field(Structure):
    _fields_ = _members(name=c_char_p, id=c_uint, label=c_int, type=c_int, quantifier=c_uint,
                        offset=c_uint, descriptor=c_void_p, default=c_void_p, flags=c_uint,
                        reserved1=c_uint, reserved2=c_void_p, reserved3=c_void_p)


class Range(Structure):
    _fields_ = _members(start=c_int, index=c_uint)


class Value(Structure):
    _fields_ = _members(name=c_char_p, c_name=c_char_p, number=c_int)


class ValueName(Structure):
    _fields_ = _members(name=c_char_p, index=c_uint)


_START = _members(magic=c_uint, name=c_char_p, short_name=c_char_p, c_name=c_char_p,
                  package=c_char_p)


class Message(Structure):
    _fields_ = _START + _members(size=c_size_t, n_fields=c_uint, fields=POINTER(Field),
                                 by_name=POINTER(c_uint), n_ranges=c_uint, ranges=POINTER(Range))

    def field(self, name: str) -> Any:
        return next(each for each in self.fields[:self.n_fields] if each.name.decode() == name)

    def facts(self) -> object:
        """All that protobuf-c's runtime goes by."""
        return (self.size, self.by_name[:self.n_fields],
                [(each.name, each.id, each.label, each.type, each.quantifier, each.offset,
                  each.flags & PROTOBUF_C_FLAGS) for each in self.fields[:self.n_fields]])


class Enum(Structure):
    _fields_ = _START + _members(n_values=c_uint, values=POINTER(Value), n_names=c_uint,
                                 by_name=POINTER(ValueName), n_ranges=c_uint,
                                 ranges=POINTER(Range))

    def facts(self) -> object:
        return ([(each.name, each.c_name, each.number) for each in self.values[:self.n_values]],
                [(each.name, each.index) for each in self.by_name[:self.n_names]])


def facts(descriptor: Message | Enum) -> object:
    ranges = descriptor.ranges[:descriptor.n_ranges + 1] if descriptor.n_ranges else []
    return (descriptor.magic, descriptor.name, descriptor.short_name, descriptor.c_name,
            descriptor.package, [(each.start, each.index) for each in ranges], descriptor.facts())


def load(folder: Path) -> dict[str, Any]:
    """Compiles the messages generated in `folder`, and returns their descriptors by C symbol."""
    library = folder / "messages.so"
    run("gcc", "-shared", "-fPIC", "-o", library, f"-I{folder}", *INCLUDES,
        *folder.rglob("*.pb-c.c"), "-lprotobuf-c")
    loaded = CDLL(str(library))
    headers = "".join(path.read_text() for path in folder.rglob("*.pb-c.h"))
    return {symbol: (Message if kind == "Message" else Enum).in_dll(loaded, symbol)
            for kind, symbol in re.findall(r"ProtobufC(Message|Enum)Descriptor +(\w+);", headers)}
