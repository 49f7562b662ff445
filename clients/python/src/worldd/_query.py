"""The little that a client must know of a query. The daemon checks everything else."""

import json
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

Query = str | Mapping[str, Any]

OrderKey = Sequence[str | Mapping[str, Any]]
"""A path or `{"distance": …}`, then "asc" or "desc"."""

_STRING_OR_PUNCTUATION = re.compile(r'"(?:[^"\\]|\\.)*"|[][(),|]')
_REGION_START = re.compile(r"within(_geo)?\s*\(\s*\w+\s*(?=,)")  # Up to the component's name.
_SLOT = re.compile(r"(?:(?P<optional>\?)\s*|mut\s+)?(?P<name>\w+)(?:\.(?P<field>\w+))?")
_JOIN = re.compile(r"\??\s*(?P<name>\w+)\s*(?:->|<-)\s*\((?P<query>.*)\)", re.DOTALL)


@dataclass(frozen=True)
class Selected:
    """What a slot brings: a component, or else the rows of a joined query."""

    component: str | None
    is_optional: bool = False
    fields: tuple[str, ...] = ()  # Empty for all.
    joined: Query | None = None


def selection(query: Query | None) -> dict[str, Selected] | None:
    """The slots of a query that the daemon has accepted, by name, or None under `*`."""
    if selects_all(query):
        return None
    if isinstance(query, str):
        return _text_selection(query)
    select = (query or {}).get("select") or ()
    if not isinstance(select, Mapping):
        return {name: Selected(name) for name in select}
    return {
        name: Selected(component_of(query, name), "optional" in slot,
                       tuple(slot.get("fields") or ()), slot.get("query") or slot.get("cross"))
        for name, slot in select.items()
    }


def _text_selection(text: str) -> dict[str, Selected]:
    slots: dict[str, Selected] = {}
    for term in _split(text, ","):
        if join := _JOIN.fullmatch(term):
            slots[join["name"]] = Selected(None, joined=join["query"])
        elif term != "exclusive" and (slot := _SLOT.fullmatch(term)):
            name, field = slot["name"], slot["field"]
            earlier = slots[name].fields if name in slots else ()
            slots[name] = Selected(name, bool(slot["optional"]), (*earlier, field) if field else ())
    return slots


def selects_all(query: Query | None) -> bool:
    """Whether it selects `*`, under which a lost slot loses its key instead of becoming null."""
    if isinstance(query, str):
        return "*" in _split(query, ",")
    return query is not None and query.get("select") == "*"


def component_of(query: Query | None, slot: str) -> str | None:
    """The component that a slot shows, or None for a join."""
    select = query.get("select") if isinstance(query, Mapping) else None
    if not isinstance(select, Mapping):
        return slot
    source: Mapping[str, str] = select.get(slot, {})
    return source.get("read") or source.get("write") or source.get("optional")


def with_region(query: Query | None, within: Mapping[str, Any]) -> Query | None:
    """The query as a move to `within` left it, or None if the text form cannot say that region."""
    if not isinstance(query, str):
        return {**(query or {}), "within": within}
    if within.keys() - {"geo", "center", "around"} != {"component", "radius"}:
        return None
    place = [within["around"]] if "around" in within else within["center"]
    arguments = ", ".join(map(_spell, [*place, within["radius"]]))
    function = "within_geo" if within.get("geo") else "within"
    return _replace_region(query, lambda start: f"{function}({within['component']}, {arguments})")


def with_empty_region(text: str) -> str:
    """The query with its region shrunk to a point, for a stream that will move at once.

    The region as first given may be large, or around an entity that has gone.
    """
    return _replace_region(text, lambda start: f"{start}, 0, 0, 0)")


def _spell(argument: Any) -> str:
    return "$self" if argument == "$self" else json.dumps(argument, ensure_ascii=False)


def _replace_region(text: str, replacement: Callable[[str], str]) -> str:
    """Replaces the region that a stream can move, which one among alternatives is not."""
    terms = _split(text, ",")
    for index, term in enumerate(terms):
        if (start := _REGION_START.match(term)) and len(_split(term, "|")) == 1:
            terms[index] = replacement(start[0])
    return ", ".join(terms)


def _split(text: str, separator: str) -> list[str]:
    """Splits the text form at a separator, where it is outside of strings and brackets."""
    terms = []
    start = depth = 0
    for token in _STRING_OR_PUNCTUATION.finditer(text):
        if token[0] in ("(", "["):
            depth += 1
        elif token[0] in (")", "]"):
            depth -= 1
        elif token[0] == separator and depth == 0:
            terms.append(text[start:token.start()].strip())
            start = token.end()
    return [*terms, text[start:].strip()]
