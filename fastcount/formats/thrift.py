"""An encoder for the subset of Thrift's compact protocol that Parquet's metadata uses."""

type Value = int | str | bytes | list[Value] | Struct
type Struct = dict[int, Value]  # by field ID, in increasing order with steps of at most 15

_INT32_TYPE, _INT64_TYPE, _BINARY_TYPE, _LIST_TYPE, _STRUCT_TYPE = 5, 6, 8, 9, 12
_LONG_LIST_LENGTH = 15


class Int64(int):
    """An `i64` field. A plain `int` is an `i32` or an enumeration."""


def encode_varint(value: int) -> bytes:
    output = bytearray()
    while value >= 0x80:
        output.append(value & 0x7F | 0x80)
        value >>= 7
    output.append(value)
    return bytes(output)


def encode_struct(fields: Struct) -> bytes:
    output, previous_id = bytearray(), 0
    for field_id, value in fields.items():
        output.append((field_id - previous_id) << 4 | _get_type(value))
        output += _encode_value(value)
        previous_id = field_id
    output.append(0)
    return bytes(output)


def _get_type(value: Value) -> int:
    match value:
        case Int64():
            return _INT64_TYPE
        case int():
            return _INT32_TYPE
        case str() | bytes():
            return _BINARY_TYPE
        case list():
            return _LIST_TYPE
    return _STRUCT_TYPE


def _encode_value(value: Value) -> bytes:
    match value:
        case int():
            return encode_varint(value << 1 ^ value >> 63)
        case str():
            return _encode_value(value.encode())
        case bytes():
            return encode_varint(len(value)) + value
        case list():
            element_type = _get_type(value[0]) if value else _STRUCT_TYPE
            prefix = bytes([min(len(value), _LONG_LIST_LENGTH) << 4 | element_type])
            if len(value) >= _LONG_LIST_LENGTH:
                prefix += encode_varint(len(value))
            return prefix + b"".join(map(_encode_value, value))
    return encode_struct(value)
