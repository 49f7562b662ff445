# A connection to one world. It connects once it is in the tree, and reconnects by itself.
# Everything happens in `_process`, so signals come on the main thread and nothing blocks.
class_name WorlddClient
extends Node

# Logged in, for the first time or again.
signal connected
# The connection was lost or could not be made. It comes once for each outage.
signal disconnected(error)
# The client has given up: the token was refused, or the address is malformed.
signal failed(error)

const Failure := preload("error.gd")
const Json := preload("json.gd")
const Link := preload("link.gd")
const Reply := preload("reply.gd")
const Stream := preload("stream.gd")

const _GROUP := "worldd_clients"

const _FIRST_RETRY_SECONDS := 0.1
const _LAST_RETRY_SECONDS := 5.0
const _INTERVALS := 3.0  # Of the daemon's heartbeat, in one `timeout`.
# Once frames have taken this long, the rest wait until the game has drawn. Otherwise a game that
# is slow for a moment would have a whole window of them to apply next time, and stay slow.
const _FRAMES_MSEC := 20
const _WORLDLESS := ["server.", "rpc.", "auth.login", "world.list", "world.create", "world.drop"]

enum _State { DOWN, DIALING, UP, CLOSED }

export var address := "127.0.0.1:7373"
export var world := "main"
export var token := ""  # If empty, the variable WORLDD_TOKEN is used.
export(float, 0.1, 600) var timeout := 15.0  # Seconds to wait for a daemon that is silent or away.

var _state: int = _State.DOWN
var _link: Link = null
var _json := Json.new()
var _random := RandomNumberGenerator.new()
var _last_id := 0
var _unsent := []  # Of calls: {id, line, reply, expires}.
var _sent := {}  # The same, by id, oldest first.
var _unread := []  # Lines that have arrived, the latest first.
var _streams := []
var _attached := {}  # Streams by their ids on this connection.
var _clock := 0.0  # Seconds, without most of the game's own pauses.
var _clock_read_msec := OS.get_ticks_msec()
var _alarm := 0.0  # When to dial, to ping or to give up, as the state has it.
var _pinged := false
var _key := ""  # Lets the next connection end the last, which the daemon may still hold.
var _attempts := 0  # Failures since the last login.
var _last_error: Failure = null


func _init() -> void:
	pause_mode = PAUSE_MODE_PROCESS
	add_to_group(_GROUP)
	_random.randomize()


func _process(_delta: float) -> void:
	_advance_clock()
	if _link:
		_read(_link)
	while not _unsent.empty() and _unsent[0]["expires"] <= _clock:
		var error := _last_error if _last_error else _unreachable("no answer yet")
		_unsent.pop_front()["reply"]._complete(null, error)
	if _clock < _alarm or _state == _State.CLOSED:
		return
	if _state == _State.DOWN:
		_dial()
	elif _state == _State.DIALING or _pinged:
		_lose(_unreachable("no answer for %s s" % timeout))
	else:
		_ping()


func is_online() -> bool:
	return _state == _State.UP


# Calls a method of the protocol. Without a connection, it waits `timeout` seconds for one.
# (Every Godot object has a `call` and a `connect` of its own already.)
func call_method(method: String, params := {}) -> Reply:
	var request := _make_call(method, params)
	if _state == _State.CLOSED:
		request["reply"]._fail_soon(_last_error)
	elif _json.problem != "":
		request["reply"]._fail_soon(Failure.new(_json.problem, {"kind": Failure.INVALID_PARAMS}))
	elif _state == _State.UP:
		_send(request)
	else:
		_unsent.append(request)
	return request["reply"]


# Mirrors a query, given as text or as a spec. `options` are those of `stream.subscribe`.
# No signal comes before this has returned, so there is time to connect them.
func subscribe(query, options := {}) -> Stream:
	var stream := Stream.new(self, query, options)
	var misuse := stream._misuse()
	if _state == _State.CLOSED or misuse != "":
		var invalid := Failure.new(misuse, {"kind": Failure.INVALID_PARAMS})
		call_deferred("_refuse", stream, invalid if misuse != "" else _last_error)
		return stream
	_streams.append(stream)
	stream._subscribe()
	return stream


# Ends the streams and the connection for good. Freeing the node does so too.
func close() -> void:
	_shut_down(null)


func _refuse(stream: Stream, error: Failure) -> void:
	stream._end(error)


func _forget(stream: Stream, id: int) -> void:
	_streams.erase(stream)
	var _was_there := _attached.erase(id)


func _notify(method: String, params: Dictionary) -> void:
	if _state == _State.UP:
		_link.send(_json.encode({"jsonrpc": "2.0", "method": method, "params": params}))


func _make_call(method: String, params: Dictionary) -> Dictionary:
	if world != "main" and not params.has("world") and _takes_world(method):
		params = params.duplicate()
		params["world"] = world
	_last_id += 1
	var message := {"jsonrpc": "2.0", "id": _last_id, "method": method, "params": params}
	return {
		"id": _last_id,
		"line": _json.encode(message),
		"reply": Reply.new(),
		"expires": _clock + timeout,
	}


static func _takes_world(method: String) -> bool:
	for prefix in _WORLDLESS:
		if method.begins_with(prefix):
			return false
	return true


func _send(request: Dictionary) -> void:
	_sent[request["id"]] = request
	_link.send(request["line"])


