# A live query, made by `WorlddClient.subscribe`. It resumes by itself after a lost connection.
class_name WorlddStream
extends Reference

# A frame is applied whole. Then come its signals, in this order.
signal removed(entity)
signal added(entity, data)
signal changed(entity, data)
# The sequence of a ranked stream differs.
signal reordered(order)
# A group of an aggregate stream is new or has other values. They are null if it has gone.
signal group(key, values)
# This many events will never be heard, because the daemon's backlog overflowed.
signal events_lost(count)
# One that the option `events` names. The dictionary has `name`, `data`, `tick` and `from`.
signal event(event)
# The dictionary has `tick`, `past`, `input`, `reset`, `skipped`, and lists of ids: `added`,
# `changed`, `removed` and `despawned`.
signal frame(frame)
# The daemon refused or ended the stream, or the client has moved. It does not follow `unsubscribe`.
signal ended(error)

const Failure := preload("error.gd")
const Groups := preload("groups.gd")
const Mirror := preload("mirror.gd")
const Playhead := preload("playhead.gd")
const Queries := preload("query.gd")
const Reply := preload("reply.gd")

const _FIXED_WINDOW := 2  # For a daemon of release 0.1, which cannot size the window itself.

var mirror: Dictionary  # From entity id to data, as `query.run` would have given it at `tick`.
var order := []  # The ids of a ranked stream, by rank. Its `mirror` iterates in that order too.
var groups: Dictionary  # Of an aggregate stream: from key, which is an array, to values.
var resources: Dictionary  # Those that the stream asked for and that are set.
var tick := 0
var past = null  # If the last frame was of the past, the RFC 3339 time at which its tick ran.
var input = null  # With `inputs`, the seq of the last input whose effect the mirror shows.
var error: Failure = null  # Why it ended, unless it is live or was unsubscribed.

var _client: Node
var _query
var _options: Dictionary
var _mirror: Mirror
var _groups := Groups.new()
var _live := true
var _was_left := false  # Whether it ended only because the client moved, which is no failure.
var _id := 0  # On the present connection; 0 if there is none.
var _subscribing := false
var _playhead: Playhead
var _parts := []
var _waiting := []  # Moves and seeks, as [method, params, reply], until the stream has an id.
# A region that a text query cannot say. Each subscription then starts elsewhere and moves, and its
# frames wait in `_parts` for the first one that was made after the move.
var _unsaid_region := {}
var _is_misplaced := false
var _is_frame_held := false


func _init(client: Node = null, query = null, options := {}) -> void:
	_client = client
	_query = query.duplicate(true) if query is Dictionary else query
	_options = options.duplicate(true)
	if not _options.has("window") and not _options.get("lossless"):
		_options["window"] = "auto"
	_playhead = Playhead.new(_options.get("at"), _options.get("speed"))
	_mirror = Mirror.new(Queries.selects_all(query))
	mirror = _mirror.rows
	groups = _groups.values
	resources = _mirror.resources


# The values of a group, or null. Unlike `groups`, this takes integers in the key too.
func get_group(key := []):
	return _groups.find(key)


# Replaces the query's region from the next tick on. Without a connection, it waits for one.
func move(within: Dictionary) -> Reply:
	return _ask("stream.move", {"within": within})


# Goes to the tick or time `at`, or with null to the present, and sets the `speed`. What is left out
# stays. The reply comes once the mirror shows that tick. Without a connection, it waits for one.
func seek(options: Dictionary) -> Reply:
	var refusal := Reply.new()
	if refusal._refuse_unknown(options, ["at", "speed"], "a seek's"):
		return refusal
	return _ask("stream.seek", options)


# Ends the stream. No signal follows, and the mirror keeps its last rows.
func unsubscribe() -> void:
	if _live and _id != 0 and is_instance_valid(_client):
		_client._connection.notify("stream.unsubscribe", {"stream": _id})
	_end(null)


# What is wrong with the arguments of `subscribe`, beyond what the daemon checks.
func _misuse() -> String:
	if not (_query == null or _query is String or _query is Dictionary):
		return "a stream's query is a text or a spec; an id would not survive a reconnection"
	for key in ["cursor", "format"]:
		if _options.has(key):
			return "the client sets %s itself" % key
	return ""


func _subscribe() -> void:
	if _subscribing or _id != 0:
		return
	_subscribing = true
	var params := _options.duplicate()
	params["format"] = "columns"
	params["query"] = _query
	_playhead.fill(params)
	for key in params.keys():
		if params[key] == null:
			var _was_there := params.erase(key)
	var reply: Reply = _client._call("stream.subscribe", params)
	# Passing itself along keeps an unsubscribed stream alive until it can tell the daemon.
	var _status := reply.connect("completed", self, "_on_subscribed", [self])


func _on_subscribed(reply: Reply, _kept_alive: Reference) -> void:
	_subscribing = false
	if reply.error and reply.error.path == "window" and str(_options.get("window")) == "auto":
		_options["window"] = _FIXED_WINDOW
		_subscribe()
	elif reply.error:
		if reply.error.kind == Failure.UNAVAILABLE and past == null and _playhead.has_cursor():
			_client._streams.resume_later()  # A cluster's world may be between owners.
		elif reply.error.kind != Failure.DISCONNECTED:
			_end(reply.error)
	elif not _live:
		_client._connection.notify("stream.unsubscribe", {"stream": int(reply.result["stream"])})
	else:
		_id = int(reply.result["stream"])
		_client._streams.attach(self, _id)
		_is_misplaced = not _unsaid_region.empty()
		if _is_misplaced:
			_send("stream.move", {"within": _unsaid_region}, "_on_placed", [])
		_send_waiting()


