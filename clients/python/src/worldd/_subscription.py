"""A stream that outlives its connections: parts, cursors and acknowledgements."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import partial
from itertools import takewhile
from typing import Any

from ._callbacks import Callbacks
from ._calls import Call, Done, ignore
from ._listeners import Listeners
from ._mirror import Frame, Mirror
from ._plans import Definitions, by_name, given
from ._playhead import Keep, Moment, Playhead, check_moments
from ._query import Query, component_of, with_empty_region, with_region
from ._session import Session
from ._wire import Message, snapshot
from .errors import Disconnected, Unavailable, UnknownStream, WorlddError

# Without a window, a slow reader would work through seconds of old frames in the sockets' buffers.
_DEFAULT_WINDOW = "auto"
_FIXED_WINDOW = 8  # For a daemon of release 0.1, which knows neither "auto" nor heartbeats.


@dataclass
class _Listing:
    """One call of `component.list`. Until it is answered, the frames that need it wait."""

    definitions: Definitions = field(default_factory=dict)
    is_pending: bool = False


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
        check_moments(options)
        self._session = session
        self._query: Query | None = snapshot(query)
        self._listeners = listeners
        window = None if options.get("lossless") else _DEFAULT_WINDOW
        self._options: Message = snapshot({"format": "columns", "window": window, **options})
        self._id: int | None = None  # On the present connection.
        self._playhead = Playhead(self._options.pop("at", None), self._options.pop("speed", None))
        self._frame_jumps = 0  # The playhead's count when the arriving frame began.
        self._shown_jumps = 0  # The same for the frame that the mirror shows.
        self._connections_lost = 0
        self._request: Call | None = None  # The `stream.subscribe` that is under way.
        self._parts: list[Message] = []
        self._whole: list[tuple[list[Message], _Listing, int]] = []  # Frames with their jumps.
        # A region that a text query cannot spell. Each new stream starts elsewhere and moves there.
        self._region: Message | None = None
        self._misplaced = False  # Until that move is answered.
        self._frame_misplaced = False  # Whether that was so when the arriving frame began.
        self._held: list[Message] = []  # Such frames, which are applied with the first that is not.
        self._listing = _Listing()  # The latest.
        self._slots_seen: set[str] = set()
        self._muted = False
        self.mirror = Mirror(self._query, self._options.get("aggregate"))
        self.last_frame: Frame | None = None
        self.started = False  # Whether a whole frame has come.
        self.ended = False
        self.error: WorlddError | None = None
        self._subscribe()
        session.router.subscriptions.append(self)
        session.router.left_behind = None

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
        self._require_attached()
        region = snapshot(within)

        def moved(result: Any, error: WorlddError | None) -> None:
            if not error:
                query = with_region(self._query, region)
                self._query, self._region = (query, None) if query else (self._query, region)
            done(result, error)

        return self._session.call("stream.move", {"stream": self._id, "within": region}, moved)

    def _require_attached(self) -> None:
        self.require_live()
        if not self.attached:
            raise Disconnected("the stream is cut off from the daemon")

    def seek(self, at: Moment | None | Keep, speed: float | None, done: Done) -> Call:
        """Its result is the `Landing` to wait for."""
        self._require_attached()
        check_moments({"at": at})
        params = snapshot({**given(speed=speed), **({} if at is Keep.PLACE else {"at": at})})

        def sought(result: Any, error: WorlddError | None) -> None:
            if not error:
                self._playhead.sought(params)
            jumps = self._playhead.jumps if "at" in params else 0
            done(Landing(self, jumps, self._connections_lost), error)

        return self._session.call("stream.seek", {"stream": self._id, **params}, sought)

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
        self._session.router.subscriptions.remove(self)
        self._session.router.by_id.pop(self._id or 0, None)
        self._id = None
        self._parts = []
        self._release_frames()
        if self._request:
            self._session.abandon(self._request)
        if not error:
            self._muted = True
        elif self.started and self._listeners.ended:
            self._session.callbacks.add(self._listeners.ended, error)
        elif self.started and not self._session.is_leaving(error):
            self._session.callbacks.unheard.append(error)

    def lost(self, error: Disconnected) -> None:
        if self.attached and not self.started:
            self.end(error)
        self._connections_lost += 1
        self._id = None
        self._parts = []

    def resume(self) -> None:
        if not self._request and not self.attached:
            self._subscribe()

    def receive(self, part: Message) -> None:
        is_past = "past" in part
        may_be_altered = part.get("reset") and (
            self._options.get("adapt") or is_past or self._playhead.is_past
        )
        if may_be_altered:
            self._slots_seen.clear()
        if self._brings_unknown_component(part) or may_be_altered:
            self._list_components(part["tick"] if is_past else None)
        if not self._parts:
            self._frame_misplaced = self._misplaced
            self._frame_jumps = self._playhead.jumps
        self._parts.append(part)
        if part.get("more"):
            return
        self._held += self._parts
        self._parts = []
        if self._frame_misplaced:
            self._acknowledge(part["cursor"])
            return
        self._playhead.reached(part, self._frame_jumps)
        self._whole.append((self._held, self._listing, self._frame_jumps))
        self._held = []
        self._release_frames()

    def _release_frames(self) -> None:
        while self._whole and (self.ended or not self._whole[0][1].is_pending):
            self.started = True
            parts, listing, jumps = self._whole.pop(0)
            queue = self._session.callbacks
            queue.add_step(partial(self._apply, parts, listing.definitions, jumps))
            queue.add_step(partial(self._acknowledge, parts[-1]["cursor"]))

    def _brings_unknown_component(self, part: Message) -> bool:
        """Under `*`, a frame may show a component that was defined after the stream began."""
        groups = (*part.get("added", ()), *part.get("changed", ()))
        slots = {slot for group in groups for slot in group.get("data", ())} - self._slots_seen
        self._slots_seen |= slots
        components = {component_of(self._query, slot) for slot in slots} - {None}
        return not components <= self._listing.definitions.keys()

    def _subscribe(self) -> None:
        self._misplaced, self._held = self._region is not None, []
        query = with_empty_region(str(self._query)) if self._misplaced else self._query
        params = given(query=query, **self._playhead.params(not self._misplaced), **self._options)
        if params.get("window") == "auto" and not self._session.liveness.has_heartbeats:
            params["window"] = _FIXED_WINDOW
        self._slots_seen.clear()
        self._list_components()
        self._request = self._session.call("stream.subscribe", params, self._subscribed)

    def _subscribed(self, result: Any, error: WorlddError | None) -> None:
        self._request = None
        if isinstance(error, Unavailable) and self._playhead.is_in_present:
            self._session.router.resume_later()  # A cluster's world may be between owners.
        elif error:
            if not (isinstance(error, Disconnected) and self.started):
                self.end(error)
        elif self.ended:
            self._session.call("stream.unsubscribe", {"stream": result["stream"]}, ignore)
        else:
            self._id = result["stream"]
            self._session.router.by_id[result["stream"]] = self
            if self._misplaced:
                params = {"stream": self._id, "within": self._region}
                self._session.call("stream.move", params, self._placed)

    def _placed(self, result: Any, error: WorlddError | None) -> None:
        if not error:
            self._misplaced = False
        elif not isinstance(error, Disconnected):
            self.close(error)

    def _list_components(self, at: int | None = None) -> None:
        """Asks for the definitions that give the mirror's columns their types."""
        earlier = self._listing
        listing = _Listing(earlier.definitions, is_pending=True)

        def listed(result: Any, error: WorlddError | None) -> None:
            listing.definitions = earlier.definitions if error else by_name(result)
            listing.is_pending = False
            self._release_frames()

        self._session.call("component.list", given(world=self._options.get("world"), at=at), listed)
        self._listing = listing

    def _apply(self, parts: list[Message], definitions: Definitions, jumps: int) -> Callbacks:
        """Applies a frame when its turn comes, so that its callbacks see the mirror it made."""
        if self._muted:
            return ()
        try:
            self.mirror._definitions = definitions
            frame = self.last_frame = self.mirror._apply(parts)
            self._shown_jumps = jumps
            return takewhile(lambda _: not self._muted, self._listeners.callbacks(frame, parts))
        except BaseException as error:  # A signal's handler may raise anything anywhere.
            self.close(Disconnected(f"{error!r} left a frame half applied; subscribe again"))
            raise

    def _acknowledge(self, cursor: str) -> Callbacks:
        # An acknowledgement of a frame from an earlier connection is stale, and is ignored.
        if self.attached and self.windowed:
            self._session.notify("stream.ack", {"stream": self._id, "cursor": cursor})
        return ()


@dataclass(frozen=True)
class Landing:
    """The wait for the frame of an accepted seek, or of a later one."""

    subscription: Subscription
    jumps: int
    connections_lost: int

    def is_over(self) -> bool:
        stream = self.subscription
        is_cut_off = stream._connections_lost != self.connections_lost
        return stream._shown_jumps >= self.jumps or stream.ended or is_cut_off

    def require_shown(self) -> None:
        if self.subscription._shown_jumps < self.jumps:
            self.subscription.require_live()
            raise Disconnected("lost worldd before the seek's frame; the stream will resume there")
