"""Values of Python, NumPy and pandas as JSON has them. Neither library is imported here."""

import json
import math
import sys
from collections.abc import Iterable, Mapping
from datetime import date, datetime, timedelta, timezone
from typing import Any, Literal

TimeUnit = Literal["s", "ms", "us", "ns"]

NanPaths = dict[str, str]
"""For the path of each value or list that holds NaN, the path of its first NaN."""

MISSING_ADVICE = "say what a missing value becomes with worldd.to_column(…, missing=…)"

_EXACT_INTEGERS = 2**53
_NANOSECONDS = {"s": 10**9, "ms": 10**6, "us": 10**3, "ns": 1}
_EPOCH = datetime(1970, 1, 1, tzinfo=timezone.utc)


def to_column(
    values: Iterable[Any], *, missing: Any = None, time: TimeUnit | None = None
) -> list[Any]:
    """Returns a list, an array or a Series as a column for `batch.spawn` or `batch.set`.

    `missing` takes the place of None, NaN, `pd.NA`, `NaT` and whatever is masked. With `time`, a
    timestamp becomes a number of that unit since 1970 in UTC, and a duration one of that unit.
    """
    if time is not None and time not in _NANOSECONDS:
        raise ValueError(f"time is one of {', '.join(_NANOSECONDS)}, not {time!r}")
    if isinstance(values, (str, bytes, Mapping)) or _is_table(values):
        raise TypeError(f"a {type(values).__name__} is not one column")

    def convert(value: Any) -> Any:
        if isinstance(value, (list, tuple)) or getattr(value, "ndim", 0) > 0:
            return [convert(item) for item in _items(value)]
        if is_absent(value):
            return missing
        if time and (isinstance(value, (date, timedelta)) or _kind(value) in ("M", "m")):
            nanoseconds = _nanoseconds(value)
            whole, rest = divmod(nanoseconds, _NANOSECONDS[time])
            value = nanoseconds / _NANOSECONDS[time] if rest else whole
            if rest and value.is_integer():  # An integer field must not take it for whole.
                value = math.nextafter(value, math.inf if value == whole else -math.inf)
        return str(value) if type(value) is int and abs(value) >= _EXACT_INTEGERS else value

    return [convert(value) for value in _items(values)]


def is_absent(value: Any) -> bool:
    """Whether it is None, NaN, `pd.NA`, `NaT` or masked."""
    return _is_missing(value) or _is_nan(value)


def plain(value: Any) -> Any:
    """Turns a value that `json` does not know into one that it does, or into a list of such."""
    if isinstance(value, Mapping):
        return dict(value)
    if _is_missing(value):
        return None
    if isinstance(value, date):
        return value.isoformat()
    if _is_table(value):
        if not value.columns.is_unique:
            raise TypeError("a DataFrame with two columns of one name cannot be sent")
        return dict(value.items())
    if _kind(value) in ("M", "m") and value.ndim:  # `tolist` would make bare numbers of some units.
        return list(value)
    if _kind(value) == "M":
        return str(value)
    refusal = f"a {type(value).__name__} cannot be sent as JSON"
    if isinstance(value, timedelta) or _kind(value) == "m":
        raise TypeError(f"{refusal}; choose a unit with worldd.to_column")
    if not hasattr(value, "tolist") or type(value).__name__ in ("longdouble", "clongdouble"):
        raise TypeError(refusal)
    if _kind(value) in ("i", "u") and value.size:
        ends = value.min(), value.max()
        if any(not _is_missing(end) and abs(int(end)) >= _EXACT_INTEGERS for end in ends):
            return _as_digits(value.tolist())
    return value.tolist()


def spell(value: Any, nans: NanPaths, path: str = "") -> Any:
    """Makes a value plain throughout, with the protocol's strings for the floats that JSON lacks.

    This is slower than `json` with `plain`, but knows where it is when a value cannot be sent.
    """
    if isinstance(value, float):
        if value != value:
            nans.setdefault(path.rpartition("[")[0] if path.endswith("]") else path, path)
        return value if math.isfinite(value) else json.dumps(value)
    if value is None or isinstance(value, (str, int)):
        return value
    if isinstance(value, dict):
        prefix = path and f"{path}."
        return {key: spell(item, nans, f"{prefix}{key}") for key, item in value.items()}
    if isinstance(value, (list, tuple)):
        return [spell(item, nans, f"{path}[{row}]") for row, item in enumerate(value)]
    try:
        value = plain(value)
    except TypeError as error:
        raise TypeError(f"{path}: {error}") from None
    return spell(value, nans, path)


def _kind(value: Any) -> str:
    return getattr(getattr(value, "dtype", None), "kind", "")


def _is_table(value: Any) -> bool:
    return isinstance(value, getattr(sys.modules.get("pandas"), "DataFrame", ()))


def _is_nan(value: Any) -> bool:
    return (isinstance(value, float) or _kind(value) == "f" and not value.ndim) and value != value


def _is_missing(value: Any) -> bool:
    pandas, masks = sys.modules.get("pandas"), sys.modules.get("numpy.ma")
    if value is None or pandas and (value is pandas.NA or value is pandas.NaT):
        return True
    if masks and value is masks.masked:
        return True
    return _kind(value) in ("M", "m") and not value.ndim and bool(value != value)


def _items(values: Any) -> Any:
    keeps_units = _kind(values) in ("M", "m")
    return values if keeps_units or not hasattr(values, "tolist") else values.tolist()


def _as_digits(value: Any) -> Any:
    if isinstance(value, list):
        return [_as_digits(item) for item in value]
    return None if _is_missing(value) else str(value)


def _nanoseconds(value: Any) -> int:
    """Of a duration, or since 1970. A time without a zone is in UTC, as in NumPy and pandas."""
    value = getattr(value, "asm8", value)  # NumPy's form of a value of pandas.
    if kind := _kind(value):
        # Nanoseconds reach only from 1678 to 2262, so the whole seconds are counted apart.
        seconds = value.astype(f"{kind}8[s]")
        return int(seconds.astype("i8")) * 10**9 + int((value - seconds).astype("m8[ns]").item())
    if isinstance(value, date):
        moment = value if isinstance(value, datetime) else datetime(*value.timetuple()[:3])
        value = moment.replace(tzinfo=moment.tzinfo or timezone.utc) - _EPOCH
    return int(value // timedelta(microseconds=1)) * 1000
