"""What the output of `worldctl types python` builds on. Only a type checker reads this.

Each class is the client's own, seen with a world's types. That output adds the methods whose
overloads differ from world to world.
"""

# mypy: disable-error-code="override"
# pyright: reportIncompatibleMethodOverride=false, reportIncompatibleVariableOverride=false

from collections.abc import Callable, Coroutine, ItemsView, Mapping, Sequence, ValuesView
from typing import Any, Generic, Literal, ParamSpec, TypeAlias, TypeVar, overload

from typing_extensions import TypedDict

import worldd
from worldd import aio

from ._listeners import OnEnded, OnEvent, OnEventsLost, OnGroup, OnRemoved, OnReordered
from ._playhead import Moment
from ._query import OrderKey

_Row = TypeVar("_Row")
_Mirror = TypeVar("_Mirror", bound=worldd.Mirror)
_Resources = TypeVar("_Resources", bound=Mapping[str, object])
_T = TypeVar("_T")
_Params = ParamSpec("_Params")

# Those that the output has no overload for. A plain `str` would let every mistake through.
OtherMethod: TypeAlias = Literal[
    "server.ping", "server.keepalive", "server.info", "server.workers", "server.backup",
    "rpc.discover", "auth.login", "auth.join", "auth.info", "auth.issue", "auth.revoke",
    "template.list", "world.create", "world.drop", "world.list", "world.info", "world.clock",
    "world.configure", "world.step", "world.dump", "world.load", "component.define",
    "component.list", "component.alter", "component.drop", "entity.despawn", "entity.resolve",
    "batch.despawn", "batch.apply", "query.register", "query.unregister", "query.aggregate",
    "query.explain", "query.count", "query.update", "stream.subscribe", "stream.seek", "stream.ack",
    "query.csv", "node.list", "node.drain", "node.resume", "node.adopt",
    "stream.move", "stream.unsubscribe", "event.emit", "input.send", "input.describe",
    "procedure.call", "procedure.list", "system.load", "system.remove", "system.list",
]


class Entity(TypedDict, Generic[_Row]):
    entity: int
    components: _Row


class Match(TypedDict, Generic[_Row]):
    entity: int
    data: _Row


class Rows(TypedDict, Generic[_Row]):
    tick: int
    rows: list[Match[_Row]]


class Resource(TypedDict, Generic[_T]):
    value: _T


class Resources(TypedDict, Generic[_Resources]):
    resources: _Resources


class Mirror(worldd.Mirror, Generic[_Row]):
    def __getitem__(self, entity: int) -> _Row: ...
    def values(self) -> ValuesView[_Row]: ...
    def items(self) -> ItemsView[int, _Row]: ...
    @overload
    def get(self, entity: int, /) -> _Row | None: ...
    @overload
    def get(self, entity: int, /, default: _T) -> _Row | _T: ...


class Frame(worldd.Frame, Generic[_Mirror, _Resources]):
    mirror: _Mirror
    resources: _Resources


class Stream(worldd.Stream, Generic[_Mirror, _Resources]):
    @property
    def mirror(self) -> _Mirror: ...
    @property
    def resources(self) -> _Resources: ...
    def wait(self, seconds: float | None = ...) -> Frame[_Mirror, _Resources] | None: ...


class AsyncStream(aio.Stream, Generic[_Mirror, _Resources]):
    @property
    def mirror(self) -> _Mirror: ...
    @property
    def resources(self) -> _Resources: ...
    async def wait(self, seconds: float | None = ...) -> Frame[_Mirror, _Resources] | None: ...


class Client(worldd.Client, Generic[_Row, _Mirror, _Resources]):
    def __enter__(self: _T) -> _T: ...

    @overload
    def subscribe(
        self,
        query: str | None = ...,
        *,
        order: Sequence[OrderKey] | None = ...,
        limit: int | None = ...,
        offset: int | None = ...,
        aggregate: Mapping[str, Any] | None = ...,
        at: Moment | None = ...,
        speed: float | None = ...,
        added: Callable[[int, _Row], object] | None = ...,
        changed: Callable[[int, _Row], object] | None = ...,
        removed: OnRemoved | None = ...,
        reordered: OnReordered | None = ...,
        group: OnGroup | None = ...,
        event: OnEvent | None = ...,
        events_lost: OnEventsLost | None = ...,
        frame: Callable[[Frame[_Mirror, _Resources]], object] | None = ...,
        ended: OnEnded | None = ...,
        **options: Any,
    ) -> Stream[_Mirror, _Resources]: ...

    @overload  # A spec names its own slots.
    def subscribe(self, query: Mapping[str, Any], **options: Any) -> worldd.Stream: ...


class AsyncClient(aio.Client, Generic[_Row, _Mirror, _Resources]):
    async def __aenter__(self: _T) -> _T: ...

    @overload
    async def subscribe(
        self,
        query: str | None = ...,
        *,
        order: Sequence[OrderKey] | None = ...,
        limit: int | None = ...,
        offset: int | None = ...,
        aggregate: Mapping[str, Any] | None = ...,
        at: Moment | None = ...,
        speed: float | None = ...,
        added: Callable[[int, _Row], object] | None = ...,
        changed: Callable[[int, _Row], object] | None = ...,
        removed: OnRemoved | None = ...,
        reordered: OnReordered | None = ...,
        group: OnGroup | None = ...,
        event: OnEvent | None = ...,
        events_lost: OnEventsLost | None = ...,
        frame: Callable[[Frame[_Mirror, _Resources]], object] | None = ...,
        ended: OnEnded | None = ...,
        **options: Any,
    ) -> AsyncStream[_Mirror, _Resources]: ...

    @overload
    async def subscribe(self, query: Mapping[str, Any], **options: Any) -> aio.Stream: ...


# Each gives the type of `connect` with another result.
def returning(world: type[_T], connect: Callable[_Params, object]) -> Callable[_Params, _T]: ...


def returning_later(
    world: type[_T], connect: Callable[_Params, object]
) -> Callable[_Params, Coroutine[Any, Any, _T]]: ...
