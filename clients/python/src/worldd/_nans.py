"""Keeps NaN out of string fields.

pandas marks missing text with NaN. That travels as "NaN", which a string field would take for text,
so only the client can tell. It must ask for a field's type before it first sends NaN there.
"""

import re
from typing import Any

from ._values import MISSING_ADVICE, NanPaths
from ._wire import Message
from .errors import InvalidValue

NanFields = dict[tuple[str, str | None], str]
"""For a component and its field, if it has fields, the path of the first NaN in the params."""

_WRITTEN = re.compile(
    r"(?:ops\[(?P<op>\d+)\]\.params\.)?"
    r"(?:(?:components|columns|rows\[\d+\]\.data)\.(?P<component>\w+)|value)(?:\.(?P<field>\w+))?"
)


def written_fields(params: Message, nans: NanPaths) -> NanFields:
    fields: NanFields = {}
    for column, path in nans.items():
        if match := _WRITTEN.fullmatch(column):
            op = params["ops"][int(match["op"])]["params"] if match["op"] else params
            component = match["component"] or str(op.get("name"))  # That of a resource.
            fields.setdefault((component, match["field"]), path)
    return fields


def find_refusal(fields: NanFields, definitions: list[Message]) -> InvalidValue | None:
    by_name = {definition["name"]: definition for definition in definitions}
    for (component, field), path in fields.items():
        declared: Any = by_name.get(component, {})
        if field:
            declared = declared.get("fields", {}).get(field)
        while isinstance(declared, dict):
            declared = declared.get("type")
        if declared == "string":
            message = f"{path}: expected a string, not NaN; {MISSING_ADVICE}"
            return InvalidValue(message, {"path": path})
    return None
