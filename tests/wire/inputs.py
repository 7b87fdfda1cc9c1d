"""Seeded random messages for any descriptor: ordinary, odd but legal, and damaged."""
import random
import struct
from typing import Any

from google.protobuf.descriptor import Descriptor, FieldDescriptor as Field
from google.protobuf.message import Message

from wire.meaning import FIXED32, FIXED64, GROUP, GROUP_END, LENGTH, VARINT, is_map

WIRE_TYPES = {
    Field.TYPE_DOUBLE: FIXED64, Field.TYPE_FIXED64: FIXED64, Field.TYPE_SFIXED64: FIXED64,
    Field.TYPE_FLOAT: FIXED32, Field.TYPE_FIXED32: FIXED32, Field.TYPE_SFIXED32: FIXED32,
    Field.TYPE_STRING: LENGTH, Field.TYPE_BYTES: LENGTH, Field.TYPE_MESSAGE: LENGTH,
}
RANGES = {
    Field.CPPTYPE_INT32: (-2**31, 2**31 - 1), Field.CPPTYPE_INT64: (-2**63, 2**63 - 1),
    Field.CPPTYPE_UINT32: (0, 2**32 - 1), Field.CPPTYPE_UINT64: (0, 2**64 - 1),
}
REALS = (0.0, -0.0, 1.5, -2.25e30, 1e-45, float("inf"), float("nan"))
LETTERS = "ab z%\x01\x7f\x80é\u07ff\u0800語\ud7ff\ue000\uffff\U00010000\U0010ffff"
UNKNOWN_NUMBERS = (19, 100, 2047, 19000, 2**29 - 2)


def varint(value: int, length: int = 1) -> bytes:
    """Padded to at least `length` bytes."""
    groups = [value >> shift & 0x7f for shift in range(0, max(value.bit_length(), 7 * length), 7)]
    return bytes(group | 0x80 for group in groups[:-1]) + bytes(groups[-1:])


def delimited(number: int, value: bytes) -> bytes:
    return varint(number << 3 | LENGTH) + varint(len(value)) + value


class Inputs(random.Random):
    def text(self) -> str:
        letters = self.choice(("ab", "ab", LETTERS))
        return "".join(self.choices(letters, k=self.choice((0, 1, 1, 3, 6, 12, 17, 70, 150))))

    def scalar(self, field: Field) -> Any:
        if field.cpp_type in RANGES:
            low, high = RANGES[field.cpp_type]
            return self.choice((0, 1, 2, 128, low, high, self.randint(low, high)))
        if field.type == Field.TYPE_ENUM:
            return self.choice(field.enum_type.values).number
        if field.type == Field.TYPE_BYTES:
            return self.randbytes(self.choice((0, 1, 16, 200)))
        if field.type == Field.TYPE_STRING:
            return self.text()
        return self.choice((False, True) if field.type == Field.TYPE_BOOL else REALS)

    def fields(self, of: Descriptor, depth: int) -> list[Field]:
        """Few of them, and often submessages, so that two messages have some in common."""
        plain = [field for field in of.fields if not field.message_type]
        nested = [field for field in of.fields if field.message_type and depth > 0]
        return [field for field in of.fields if field.label == Field.LABEL_REQUIRED] + [
            self.choice(kind) for kind in (plain, nested) if kind
            for _ in range(self.randint(0, 4))]

    def fill(self, message: Message, depth: int = 3) -> Message:
        """Sets fields through Python's protobuf."""
        message.SetInParent()
        for field in self.fields(message.DESCRIPTOR, depth):
            value = getattr(message, field.name)
            if is_map(field):
                key, mapped = field.message_type.fields
                for _ in range(self.choice((1, 2) if mapped.message_type else (1, 3, 20))):
                    if mapped.message_type:
                        self.fill(value[self.scalar(key)], depth - 1)
                    else:
                        value[self.scalar(key)] = self.scalar(mapped)
            elif field.label == Field.LABEL_REPEATED and field.message_type:
                self.fill(value.add(), depth - 1)
            elif field.label == Field.LABEL_REPEATED:
                value.extend(self.scalar(field) for _ in range(self.choice((1, 3, 20))))
            elif field.message_type:
                self.fill(value, depth - 1)
            else:
                setattr(message, field.name, self.scalar(field))
        return message

    def _padded(self, value: int, most: int) -> bytes:
        return varint(value, self.randint(1, most) if self.random() < 0.1 else 1)

    def _odd_number(self, wire_type: int) -> bytes:
        if wire_type != VARINT:
            form = "<d" if wire_type == FIXED64 else "<f"
            return self.choice((struct.pack(form, self.choice(REALS)),
                                self.randbytes(struct.calcsize(form))))
        values = (0, 1, 1, 2, 300, 2**32, 2**32 + 1, 2**64 - 2, 2**64, self.getrandbits(70))
        return self._padded(self.choice(values), 10)

    def _odd_field(self, number: int, field: Field | None, depth: int) -> bytes:
        """With no `field`, one of any wire type."""
        wire_type = (WIRE_TYPES.get(field.type, VARINT) if field
                     else self.choice((VARINT, FIXED64, GROUP, FIXED32, LENGTH)))
        if wire_type == GROUP:
            inner = self._odd_field(self.randint(1, 9), None, depth - 1) if depth > 0 else b""
            return varint(number << 3 | GROUP) + inner + varint(number << 3 | GROUP_END)
        if wire_type == LENGTH and field and field.message_type:
            value = self.odd(field.message_type, depth - 1)
        elif wire_type == LENGTH:
            value = self.text().encode() if field or self.random() < 0.3 else b""
        elif field and field.label == Field.LABEL_REPEATED and self.random() < 0.6:
            value = b"".join(self._odd_number(wire_type) for _ in range(self.randint(0, 4)))
            wire_type = LENGTH
        else:
            return self._padded(number << 3 | wire_type, 5) + self._odd_number(wire_type)
        return self._padded(number << 3 | LENGTH, 5) + self._padded(len(value), 5) + value

    def odd(self, of: Descriptor, depth: int = 3) -> bytes:
        """Bytes that no encoder writes: fields repeated, out of order, unknown, padded, packed or
        not, with the wrong wire type, and with values out of range."""
        fields = self.fields(of, depth)
        fields += self.choices(fields, k=len(fields) // 2)
        parts = [self._odd_field(field.number, field, depth) for field in fields]
        while self.random() < 0.25:
            number = self.choice((self.choice(of.fields).number, self.choice(UNKNOWN_NUMBERS)))
            parts.append(self._odd_field(number, None, 2))
        self.shuffle(parts)
        return b"".join(parts)

    def damage(self, encoded: bytes) -> bytes:
        damaged = bytearray(encoded)
        for _ in range(self.choice((1, 1, 1, 3))):
            at = self.randint(0, len(damaged))
            old = damaged[at:at + 1]
            damaged[at:at + 1] = self.choice((
                b"", self.randbytes(1), old + self.randbytes(1), b"\0", b"\x80" + old,
                bytes(byte ^ 1 << self.randrange(8) for byte in old),
                bytes(byte ^ 1 << self.randrange(3) for byte in old)))
        return bytes(damaged)
