"""What the blocking and the asyncio client have in common: each process has its own connection."""

import inspect
import os
import weakref
from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any

from ._session import OnStatus, Session
from ._wire import Message
from .errors import Disconnected, WorlddError

_clients: "weakref.WeakSet[BaseClient]" = weakref.WeakSet()


class BaseClient(ABC):
    def __init__(self, session: Session) -> None:
        self._session = session
        self._process = os.getpid()
        _clients.add(self)

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy has the same settings, and connects when it is first used."""
        return type(self), (self._session.blank_copy(),)

    @property
    def error(self) -> WorlddError | None:
        """Why the client has closed for good, unless it is open or `close` closed it."""
        return self._session.failure

    @property
    def entity(self) -> int | None:
        """A player's own entity, or else None. A move or a reconnect can change it."""
        return self._session.entity

    @abstractmethod
    def _replace_link(self) -> None:
        """Lets go of the parent's socket without a word on it, and prepares to connect anew."""

    def _notice_fork(self) -> None:
        """Every method begins with this, since a fork in C, such as uWSGI's, runs no hook."""
        if self._process == os.getpid():
            return
        self._process = os.getpid()
        parents = self._session
        self._session = parents.blank_copy()
        self._replace_link()
        error = Disconnected("what began before the fork stays with the parent process; "
                             "call or subscribe again in this one")
        if parents.router.subscriptions:
            self._session.router.left_behind = error
        for subscription in parents.router.subscriptions:
            subscription.mute()
        parents.on_status = None
        parents.close(error)


def check_status(status: OnStatus | None) -> None:
    if inspect.iscoroutinefunction(status):
        raise TypeError("status must be a plain function; it can start a task")
    if not (status is None or callable(status)):
        raise TypeError(f"status must be a function, not {status!r}")


def procedure_params(name: str, args: Mapping[str, Any] | None, **options: Any) -> Message:
    if not (args is None or isinstance(args, Mapping)):
        raise TypeError(f"a procedure's args are a mapping by name, not {type(args).__name__}")
    params = {"name": name, "args": None if args is None else dict(args), **options}
    return {key: value for key, value in params.items() if value is not None}


def _after_fork() -> None:
    """An idle child's copy of a socket would keep the parent's connection open after its end."""
    for client in list(_clients):
        client._notice_fork()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)