func _dial() -> void:
	var target := Link.parse_address(address)
	if target.empty():
		var message := 'the address "%s" is not HOST:PORT' % address.c_escape()
		_shut_down(Failure.new(message, {"kind": Failure.INVALID_PARAMS, "path": "address"}))
		return
	_link = Link.new(target[0], target[1], IP.TYPE_IPV4 if _attempts % 2 == 0 else IP.TYPE_ANY)
	_state = _State.DIALING
	_alarm = _clock + timeout
	_keep_alive()
	var secret := token if token != "" else OS.get_environment("WORLDD_TOKEN")
	var greeting := _make_call("auth.login", {"token": secret}) if secret != "" \
			else _make_call("server.ping", {})
	greeting["reply"].connect("completed", self, "_on_greeted")
	_send(greeting)


# Asks for heartbeats, which come even while a call is pending. It sets no timeout for the daemon,
# so that a game may stand at a breakpoint for as long as it likes.
func _keep_alive() -> void:
	var params := {"interval": clamp(timeout / _INTERVALS, 0.1, 3600)}
	if _key != "":
		params["replaces"] = _key
	var request := _make_call("server.keepalive", params)
	request["reply"].connect("completed", self, "_on_kept_alive")
	_send(request)


func _on_kept_alive(reply: Reply) -> void:
	if not reply.error:
		_key = reply.result["key"]


func _on_greeted(reply: Reply) -> void:
	if _state != _State.DIALING:
		return
	if reply.error and reply.error.kind == Failure.UNAUTHORIZED:
		_shut_down(reply.error)
	elif reply.error:
		_lose(_unreachable(reply.error.message))
	else:
		_state = _State.UP
		_alarm = _clock + timeout / 2
		_attempts = 0
		for stream in _streams:
			stream._subscribe()
		while not _unsent.empty():
			_send(_unsent.pop_front())
		emit_signal("connected")


# A daemon of release 0.1 sends no heartbeats, but answers this.
func _ping() -> void:
	var _status := call_method("server.ping").connect("completed", self, "_on_pinged")
	_pinged = true
	_alarm = _clock + timeout / 2


func _on_pinged(_reply: Reply) -> void:
	pass  # Any byte is a sign of life. Listening only keeps a lost ping out of the log.


func _read(link: Link) -> void:
	var deadline_msec := OS.get_ticks_msec() + _FRAMES_MSEC
	if _unread.empty():
		_unread = link.poll()
		_unread.invert()
	if link.heard:
		_pinged = false
		_alarm = _clock + (timeout / 2 if _state == _State.UP else timeout)
	while not _unread.empty():
		var line: String = _unread.pop_back()
		var message = JSON.parse(line).result if line.begins_with("{") else null
		if message is Dictionary:
			_handle(message)
		else:
			_lose(_unreachable("it does not speak worldd's protocol"))
		if _link != link:  # Lost, or closed from a signal.
			return
		if OS.get_ticks_msec() > deadline_msec and _ends_frame(message):
			return
	if link.failure != "":
		_lose(_unreachable(link.failure))


static func _ends_frame(message: Dictionary) -> bool:
	return message.get("method") == "stream.frame" and not message["params"].get("more", false)


func _handle(message: Dictionary) -> void:
	if message.has("method"):
		var params: Dictionary = message.get("params", {})
		var stream: Stream = _attached.get(int(params.get("stream", 0)))
		if stream and message["method"] == "stream.frame":
			stream._receive(params)
		elif stream and message["method"] == "stream.end":
			stream._end(_decode_error(params["error"]))
	elif not _sent.empty():
		# A request that the daemon could not read is answered without an id, but in its turn.
		var id: int = int(message["id"]) if message.get("id") != null else _sent.keys()[0]
		var request = _sent.get(id)
		if _sent.erase(id):
			var error = _decode_error(message["error"]) if message.has("error") else null
			request["reply"]._complete(message.get("result"), error)


static func _decode_error(error: Dictionary) -> Failure:
	return Failure.new(error.get("message", ""), error.get("data", {}))


func _unreachable(reason: String) -> Failure:
	var message := "cannot reach worldd at %s: %s" % [address, reason]
	return Failure.new(message, {"kind": Failure.DISCONNECTED})


func _lose(error: Failure) -> void:
	_state = _State.DOWN
	_last_error = error
	# The jitter keeps the clients of a restarted daemon from all coming at once.
	var pause := min(_FIRST_RETRY_SECONDS * pow(2, _attempts), _LAST_RETRY_SECONDS)
	_alarm = _clock + pause * _random.randf_range(0.5, 1)
	_attempts += 1
	_hang_up(Failure.new(error.message + "; the call may or may not have happened", error.data))
	if _attempts == 1 and _state == _State.DOWN:
		if get_signal_connection_list("disconnected").empty():
			push_warning("%s; trying again" % error.message)
		emit_signal("disconnected", error)


func _shut_down(error: Failure) -> void:
	if _state == _State.CLOSED:
		return
	_state = _State.CLOSED
	_last_error = error if error \
			else Failure.new("the client is closed", {"kind": Failure.DISCONNECTED})
	for stream in _streams.duplicate():
		stream._end(error)
	_hang_up(_last_error)
	while not _unsent.empty():
		_unsent.pop_front()["reply"]._complete(null, _last_error)
	if error:
		if get_signal_connection_list("failed").empty():
			push_error("worldd: %s" % error)
		emit_signal("failed", error)


func _hang_up(error_for_calls: Failure) -> void:
	_link = null
	_unread = []
	_attached.clear()
	for stream in _streams:
		stream._detach()
	var requests := _sent.values()
	_sent.clear()
	for request in requests:
		request["reply"]._complete(null, error_for_calls)


# A loading screen, a breakpoint or a sleeping laptop is no fault of the daemon's, so it counts as
# one interval at most. (`delta` would follow the game's time scale.)
func _advance_clock() -> void:
	var now_msec := OS.get_ticks_msec()
	_clock += min((now_msec - _clock_read_msec) / 1000.0, timeout / _INTERVALS)
	_clock_read_msec = now_msec
