"""Addresses, and messages to and from lines of JSON."""

import json
import re
from typing import Any

from ._values import MISSING_ADVICE, NanPaths, plain, spell
from .errors import Disconnected, WorlddError

DEFAULT_ADDRESS = "127.0.0.1:7373"

Message = dict[str, Any]

_DEFAULT_PORT = 7373
_ENCODER = json.JSONEncoder(separators=(",", ":"), allow_nan=False, default=plain)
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


def encode(message: Message, nans: NanPaths) -> bytes:
    """Returns the line for a request, and notes in `nans` where its params hold NaN."""
    return _to_json({"jsonrpc": "2.0", **message}, "params", nans).encode() + b"\n"


def snapshot(value: Any) -> Any:
    """Returns a copy of a value as the daemon would see it, safe from later changes."""
    return json.loads(_to_json({"value": value}, "value", {}))["value"]


def _to_json(message: Message, users_key: str, nans: NanPaths) -> str:
    try:
        return _ENCODER.encode(message)
    except (ValueError, TypeError):  # Rare, so only now is it worth a walk over every value.
        pass
    return _ENCODER.encode({**message, users_key: spell(message[users_key], nans)})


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
    message, path = error.get("message", ""), data.get("path", "")
    if path.startswith("columns.") or ".params.columns." in path:
        message = f"{path}: {message}"
        if message.endswith("not null"):
            message += f"; {MISSING_ADVICE}"
    return _ERRORS.get(data.get("kind", ""), WorlddError)(message, data)
