"""The client for asyncio. It has the names and the behaviour of the blocking one.

    async with await worldd.aio.connect() as world:
        stream = await world.subscribe("Position")
        while frame := await stream.wait():
            print(frame.tick, len(stream.mirror))

A task reads, runs the callbacks and reconnects in the background.
"""

import asyncio
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from ._aio_link import Link
from ._listeners import Listeners, OnEnded, OnEvent, OnEventsLost, OnFrame, OnRemoved, OnRow
from ._mirror import Frame
from ._query import Query
from ._session import Call, Done, Session, State
from ._subscription import BaseStream, Subscription
from ._wire import DEFAULT_ADDRESS
from .errors import WorlddError

__all__ = ["Client", "Stream", "connect"]


async def connect(
    address: str = DEFAULT_ADDRESS,
    *,
    world: str = "main",
    token: str | None = None,
    timeout: float = 15,
) -> "Client":
    """Connects to HOST:PORT or a Unix socket's path, and logs in with `token` or $WORLDD_TOKEN.

    A failure now is raised. Later the client reconnects by itself. `timeout` is how many seconds
    it waits for a daemon that is silent or away.
    """
    session = Session(address, world, token, timeout)
    client = Client(session)
    try:
        await client._link.wait(lambda: session.state is State.UP)
        session.require_open()
    except BaseException:
        await client.close()
        raise
    return client


class Client:
    """A connection to one world, made by `connect`. Calls from several tasks are pipelined."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._link = Link(session, self._callback_failed)
        self._running = 0  # How many tasks are in `run`.

    async def __aenter__(self) -> "Client":
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.close()

    @property
    def connected(self) -> bool:
        return self._session.state is State.UP

    async def call(self, method: str, /, **params: Any) -> Any:
        """Calls a method and returns its result, or raises its `WorlddError`."""
        return await self._request(partial(self._session.call, method, params))

    async def step(self, count: int = 1) -> int:
        """Runs `count` ticks, and returns the tick reached once the mirrors show it."""
        tick: int = (await self.call("world.step", count=count))["tick"]
        subscriptions = self._session.subscriptions
        if any(each.windowed for each in subscriptions):
            await self.call("server.ping")  # A full window holds a frame until it is acknowledged.
        await self._link.wait(lambda: not any(each.mid_frame for each in subscriptions))
        return tick

    async def subscribe(
        self,
        query: Query | None = None,
        *,
        added: OnRow | None = None,
        changed: OnRow | None = None,
        removed: OnRemoved | None = None,
        event: OnEvent | None = None,
        events_lost: OnEventsLost | None = None,
        frame: OnFrame | None = None,
        ended: OnEnded | None = None,
        **options: Any,
    ) -> "Stream":
        """Mirrors a query, and returns when the first frame is applied.

        For each frame, `removed(entity)`, `added(entity, data)`, `changed(entity, data)`,
        `events_lost(count)`, `event(event)` and `frame(frame)` run in that order.
        `ended(error)` runs if the daemon ends the stream.
        They are plain functions, not coroutines. `options` are those of `stream.subscribe`.
        """
        listeners = Listeners(added, changed, removed, event, events_lost, frame, ended)
        subscription = Subscription(self._session, query, listeners, options)
        stream = Stream(self, subscription)
        try:
            self._link.flush()
            await self._link.wait(lambda: subscription.started or subscription.ended)
            if not subscription.started:
                subscription.require_live()
        except BaseException:
            stream.unsubscribe()
            raise
        return stream

    async def run(self, seconds: float | None = None) -> None:
        """Waits for some seconds, or by default until no stream is left.

        Raises what a callback raises meanwhile, and the error of a stream that ended and has no
        `ended` callback.
        """
        session = self._session
        self._running += 1
        try:
            await self._link.wait(
                lambda: bool(session.unheard) or (seconds is None and not session.subscriptions),
                seconds,
            )
        finally:
            self._running -= 1
        if session.unheard:
            raise session.unheard.popleft()
        if session.failure:
            raise session.failure

    async def close(self) -> None:
        """Ends the streams and the connection. Mirrors keep their last rows."""
        self._session.close()
        await self._link.close()

    def _callback_failed(self, error: Exception) -> None:
        if self._running and not self._session.unheard:
            self._session.unheard.append(error)
        else:
            context = {"message": "a worldd callback failed", "exception": error}
            asyncio.get_running_loop().call_exception_handler(context)

    async def _request(self, start: Callable[[Done], Call]) -> Any:
        reply = asyncio.get_running_loop().create_future()

        def done(result: Any, error: WorlddError | None) -> None:
            if reply.cancelled():
                return
            if error:
                reply.set_exception(error)
            else:
                reply.set_result(result)

        call = start(done)
        self._link.flush()
        try:
            return await reply
        finally:
            self._session.abandon(call)


class Stream(BaseStream):
    """A live query, made by `Client.subscribe`."""

    def __init__(self, client: Client, subscription: Subscription) -> None:
        super().__init__(subscription)
        self._client = client

    async def wait(self, seconds: float | None = None) -> Frame | None:
        """Waits for more frames and returns the newest, or None if the time is up first."""
        subscription = self._subscription
        seen = subscription.last_frame
        await self._client._link.wait(
            lambda: subscription.last_frame is not seen or subscription.ended, seconds
        )
        if subscription.last_frame is not seen:
            return subscription.last_frame
        subscription.require_live()
        return None

    async def move(self, within: Mapping[str, Any]) -> None:
        """Replaces the query's region from the next tick on."""
        subscription = self._subscription
        await self._client._link.wait(
            lambda: subscription.attached or subscription.ended, self._client._session.timeout
        )
        await self._client._request(partial(subscription.move, within))

    def unsubscribe(self) -> None:
        """Ends the stream. No callback follows, and the mirror keeps its last rows."""
        self._subscription.close()
        self._client._link.flush()
        self._client._link.wake()
