"""Lists of wire values as pandas' arrays. pandas is optional, and is imported at first use."""

import copy
import importlib
from contextlib import suppress
from typing import Any

from ._arrays import DTYPES
from ._wire import Message

_WIDER = ("i64", "u64", "f64")  # For values from before an alter, which their type no longer holds.


def import_pandas() -> Any:
    try:
        return importlib.import_module("pandas")
    except ImportError as error:
        message = "to_pandas needs pandas: install it, or worldd with its extra, worldd[pandas]"
        raise ImportError(message, name="pandas") from error


def to_cells(values: list[Any], declared: Message, may_lack: bool) -> Any:
    """An array for values of a declared type, with None for each that is missing.

    Its dtype follows from the type and `may_lack`, unless the values do not fit that.
    """
    pandas = import_pandas()
    wire_type = declared["type"]
    element, _, length = wire_type.partition("[")
    present = [value for value in values if value is not None]
    kinds = set(map(type, present))
    if wire_type == "string" and kinds <= {str}:
        return pandas.array(values, "string")
    if wire_type == "enum" and kinds <= {str}:
        return pandas.Categorical(values, list(dict.fromkeys([*declared["values"], *present])))
    if element in DTYPES and (kinds <= {list} if length else kinds.isdisjoint({list, dict})):
        for attempt in element, *_WIDER:
            with suppress(ValueError, ArithmeticError):
                if length:
                    return to_objects([
                        None if value is None else _to_numbers(value, attempt) for value in values
                    ])
                return _to_scalars(values, attempt, may_lack or element == "entity")
    return to_objects(copy.deepcopy(values))  # A mirror keeps its own.


def to_objects(values: list[Any]) -> Any:
    objects = importlib.import_module("numpy").empty(len(values), object)
    for row, value in enumerate(values):  # `array` would make lists into dimensions.
        objects[row] = value
    return import_pandas().Series(objects, dtype=object)  # A bare array's dtype would be guessed.


def _to_scalars(values: list[Any], wire_type: str, may_lack: bool) -> Any:
    filler = {"bool": False, "f32": "NaN", "f64": "NaN"}.get(wire_type, 0)
    numbers = _to_numbers([filler if value is None else value for value in values], wire_type)
    if numbers.dtype.kind == "f" or not (may_lack or None in values):
        return numbers
    mask = importlib.import_module("numpy").array([value is None for value in values], bool)
    arrays = import_pandas().arrays
    return (arrays.BooleanArray if wire_type == "bool" else arrays.IntegerArray)(numbers, mask)


def _to_numbers(values: list[Any], wire_type: str) -> Any:
    """Raises ValueError or an ArithmeticError if the type cannot hold them."""
    numpy = importlib.import_module("numpy")
    dtype = numpy.dtype(DTYPES[wire_type])
    if dtype.kind == "f":
        with numpy.errstate(over="raise"):
            return numpy.array(list(map(float, values))).astype(dtype)
    if dtype.kind == "b":
        fits = all(isinstance(value, bool) for value in values)
    else:
        values = [int(value) if isinstance(value, str) else value for value in values]
        limits = numpy.iinfo(dtype)
        low, high = limits.min, limits.max
        fits = all(low <= value <= high and value % 1 == 0 for value in values)
    if not fits:
        raise ValueError(f"not all values are of the type {wire_type}")
    return numpy.array(values, dtype)
