"""What a message means, in one form for Python's protobuf and for the output of dump.c.

A meaning maps the number of each field that is set to a list of its values. A map's list holds
(key, value) pairs in the order of the keys."""
import math
import struct
from typing import Any

from google.protobuf.descriptor import Descriptor, FieldDescriptor as Field
from google.protobuf.message import Message
from google.protobuf.unknown_fields import UnknownFieldSet

Meaning = dict[int, list[Any]]
UNKNOWN = 0
VARINT, FIXED64, LENGTH, GROUP, GROUP_END, FIXED32 = range(6)


def is_map(field: Field) -> bool:
    return field.message_type is not None and field.message_type.GetOptions().map_entry


def _unknown(fields: Any) -> list[Any]:
    """Their order counts only among those with one number."""
    return sorted(((each.field_number, each.wire_type,
                    _unknown(each.data) if each.wire_type == GROUP else each.data)
                   for each in fields), key=lambda each: each[0])


def _value(value: Any, with_unknown: bool) -> Any:
    if isinstance(value, Message):
        return of_message(value, with_unknown)
    if isinstance(value, float):
        return "nan" if math.isnan(value) else struct.pack("=d", value).hex()
    if isinstance(value, str):
        return value.encode().hex()
    return value.hex() if isinstance(value, bytes) else int(value)


def of_message(message: Message, with_unknown: bool = False) -> Meaning:
    meaning: Meaning = {}
    for field, value in message.ListFields():
        if is_map(field):
            meaning[field.number] = sorted(
                (_value(key, False), _value(value[key], with_unknown)) for key in value)
        else:
            values = value if field.label == Field.LABEL_REPEATED else [value]
            meaning[field.number] = [_value(each, with_unknown) for each in values]
    if with_unknown and len(unknown := UnknownFieldSet(message)):
        # Of a value that a closed enum lacks, Python keeps 32 bits or 64, as it was packed or not.
        enums = {field.number for field in message.DESCRIPTOR.fields if field.enum_type}
        meaning[UNKNOWN] = [
            (number, kind, data % 2**32 if kind == VARINT and number in enums else data)
            for number, kind, data in _unknown(unknown)]
    return meaning


def _entry(entry: Meaning, of: Descriptor) -> tuple[Any, ...]:
    """A proto3 zero does not show in a dump. Anything else has to be there."""
    return tuple(entry[field.number][0] if field.number in entry or field.has_presence
                 else _value(field.default_value, False) for field in of.fields)


def of_dump(dump: dict[str, list[Any]], of: Descriptor) -> Meaning:
    meaning: Meaning = {}
    for number, values in dump.items():
        field = of.fields_by_number[int(number)]
        if field.message_type:
            values = [of_dump(each, field.message_type) for each in values]
        if is_map(field):
            values = sorted((_entry(each, field.message_type) for each in values),
                            key=lambda entry: entry[0])
        meaning[field.number] = values
    return meaning
