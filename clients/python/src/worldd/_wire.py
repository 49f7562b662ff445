"""Addresses, and messages to and from lines of JSON."""

import json
import math
import re
from collections.abc import Mapping
from typing import Any

from .errors import Disconnected, WorlddError

DEFAULT_ADDRESS = "127.0.0.1:7373"

Message = dict[str, Any]

_DEFAULT_PORT = 7373
_EXACT_INTEGERS = 2**53
_ERRORS = {kind.__name__: kind for kind in WorlddError.__subclasses__()}
_HOST_AND_PORT = re.compile(r"(?:\[([^\]]+)\]|([^:/\s]+))(?::([0-9]{1,5}))?")


def parse_address(address: str) -> tuple[str, int] | str:
    """Returns a host and a port, or the path of a Unix socket."""
    if "/" in address and "://" not in address:
        return address
    match = _HOST_AND_PORT.fullmatch(address)
    if match and 0 < (port := int(match[3] or _DEFAULT_PORT)) < 65536:
        return match[1] or match[2], port
    raise ValueError(f"the address {address!r} is neither HOST:PORT nor the path of a Unix socket")


def encode(message: Message) -> bytes:
    """Returns the line for a message, which may hold NumPy values, infinities and NaN."""
    message = {"jsonrpc": "2.0", **message}
    try:
        text = _ENCODER.encode(message)
    except ValueError:  # Rare, so only now is it worth a walk over every value.
        text = _ENCODER.encode(_spell_floats(message))
    return text.encode() + b"\n"


def decode(line: bytes | bytearray) -> Message:
    try:
        message = json.loads(line)
    except ValueError:
        message = None
    if not isinstance(message, dict):
        raise Disconnected(f"it does not speak worldd's protocol: {bytes(line[:60])!r}")
    return message


def decode_error(error: Message) -> WorlddError:
    data = error.get("data") or {}
    return _ERRORS.get(data.get("kind", ""), WorlddError)(error.get("message", ""), data)


def _plain(value: Any) -> Any:
    """Turns what `json` does not know into what it does."""
    if isinstance(value, Mapping):
        return dict(value)
    if not hasattr(value, "tolist"):
        raise TypeError(f"a {type(value).__name__} cannot be sent as JSON")
    if getattr(getattr(value, "dtype", None), "kind", "") in ("i", "u") and value.size:
        if max(int(value.max()), -int(value.min())) >= _EXACT_INTEGERS:
            return value.astype(str).tolist()
    return value.tolist()


def _spell_floats(value: Any) -> Any:
    """Replaces the floats that JSON lacks with the protocol's strings for them."""
    if isinstance(value, float):
        return value if math.isfinite(value) else json.dumps(value)
    if isinstance(value, Mapping):
        return {key: _spell_floats(item) for key, item in value.items()}
    if isinstance(value, (list, tuple)):
        return [_spell_floats(item) for item in value]
    return _spell_floats(_plain(value)) if hasattr(value, "tolist") else value


_ENCODER = json.JSONEncoder(separators=(",", ":"), allow_nan=False, default=_plain)


def snapshot(value: Any) -> Any:
    """Returns a copy of a value as the daemon would see it, safe from later changes."""
    return decode(encode({"value": value}))["value"]
