# A client's live streams: which gets a frame, and when they subscribe again.
extends Reference

const Calls := preload("calls.gd")
const Connection := preload("connection.gd")
const Stream := preload("stream.gd")

const _RESUME_PAUSE := 0.25  # Seconds between attempts to resume in a world that is unavailable.

var _connection: Connection
var _live := []
var _attached := {}  # By their ids on this link.
var _resume_at := INF


func _init(connection: Connection) -> void:
	_connection = connection
	var _status := _connection.connect("notified", self, "_on_notified")
	_status = _connection.connect("hung_up", self, "_on_hung_up")


func add(stream: Stream) -> void:
	_live.append(stream)
	stream._subscribe()


func attach(stream: Stream, id: int) -> void:
	_attached[id] = stream


func forget(stream: Stream, id: int) -> void:
	_live.erase(stream)
	var _was_there := _attached.erase(id)


# For the caller to end them.
func take_all() -> Array:
	var taken := _live
	_live = []
	return taken


# Subscribes those that have no id.
func resume() -> void:
	_resume_at = INF
	for stream in _live:
		stream._subscribe()


func resume_later() -> void:
	_resume_at = _connection.now + _RESUME_PAUSE


func check() -> void:
	if _connection.now >= _resume_at and _connection.state == Connection.UP:
		resume()


func _on_notified(method: String, params: Dictionary) -> void:
	var stream: Stream = _attached.get(int(params.get("stream", 0)))
	if stream and method == "stream.frame":
		stream._receive(params)
	elif stream and method == "stream.end":
		stream._end(Calls.decode_error(params["error"]))


func _on_hung_up() -> void:
	_attached.clear()
	for stream in _live:
		stream._detach()
