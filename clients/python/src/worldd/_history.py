"""An entity's changes, put together from the pages of `entity.history`."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from ._dataframes import history_table
from ._plans import Definitions, Plan, by_name, given
from ._playhead import Moment
from ._query import Selected
from ._wire import Message
from .errors import LimitExceeded, MissingEntity, NotRetained


class History(list[dict[str, Any]]):
    """Changes as on the wire, oldest first: `tick`, `time`, `components`, and at last `despawned`.

    `gaps` has the `since` and `until` of each run of ticks that is not kept.
    """

    def __init__(self, components: Sequence[str] | None = None) -> None:
        super().__init__()
        self.gaps: list[dict[str, int]] = []
        self._components = components
        self._definitions: Definitions = {}

    def to_pandas(self) -> Any:
        """A DataFrame by tick, with `time`, `despawned`, and the state after each change."""
        names = self._components
        slots = None if names is None else {name: Selected(name, True) for name in names}
        return history_table(self, list(self._states()), self.gaps, slots, self._definitions)

    def _states(self) -> Iterator[Message]:
        gap_ends = sorted((gap["until"] for gap in self.gaps), reverse=True)
        state: Message = {}
        for change in self:
            while gap_ends and gap_ends[-1] < change["tick"]:
                gap_ends.pop()
                state = {}
            state = _state_after(change, state)
            yield state


def fetch_history(
    entity: int | str,
    components: Sequence[str] | None,
    since: Moment | None,
    until: Moment | None,
    world: str | None,
    page_size: int | None,
) -> Plan[History]:
    if isinstance(components, str):
        raise TypeError(f"components is a list of names, such as [{components!r}]")
    names = None if components is None else list(components)
    if isinstance(entity, str) and entity != "$self":  # A name may pass on between two pages.
        with suppress(MissingEntity):  # The history's own error says more.
            entity = (yield "entity.resolve", given(entity=entity, world=world))["entity"]
    params = given(entity=entity, components=names, until=until, world=world, limit=page_size)
    history = History(names)
    state: Message = {}
    while True:
        page = yield "entity.history", {**params, **given(since=since)}
        changes = page["changes"]
        if changes and not changes[0].get("despawned"):
            changes[0]["components"] = {**dict.fromkeys(state), **changes[0]["components"]}
        for change in changes:
            state = _state_after(change, state)
        history += changes
        history.gaps += page.get("gaps", ())
        if (since := page.get("next")) is None:
            history._definitions = yield from _fetch_definitions(history, world)
            return history


def _state_after(change: Message, before: Message) -> Message:
    state = {} if change.get("despawned") else {**before, **change["components"]}
    return {name: value for name, value in state.items() if value is not None}


def _fetch_definitions(history: History, world: str | None) -> Plan[Definitions]:
    """The present ones, and older ones for what is no longer defined, since those cost more."""
    definitions = by_name((yield "component.list", given(world=world)))
    asked: set[tuple[str, ...]] = set()
    for change in history:
        for name, value in change["components"].items():
            fields = tuple(value) if isinstance(value, dict) else ()
            if value is None or (name, *fields) in asked:
                continue
            asked.add((name, *fields))
            if name in definitions and definitions[name].get("fields", {}).keys() >= set(fields):
                continue
            with suppress(NotRetained, LimitExceeded):  # Those columns then hold wire values.
                listed = yield "component.list", given(world=world, at=change["tick"])
                old = by_name(listed).get(name, {})
                merged = definitions.setdefault(name, old).setdefault("fields", {})
                for field, declared in old.get("fields", {}).items():
                    merged.setdefault(field, declared)
    return definitions
