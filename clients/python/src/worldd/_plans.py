"""Work that takes several calls, written once for the blocking and the asyncio client."""

from collections.abc import Generator
from typing import Any, TypeVar

from ._wire import Message

Result = TypeVar("Result")

Plan = Generator[tuple[str, Message], Any, Result]
"""Yields a method and its params, and is sent the result or thrown the error."""

Definitions = dict[str, Message]
"""Components' definitions, by name."""


def given(**params: Any) -> Message:
    return {key: value for key, value in params.items() if value is not None}


def by_name(listed: Message) -> Definitions:
    """Of the result of `component.list`."""
    return {definition["name"]: definition for definition in listed["components"]}
