"""The client for asyncio. It has the names and the behaviour of the blocking one.

    async with await worldd.aio.connect() as world:
        stream = await world.subscribe("Position")
        while frame := await stream.wait():
            print(frame.tick, len(stream.mirror))

The event loop reads, runs the callbacks and reconnects in the background.
"""

import asyncio
from collections.abc import Awaitable, Callable, Mapping, Sequence
from functools import partial
from typing import Any

from ._aio_link import Link
from ._calls import Call, Done
from ._client import BaseClient, check_status, procedure_params
from ._dataframes import fetch_table
from ._history import History, fetch_history
from ._joins import Move, first_join
from ._listeners import (
    Listeners, OnEnded, OnEvent, OnEventsLost, OnFrame, OnGroup, OnRemoved, OnReordered, OnRow,
)
from ._mirror import Frame
from ._plans import Plan, Result
from ._playhead import Keep, Moment
from ._query import OrderKey, Query
from ._session import OnStatus, Session, State
from ._stream import BaseStream
from ._subscription import Landing, Subscription
from ._wire import DEFAULT_ADDRESS
from .errors import Disconnected, WorlddError

__all__ = ["Client", "Stream", "connect"]


async def connect(
    address: str = DEFAULT_ADDRESS,
    *,
    world: str = "main",
    token: str | Callable[[], str | Awaitable[str]] | None = None,
    guest: str | None = None,
    jwt: str | Callable[[], str | Awaitable[str]] | None = None,
    join_data: Any = None,
    timeout: float = 15,
    retry_timeout: float = 60,
    status: OnStatus | None = None,
) -> "Client":
    """Connects to HOST:PORT or a Unix socket's path, and logs in with `token` or $WORLDD_TOKEN.

    A failure now is raised. Later the client reconnects by itself. `timeout` is how many seconds
    it waits for a daemon that is silent or away, and `retry_timeout` how long it retries a call
    that has `once`. `status(state, error)` hears of "reconnecting", "connected" and "closed".

    `token` may be a function, plain or async, which is asked whenever a new token is needed.
    To close the client for good, it raises `Unauthorized` or `UnknownWorld`.

    With `guest`, a secret, or with `jwt`, it joins the world as a player in place of a login, and
    again after each reconnect. `jwt` may be a function too, which is asked at each join. A join that
    the daemon cannot take yet is tried again for `timeout`. `join_data` is for the world's `admit`.
    """
    check_status(status)
    join = first_join(world, token, guest, jwt, join_data)
    session = Session(address, world, token, timeout, retry_timeout, join)
    client = Client(session)
    try:
        await client._link.wait(lambda: session.state is State.UP)
        session.require_open()
    except BaseException:
        await client.close()
        raise
    session.on_status = status
    return client


