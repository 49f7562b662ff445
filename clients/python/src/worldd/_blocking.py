"""The blocking client. It starts no thread: callbacks run inside the methods that wait."""

import inspect
import math
import time
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

from ._calls import Call, Done
from ._client import BaseClient, check_status, procedure_params
from ._dataframes import fetch_table
from ._history import History, fetch_history
from ._link import Link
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
from .errors import WorlddError


def connect(
    address: str = DEFAULT_ADDRESS,
    *,
    world: str = "main",
    token: str | Callable[[], str] | None = None,
    guest: str | None = None,
    jwt: str | Callable[[], str] | None = None,
    join_data: Any = None,
    timeout: float = 15,
    retry_timeout: float = 60,
    status: OnStatus | None = None,
) -> "Client":
    """Connects to HOST:PORT or a Unix socket's path, and logs in with `token` or $WORLDD_TOKEN.

    A failure now is raised. Later the client reconnects by itself. `timeout` is how many seconds
    it waits for a daemon that is silent or away, and `retry_timeout` how long it retries a call
    that has `once`. `status(state, error)` hears of "reconnecting", "connected" and "closed".

    `token` may be a function, which is asked whenever a new token is needed.
    To close the client for good, it raises `Unauthorized` or `UnknownWorld`.

    With `guest`, a secret, or with `jwt`, it joins the world as a player in place of a login, and
    again after each reconnect. `jwt` may be a function too, which is asked at each join. A join that
    the daemon cannot take yet is tried again for `timeout`. `join_data` is for the world's `admit`.
    """
    _refuse_async(token=token, jwt=jwt)
    check_status(status)
    join = first_join(world, token, guest, jwt, join_data)
    session = Session(address, world, token, timeout, retry_timeout, join)
    client = Client(session)
    try:
        client._wait(lambda: session.state is State.UP)
        session.require_open()
    except BaseException:
        client.close()
        raise
    session.on_status = status
    return client


def _refuse_async(**functions: object) -> None:
    for name, function in functions.items():
        if inspect.iscoroutinefunction(function):
            raise TypeError(f"{name} must be a plain function; worldd.aio takes an async one")


