"""The little that a client must know of a query. The daemon checks everything else."""

import re
from collections.abc import Mapping
from typing import Any

Query = str | Mapping[str, Any]

_STRING_OR_PUNCTUATION = re.compile(r'"(?:[^"\\]|\\.)*"|[][(),]')
_WITHIN_TERM = re.compile(r"within\s*\(")


def selects_all(query: Query | None) -> bool:
    """Whether it selects `*`, under which a lost slot loses its key instead of becoming null."""
    if isinstance(query, str):
        return "*" in _terms(query)
    return query is not None and query.get("select") == "*"


def component_of(query: Query | None, slot: str) -> str | None:
    """The component that a slot shows, or None for a join."""
    select = query.get("select") if isinstance(query, Mapping) else None
    if not isinstance(select, Mapping):
        return slot
    source: Mapping[str, str] = select.get(slot, {})
    return source.get("read") or source.get("write") or source.get("optional")


def with_region(query: Query | None, within: Mapping[str, Any]) -> Query:
    """The query that resumes a stream after a move to `within`."""
    if not isinstance(query, str):
        return {**(query or {}), "within": within}
    if within.keys() != {"component", "center", "radius"}:
        raise ValueError(
            "a text query's region has just a component, a center and a radius; "
            "subscribe with a spec to move to other shapes"
        )
    arguments = ", ".join(map(str, [within["component"], *within["center"], within["radius"]]))
    others = [term for term in _terms(query) if term and not _WITHIN_TERM.match(term)]
    return ", ".join([*others, f"within({arguments})"])


def _terms(text: str) -> list[str]:
    """Splits the text form at the commas outside of strings and brackets."""
    terms = []
    start = depth = 0
    for token in _STRING_OR_PUNCTUATION.finditer(text):
        if token[0] in ("(", "["):
            depth += 1
        elif token[0] in (")", "]"):
            depth -= 1
        elif token[0] == "," and depth == 0:
            terms.append(text[start:token.start()].strip())
            start = token.end()
    return [*terms, text[start:].strip()]
