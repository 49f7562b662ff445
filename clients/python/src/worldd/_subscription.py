"""A stream that outlives its connections: parts, cursors and acknowledgements."""

from collections.abc import Mapping
from functools import partial
from itertools import takewhile
from typing import Any, NoReturn

from ._calls import Call, Done, ignore
from ._groups import Groups
from ._listeners import Listeners
from ._mirror import Frame, Mirror
from ._query import Query, component_of, with_empty_region, with_region
from ._session import Callbacks, Session
from ._wire import Message, snapshot
from .errors import Disconnected, UnknownStream, WorlddError

# Without a window, a slow reader would work through seconds of old frames in the sockets' buffers.
_DEFAULT_WINDOW = "auto"
_FIXED_WINDOW = 8  # For a daemon of release 0.1, which knows neither "auto" nor heartbeats.


class Subscription:
    def __init__(
        self, session: Session, query: Query | None, listeners: Listeners, options: Message
    ) -> None:
        if not (query is None or isinstance(query, (str, Mapping))):
            raise TypeError("a stream's query is a text or a spec; an id would not survive a "
                            "reconnection")
        if reserved := options.keys() & {"cursor", "format"}:
            raise TypeError(f"the client sets {' and '.join(sorted(reserved))} itself")
        listeners.require_options(options)
        self._session = session
        self._query: Query | None = snapshot(query)
        self._listeners = listeners
        window = None if options.get("lossless") else _DEFAULT_WINDOW
        self._options: Message = snapshot({"format": "columns", "window": window, **options})
        self._id: int | None = None  # On the present connection.
        self._cursor: str | None = None
        self._request: Call | None = None  # The `stream.subscribe` that is under way.
        self._parts: list[Message] = []
        self._whole: list[list[Message]] = []  # Frames that wait for `component.list`.
        # A region that a text query cannot spell. Each new stream starts elsewhere and moves there.
        self._region: Message | None = None
        self._misplaced = False  # Until that move is answered.
        self._frame_misplaced = False  # Whether that was so when the arriving frame began.
        self._held: list[Message] = []  # Such frames, which are applied with the first that is not.
        self._listing = 0  # How many of those calls are under way.
        self._definitions: dict[str, Message] = {}  # The mirror takes them with its next frame.
        self._slots_seen: set[str] = set()
        self._muted = False
        self.mirror = Mirror(self._query)
        self.last_frame: Frame | None = None
        self.started = False  # Whether a whole frame has come.
        self.ended = False
        self.error: WorlddError | None = None
        self._subscribe()
        session.subscriptions.append(self)
        session.left_behind = None

    @property
    def attached(self) -> bool:
        return self._id is not None

    @property
    def windowed(self) -> bool:
        return self._options["window"] is not None

    @property
    def mid_frame(self) -> bool:
        return bool(self._parts or self._whole)

    def require_live(self) -> None:
        if self.ended:
            raise self.error or UnknownStream("the stream is closed")

    def move(self, within: Mapping[str, Any], done: Done) -> Call:
        self.require_live()
        if not self.attached:
            raise Disconnected("the stream is cut off from the daemon")
        region = snapshot(within)

        def moved(result: Any, error: WorlddError | None) -> None:
            if not error:
                query = with_region(self._query, region)
                self._query, self._region = (query, None) if query else (self._query, region)
            done(result, error)

        return self._session.call("stream.move", {"stream": self._id, "within": region}, moved)

    def mute(self) -> None:
        self._muted = True

    def close(self, error: WorlddError | None = None) -> None:
        """Ends the stream from this side. The user gets no more frames."""
        self.mute()
        if self.attached and not self.ended:
            self._session.call("stream.unsubscribe", {"stream": self._id}, ignore)
        self.end(error)

    def end(self, error: WorlddError | None) -> None:
        if self.ended:
            return
        self.ended = True
        self.error = error
        self._session.subscriptions.remove(self)
        self._session.streams.pop(self._id or 0, None)
        self._id = None
        self._parts = []
        self._release_frames()
        if self._request:
            self._session.abandon(self._request)
        if not error:
            self._muted = True
        elif self.started and self._listeners.ended:
            callbacks = [(self._listeners.ended, error)]
            self._session.steps.append(lambda: callbacks)
        elif self.started:
            self._session.unheard.append(error)

    def lost(self, error: Disconnected) -> None:
        if self.attached and not self.started:
            self.end(error)
        self._id = None
        self._parts = []

    def resume(self) -> None:
        if not self._request:
            self._subscribe()

    def receive(self, part: Message) -> None:
        may_be_altered = part.get("reset") and self._options.get("adapt")
        if self._brings_unknown_component(part) or may_be_altered:
            self._list_components()
        if not self._parts:
            self._frame_misplaced = self._misplaced
        self._parts.append(part)
        if part.get("more"):
            return
        self._held += self._parts
        self._parts = []
        if self._frame_misplaced:
            self._acknowledge(part["cursor"])
            return
        self._cursor = part["cursor"]
        self._whole.append(self._held)
        self._held = []
        if not self._listing:
            self._release_frames()

    def _release_frames(self) -> None:
        while self._whole:
            self.started = True
            parts = self._whole.pop(0)
            self._session.steps.append(partial(self._apply, parts, self._definitions))
            self._session.steps.append(partial(self._acknowledge, parts[-1]["cursor"]))

    def _brings_unknown_component(self, part: Message) -> bool:
        """Under `*`, a frame may show a component that was defined after the stream began."""
        groups = (*part.get("added", ()), *part.get("changed", ()))
        slots = {slot for group in groups for slot in group.get("data", ())} - self._slots_seen
        self._slots_seen |= slots
        components = {component_of(self._query, slot) for slot in slots} - {None}
        return not components <= self._definitions.keys()

    def _subscribe(self) -> None:
        params: Message = {"query": self._query, "cursor": self._cursor, **self._options}
        self._misplaced, self._held = self._region is not None, []
        if self._misplaced:
            params.update(query=with_empty_region(str(self._query)), cursor=None)
        params = {key: value for key, value in params.items() if value is not None}
        if params.get("window") == "auto" and not self._session.liveness.has_heartbeats:
            params["window"] = _FIXED_WINDOW
        self._slots_seen.clear()
        self._list_components()
        self._request = self._session.call("stream.subscribe", params, self._subscribed)

    def _subscribed(self, result: Any, error: WorlddError | None) -> None:
        self._request = None
        if error:
            if not (isinstance(error, Disconnected) and self.started):
                self.end(error)
        elif self.ended:
            self._session.call("stream.unsubscribe", {"stream": result["stream"]}, ignore)
        else:
            self._id = result["stream"]
            self._session.streams[result["stream"]] = self
            if self._misplaced:
                params = {"stream": self._id, "within": self._region}
                self._session.call("stream.move", params, self._placed)

    def _placed(self, result: Any, error: WorlddError | None) -> None:
        if not error:
            self._misplaced = False
        elif not isinstance(error, Disconnected):
            self.close(error)

    def _list_components(self) -> None:
        """Asks for the definitions that give the mirror's columns their types."""
        def listed(result: Any, error: WorlddError | None) -> None:
            if not error:
                self._definitions = {each["name"]: each for each in result["components"]}
            self._listing -= 1
            if not self._listing:
                self._release_frames()

        params = {"world": self._options["world"]} if "world" in self._options else {}
        self._session.call("component.list", params, listed)
        self._listing += 1

    def _apply(self, parts: list[Message], definitions: dict[str, Message]) -> Callbacks:
        """Applies a frame when its turn comes, so that its callbacks see the mirror it made."""
        if self._muted:
            return ()
        try:
            self.mirror._definitions = definitions
            frame = self.last_frame = self.mirror._apply(parts)
            return takewhile(lambda _: not self._muted, self._listeners.callbacks(frame, parts))
        except BaseException as error:  # A signal's handler may raise anything anywhere.
            self.close(Disconnected(f"{error!r} left a frame half applied; subscribe again"))
            raise

    def _acknowledge(self, cursor: str) -> Callbacks:
        # An acknowledgement of a frame from an earlier connection is stale, and is ignored.
        if self.attached and self.windowed:
            self._session.notify("stream.ack", {"stream": self._id, "cursor": cursor})
        return ()


class BaseStream:
    """What the blocking and the asyncio stream have in common."""

    def __init__(self, subscription: Subscription) -> None:
        self._subscription = subscription

    def __reduce__(self) -> NoReturn:
        raise TypeError("a stream stays in its process; pass its mirror, or subscribe there")

    @property
    def mirror(self) -> Mirror:
        return self._subscription.mirror

    @property
    def groups(self) -> Groups:
        """Empty without the option `aggregate`, as `mirror` is with it."""
        return self.mirror._groups

    @property
    def tick(self) -> int:
        """The tick that the mirror shows."""
        return self.mirror._tick

    @property
    def resources(self) -> Mapping[str, Any]:
        """The values of those resources that the stream asked for and that are set."""
        return self.mirror._resources

    @property
    def error(self) -> WorlddError | None:
        """Why the stream ended, unless it is live or was unsubscribed."""
        return self._subscription.error