class Client(BaseClient):
    """A connection to a world, made by `connect`. Calls from several tasks are pipelined."""

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._last_link: Link | None = None
        self._running = 0  # How many tasks are in `run`.

    async def __aenter__(self) -> "Client":
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.close()

    @property
    def connected(self) -> bool:
        self._notice_fork()
        return self._session.state is State.UP

    async def call(self, method: str, /, **params: Any) -> Any:
        """Calls a method and returns its result, or raises its `WorlddError`.

        A write with `once`, which is True or a key, is retried and yet happens only once.
        """
        return await self._request(lambda done: self._session.call(method, params, done))

    async def procedure(
        self,
        name: str,
        args: Mapping[str, Any] | None = None,
        *,
        once: bool | str = False,
        from_: int | str | None = None,
        world: str | None = None,
    ) -> Any:
        """Calls a procedure and returns its value. A refusal raises `Refused`, with its `detail`.

        `once` is as for `call`. With `from_`, an admin acts as that player.
        """
        params = procedure_params(name, args, once=once, from_=from_, world=world)
        return (await self.call("procedure.call", **params))["value"]

    async def join(
        self,
        world: str | None = None,
        *,
        guest: str | None = None,
        jwt: str | Callable[[], str | Awaitable[str]] | None = None,
        data: Any = None,
    ) -> int:
        """Moves to a world as a player, and returns its entity there.

        Without `guest` or `jwt`, it uses those of the last join. Every stream ends, and calls that
        wait are given up. It connects again if need be, even after the last world was dropped, and
        tries for `retry_timeout`. A refusal is raised, and leaves the client as it was.
        """
        entity: int = await self._request(
            lambda done: self._session.join(world, guest, jwt, data, done)
        )
        return entity

    def send_input(self, data: Mapping[str, Any], *, seen: float | None = None) -> int:
        """Sends an input without waiting, and returns its seq. Offline, the input is dropped.

        `seen` is the tick, with a fraction, that the player was looking at.
        """
        self._notice_fork()
        seq = self._session.send_input(data, seen)
        self._flush()
        return seq

    async def step(self, count: int = 1) -> int:
        """Runs `count` ticks, and returns the tick reached once the mirrors show it."""
        tick: int = (await self.call("world.step", count=count))["tick"]
        subscriptions = self._session.router.subscriptions
        if any(each.windowed for each in subscriptions):
            await self.call("server.ping")  # A full window holds a frame until it is acknowledged.
        await self._link.wait(lambda: not any(each.mid_frame for each in subscriptions))
        return tick

    async def history(
        self,
        entity: int | str,
        components: Sequence[str] | None = None,
        *,
        since: Moment | None = None,
        until: Moment | None = None,
        world: str | None = None,
        page_size: int | None = None,
    ) -> History:
        """Fetches every change of an entity's components, or of all, `page_size` at a time."""
        plan = fetch_history(entity, components, since, until, world, page_size)
        return await self._carry_out(plan)

    async def to_pandas(
        self,
        query: Query,
        *,
        order: Sequence[OrderKey] | None = None,
        limit: int | None = None,
        offset: int | None = None,
        aggregate: Mapping[str, Any] | None = None,
        at: Moment | None = None,
        world: str | None = None,
    ) -> Any:
        """The rows of `query.run`, or with `aggregate` the groups, as a DataFrame."""
        plan = fetch_table(query, aggregate, world, order=order, limit=limit, offset=offset, at=at)
        return await self._carry_out(plan)

    async def subscribe(
        self,
        query: Query | None = None,
        *,
        order: Sequence[OrderKey] | None = None,
        limit: int | None = None,
        offset: int | None = None,
        aggregate: Mapping[str, Any] | None = None,
        at: Moment | None = None,
        speed: float | None = None,
        added: OnRow | None = None,
        changed: OnRow | None = None,
        removed: OnRemoved | None = None,
        reordered: OnReordered | None = None,
        group: OnGroup | None = None,
        event: OnEvent | None = None,
        events_lost: OnEventsLost | None = None,
        frame: OnFrame | None = None,
        ended: OnEnded | None = None,
        **options: Any,
    ) -> "Stream":
        """Mirrors a query, and returns when the first frame is applied.

        With `limit`, the mirror holds that many rows at most, ranked by `order`. With `aggregate`,
        which has `by` and `values`, the stream keeps `groups` in place of rows. With `at`, it
        plays the past from there, at `speed` times the world's pace.

        For each frame, `removed(entity)`, `added(entity, data)`, `changed(entity, data)`,
        `reordered(order)`, `group(key, values)`, `events_lost(count)`, `event(event)` and
        `frame(frame)` run in that order. `ended(error)` runs if the daemon ends the stream.
        They are plain functions, not coroutines. `options` are the others of `stream.subscribe`.
        """
        link = self._link
        listeners = Listeners(
            added, changed, removed, reordered, group, event, events_lost, frame, ended
        )
        options.update(order=order, limit=limit, offset=offset, aggregate=aggregate)
        options.update(at=at, speed=speed)
        subscription = Subscription(self._session, query, listeners, options)
        stream = Stream(self, subscription)
        try:
            link.flush()
            await link.wait(lambda: subscription.started or subscription.ended)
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
        link, session = self._link, self._session
        self._running += 1
        try:
            await link.wait(partial(session.is_run_over, seconds), seconds)
        finally:
            self._running -= 1
        session.raise_unheard()

    async def close(self) -> None:
        """Ends the streams and the connection. Mirrors keep their last rows."""
        self._notice_fork()
        if self._last_link and self._last_link.loop.is_closed():
            self._replace_link()
        link = self._last_link and self._link
        self._session.close()
        if link:
            await link.close()

    @property
    def _link(self) -> Link:
        """The link of the running loop. Once a loop is closed, the next one connects anew."""
        self._notice_fork()
        link = self._last_link
        if link and link.loop is not asyncio.get_running_loop():
            if not link.loop.is_closed():
                raise RuntimeError("this client belongs to another event loop; connect in this one")
            self._replace_link()
            self._session.lost(Disconnected("its event loop was closed"))
        self._last_link = self._last_link or Link(self._session, self._callback_failed)
        return self._last_link

    def _flush(self) -> None:
        """For the methods that do not wait, and so may be called while no loop runs."""
        link = self._last_link
        if link and not link.loop.is_closed():
            link.flush()
            link.wake()

    def _replace_link(self) -> None:
        if self._last_link:
            self._last_link.abandon()
        self._last_link = None

    def _callback_failed(self, error: Exception) -> None:
        if self._running and not self._session.callbacks.unheard:
            self._session.callbacks.unheard.append(error)
        else:
            context = {"message": "a worldd callback failed", "exception": error}
            asyncio.get_running_loop().call_exception_handler(context)

    async def _carry_out(self, plan: Plan[Result]) -> Result:
        join = self._session.joins.current
        try:
            method, params = next(plan)
            while True:
                self._session.require_unmoved(join)
                try:
                    result = await self.call(method, **params)
                except WorlddError as error:
                    method, params = plan.throw(error)
                else:
                    method, params = plan.send(result)
        except StopIteration as end:
            outcome: Result = end.value
            return outcome

    async def _request(self, start: Callable[[Done], Call | Move]) -> Any:
        link = self._link
        reply = link.loop.create_future()

        def done(result: Any, error: WorlddError | None) -> None:
            if reply.cancelled() or link.loop.is_closed():
                return
            if error:
                reply.set_exception(error)
            else:
                reply.set_result(result)

        call = start(done)
        link.flush()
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
        await self._request(partial(self._subscription.move, within))

    async def seek(
        self, at: Moment | None | Keep = Keep.PLACE, *, speed: float | None = None
    ) -> None:
        """Goes to another tick, or with None to the present, and returns when the mirror shows it.

        `speed` is a multiple of the world's pace, and 0 pauses. What is not given stays.
        """
        landing: Landing = await self._request(partial(self._subscription.seek, at, speed))
        await self._client._link.wait(landing.is_over)
        landing.require_shown()

    def unsubscribe(self) -> None:
        """Ends the stream. No callback follows, and the mirror keeps its last rows."""
        self._client._notice_fork()
        self._subscription.close()
        self._client._flush()

    async def _request(self, start: Callable[[Done], Call]) -> Any:
        subscription = self._subscription
        await self._client._link.wait(
            lambda: subscription.attached or subscription.ended, self._client._session.timeout
        )
        return await self._client._request(start)