func _ask(method: String, params: Dictionary) -> Reply:
	var reply := Reply.new()
	if not _live or not is_instance_valid(_client):
		reply._fail_soon(_error_of_ended())
	else:
		_waiting.append([method, params.duplicate(true), reply])
		_send_waiting()
	return reply


func _send_waiting() -> void:
	while _id != 0 and not _waiting.empty():
		var next: Array = _waiting.pop_front()
		_send(next[0], next[1], "_on_answered", [next])


func _send(method: String, params: Dictionary, listener: String, arguments: Array) -> void:
	params = params.duplicate()
	params["stream"] = _id
	var sent: Reply = _client._call(method, params)
	var _status := sent.connect("completed", self, listener, arguments + [self])


func _on_placed(sent: Reply, _kept_alive: Reference) -> void:
	_is_misplaced = false
	if sent.error and sent.error.kind != Failure.DISCONNECTED and _live:
		_client._connection.notify("stream.unsubscribe", {"stream": _id})
		_end(sent.error)


func _on_answered(sent: Reply, asked: Array, _kept_alive: Reference) -> void:
	var params: Dictionary = asked[1]
	var reply: Reply = asked[2]
	if sent.error and sent.error.kind == Failure.DISCONNECTED and _live:
		_waiting.append(asked)  # The stream resumes where it was, so this is safe.
	elif sent.error:
		reply._complete(null, sent.error)
	elif asked[0] == "stream.move":
		_query = Queries.with_region(_query, params["within"])
		_unsaid_region = {} if Queries.can_hold(_query, params["within"]) else params["within"]
		reply._complete(sent.result, null)
	elif not _live:
		reply._complete(null, _error_of_ended())
	elif not _playhead.sought(params, reply):
		reply._complete(sent.result, null)


func _detach() -> void:
	_id = 0
	_parts = []


func _receive(part: Dictionary) -> void:
	var starts_frame: bool = _parts.empty() or not _parts[-1].get("more", false)
	_parts.append(part)
	if starts_frame:
		_playhead.begin_frame()
		# Without a reset, the mirror was in that very place.
		_is_frame_held = _is_misplaced and _parts[0].get("reset", false)
	if part.get("more", false):
		return
	if not _is_frame_held:
		_finish_frame()
	if _id != 0 and _options.get("window") != null:
		_client._connection.notify("stream.ack", {"stream": _id, "cursor": part["cursor"]})


func _finish_frame() -> void:
	var parts := _parts
	_parts = []
	var frame := _mirror.apply(parts)
	var keys := _groups.apply(parts)
	var is_reordered := order != _mirror.order
	order = _mirror.order
	var seeks := _playhead.finish_frame(parts[-1]["cursor"])
	tick = frame["tick"]
	past = frame["past"]
	input = frame["input"]
	_emit_rows(frame)
	if _live and is_reordered:
		emit_signal("reordered", order)
	for key in keys:
		if _live:
			emit_signal("group", key, groups.get(key))
	_emit_events(parts)
	if _live:
		emit_signal("frame", frame)
	for reply in seeks:
		reply._complete({}, null)


# Any listener may unsubscribe, so each signal asks anew whether the stream is live.
func _emit_rows(frame: Dictionary) -> void:
	for entity in frame["removed"]:
		if _live:
			emit_signal("removed", entity)
	for entity in frame["added"]:
		if _live:
			emit_signal("added", entity, mirror[entity])
	for entity in frame["changed"]:
		if _live:
			emit_signal("changed", entity, mirror[entity])


func _emit_events(parts: Array) -> void:
	var lost := 0
	for part in parts:
		lost += int(part.get("events_lost", 0))
	if _live and lost > 0:
		if get_signal_connection_list("events_lost").empty():
			push_warning("worldd: a stream lost %d events: the daemon's backlog overflowed" % lost)
		emit_signal("events_lost", lost)
	for part in parts:
		for sent in part.get("events", []):
			if _live:
				emit_signal("event", _decode_event(sent))


static func _decode_event(sent: Dictionary) -> Dictionary:
	var event := {"name": sent["name"], "data": sent.get("data"), "tick": int(sent["tick"])}
	event["from"] = sent.get("from")
	if event["from"] != null:
		event["from"] = int(event["from"])
	return event


func _end(failure: Failure) -> void:
	if not _live:
		return
	_live = false
	error = failure
	if is_instance_valid(_client):
		_client._streams.forget(self, _id)
		_was_left = error != null and _client._is_leaving(error)
	_detach()
	for reply in _playhead.abandon():
		reply._fail_soon(_error_of_ended())
	while not _waiting.empty():
		_waiting.pop_front()[2]._fail_soon(_error_of_ended())
	if error:
		if get_signal_connection_list("ended").empty() and not _was_left:
			push_error("worldd: a stream ended with %s" % error)
		emit_signal("ended", error)


func _error_of_ended() -> Failure:
	return error if error else Failure.new("the stream is closed", {"kind": Failure.UNKNOWN_STREAM})
