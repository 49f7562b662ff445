"""Logs a connection in again with a token function's next token, before the last one expires."""

import logging
from functools import partial
from typing import Any

from ._calls import Calls
from ._credentials import Credentials
from .errors import MethodNotFound, WorlddError

_log = logging.getLogger("worldd")


class Renewal:
    """An answer that comes while the calls are down is of a lost connection, and is ignored."""

    def __init__(self, calls: Calls, credentials: Credentials) -> None:
        self._calls = calls
        self._credentials = credentials

    def plan(self) -> None:
        self._calls.send_now("auth.info", {}, self._lifetime_told)

    def log_in(self, token: str) -> None:
        self._calls.send_now("auth.login", {"token": token}, partial(self._logged_in, token))

    def try_later(self, reason: str) -> None:
        _log.warning("could not renew the token (%s); trying again", reason)
        self._credentials.want_again()

    def _lifetime_told(self, result: Any, error: WorlddError | None) -> None:
        if not self._calls.is_up or isinstance(error, MethodNotFound):  # As in release 0.1.
            return
        if error:
            self.try_later(str(error))
        elif "ttl" in result:
            self._credentials.want_before(result["ttl"])

    def _logged_in(self, token: str, result: Any, error: WorlddError | None) -> None:
        if not self._calls.is_up:
            return
        if error:
            self.try_later(str(error))
        else:
            self._credentials.token = token
            self.plan()
