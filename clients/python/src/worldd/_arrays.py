"""Lists of wire values as NumPy arrays. NumPy is optional, and is imported at first use."""

import importlib
from functools import cache
from typing import Any

DTYPES = {
    "bool": "bool", "entity": "int64", "f32": "float32", "f64": "float64",
    "i8": "int8", "i16": "int16", "i32": "int32", "i64": "int64",
    "u8": "uint8", "u16": "uint16", "u32": "uint32", "u64": "uint64",
}


@cache
def _numpy() -> Any:
    try:
        return importlib.import_module("numpy")
    except ImportError:
        return None


def to_array(values: list[Any], wire_type: str) -> Any:
    """Returns an array that is masked where a value is None, or without NumPy a new list."""
    numpy = _numpy()
    if numpy is None:
        return list(values)
    element, _, length = wire_type.rstrip("]").partition("[")
    shape = (len(values), int(length)) if length else (len(values),)
    if element not in DTYPES:
        objects = numpy.empty(shape, object)  # `array` would make lists into dimensions.
        for row, value in enumerate(values):
            objects[row] = value
        return objects
    if None not in values:
        return numpy.array(values, DTYPES[element]).reshape(shape)
    masked = numpy.ma.masked_array(numpy.zeros(shape, DTYPES[element]), mask=True)
    if rows := [row for row, value in enumerate(values) if value is not None]:
        masked[rows] = numpy.array([values[row] for row in rows], DTYPES[element])
    return masked
