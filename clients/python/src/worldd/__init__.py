"""Client for the worldd world server.

    with worldd.connect("127.0.0.1:7373") as world:
        world.subscribe("Position", added=print, changed=print, removed=print)
        world.run()

`worldd.aio` offers the same for asyncio, and `worldd.errors` has a class for each kind of error.
"""

from . import errors
from ._blocking import Client, Stream, connect
from ._groups import GroupKey, Groups
from ._history import History
from ._listeners import Event
from ._mirror import Data, Frame, Mirror
from ._values import to_column
from .errors import WorlddError

__all__ = [
    "Client", "Data", "Event", "Frame", "GroupKey", "Groups", "History", "Mirror", "Stream",
    "WorlddError", "connect", "errors", "to_column",
]