class Client(BaseClient):
    """A connection to a world, made by `connect`. Threads may share it."""

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._link = Link(session)

    def __enter__(self) -> "Client":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    @property
    def connected(self) -> bool:
        self._notice_fork()
        return self._session.state is State.UP

    def call(self, method: str, /, **params: Any) -> Any:
        """Calls a method and returns its result, or raises its `WorlddError`.

        A write with `once`, which is True or a key, is retried and yet happens only once.
        """
        return self._request(lambda done: self._session.call(method, params, done))

    def procedure(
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
        return self.call("procedure.call", **params)["value"]

    def join(
        self,
        world: str | None = None,
        *,
        guest: str | None = None,
        jwt: str | Callable[[], str] | None = None,
        data: Any = None,
    ) -> int:
        """Moves to a world as a player, and returns its entity there.

        Without `guest` or `jwt`, it uses those of the last join. Every stream ends, and calls that
        wait are given up. It connects again if need be, even after the last world was dropped, and
        tries for `retry_timeout`. A refusal is raised, and leaves the client as it was.
        """
        _refuse_async(jwt=jwt)
        entity: int = self._request(lambda done: self._session.join(world, guest, jwt, data, done))
        return entity

    def send_input(self, data: Mapping[str, Any], *, seen: float | None = None) -> int:
        """Sends an input without waiting, and returns its seq. Offline, the input is dropped.

        `seen` is the tick, with a fraction, that the player was looking at.
        """
        self._catch_up()
        with self._link.lock:
            seq = self._session.send_input(data, seen)
            self._link.flush()
        return seq

    def step(self, count: int = 1) -> int:
        """Runs `count` ticks, and returns the tick reached once the mirrors show it."""
        tick: int = self.call("world.step", count=count)["tick"]
        subscriptions = self._session.router.subscriptions
        if any(each.windowed for each in subscriptions.copy()):
            self.call("server.ping")  # A full window holds a frame back until it is acknowledged.
        self._wait(lambda: not any(each.mid_frame for each in subscriptions))
        return tick

    def history(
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
        return self._carry_out(plan)

    def to_pandas(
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
        return self._carry_out(plan)

    def subscribe(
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
        `options` are the others of `stream.subscribe`.
        """
        self._catch_up()
        listeners = Listeners(
            added, changed, removed, reordered, group, event, events_lost, frame, ended
        )
        options.update(order=order, limit=limit, offset=offset, aggregate=aggregate)
        options.update(at=at, speed=speed)
        with self._link.lock:
            subscription = Subscription(self._session, query, listeners, options)
        stream = Stream(self, subscription)
        try:
            self._wait(lambda: subscription.started or subscription.ended)
            if not subscription.started:
                subscription.require_live()
        except BaseException:
            stream.unsubscribe()
            raise
        return stream

    def poll(self) -> None:
        """Handles what has arrived, without waiting. For a loop of your own."""
        self.run(0)

    def run(self, seconds: float | None = None) -> None:
        """Handles frames for some seconds, or by default until no stream is left.

        Raises the error of a stream that ended and has no `ended` callback.
        """
        self._catch_up()
        session = self._session
        self._wait(partial(session.is_run_over, seconds), seconds)
        session.raise_unheard()

    def close(self) -> None:
        """Ends the streams and the connection. Mirrors keep their last rows."""
        self._notice_fork()
        with self._link.lock:
            self._session.close()
            self._link.hang_up()

    def _replace_link(self) -> None:
        self._link.hang_up()
        self._link = Link(self._session)

    def _catch_up(self) -> None:
        """Reads what came while nobody waited, lest a request go to a connection that is lost."""
        self._notice_fork()
        with self._link.lock:
            if self._session.state is not State.CLOSED:
                self._link.turn(0)

    def _carry_out(self, plan: Plan[Result]) -> Result:
        join = self._session.joins.current
        try:
            method, params = next(plan)
            while True:
                self._session.require_unmoved(join)
                try:
                    result = self.call(method, **params)
                except WorlddError as error:
                    method, params = plan.throw(error)
                else:
                    method, params = plan.send(result)
        except StopIteration as end:
            outcome: Result = end.value
            return outcome

    def _request(self, start: Callable[[Done], Call | Move]) -> Any:
        outcome: list[tuple[Any, WorlddError | None]] = []
        self._catch_up()
        with self._link.lock:
            call = start(lambda result, error: outcome.append((result, error)))
        try:
            self._wait(lambda: bool(outcome))
        finally:
            with self._link.lock:
                self._session.abandon(call)
        result, error = outcome[0]
        if error:
            raise error
        return result

    def _wait(self, condition: Callable[[], bool], seconds: float | None = None) -> bool:
        """Works until a condition holds, the time is up or the client is closed."""
        until = math.inf if seconds is None else time.monotonic() + seconds
        session, link = self._session, self._link  # A callback that forks replaces both.
        with link.lock:
            while True:
                session.callbacks.deliver()
                link.flush()
                if condition():
                    return True
                if session.state is State.CLOSED or time.monotonic() >= until:
                    return False
                link.turn(until)


class Stream(BaseStream):
    """A live query, made by `Client.subscribe`."""

    def __init__(self, client: Client, subscription: Subscription) -> None:
        super().__init__(subscription)
        self._client = client

    def wait(self, seconds: float | None = None) -> Frame | None:
        """Waits for more frames and returns the newest, or None if the time is up first."""
        subscription = self._subscription
        seen = subscription.last_frame
        self._client._catch_up()
        with self._client._link.lock:
            if self._client._session.callbacks.is_delivering:
                raise RuntimeError("a callback cannot wait for a frame: frames wait for it")
        self._client._wait(
            lambda: subscription.last_frame is not seen or subscription.ended, seconds
        )
        if subscription.last_frame is not seen:
            return subscription.last_frame
        subscription.require_live()
        return None

    def move(self, within: Mapping[str, Any]) -> None:
        """Replaces the query's region from the next tick on."""
        self._request(partial(self._subscription.move, within))

    def seek(self, at: Moment | None | Keep = Keep.PLACE, *, speed: float | None = None) -> None:
        """Goes to another tick, or with None to the present, and returns when the mirror shows it.

        `speed` is a multiple of the world's pace, and 0 pauses. What is not given stays.
        In a callback it returns before the frame, since frames wait for the callback.
        """
        landing: Landing = self._request(partial(self._subscription.seek, at, speed))
        with self._client._link.lock:
            if self._client._session.callbacks.is_delivering:
                return
        self._client._wait(landing.is_over)
        landing.require_shown()

    def unsubscribe(self) -> None:
        """Ends the stream. No callback follows, and the mirror keeps its last rows."""
        self._client._notice_fork()
        with self._client._link.lock:
            self._subscription.close()
            self._client._link.flush()

    def _request(self, start: Callable[[Done], Call]) -> Any:
        subscription = self._subscription
        self._client._catch_up()
        self._client._wait(
            lambda: subscription.attached or subscription.ended, self._client._session.timeout
        )
        return self._client._request(start)
