# A connection to a world. It connects once it is in the tree, and reconnects by itself.
# Everything happens in `_process`, so signals come on the main thread and nothing blocks.
class_name WorlddClient
extends Node

# Logged in, for the first time or again.
signal connected
# It has joined a world: after `join`, and again after each reconnect.
signal joined(entity)
# The connection was lost or could not be made. It comes once for each outage.
signal disconnected(error)
# The client has given up: it cannot log in or join again, it was kicked, its world was dropped,
# or the address is malformed. Only `join` connects again.
signal failed(error)

const Calls := preload("calls.gd")
const Connection := preload("connection.gd")
const Failure := preload("error.gd")
const Guest := preload("guest.gd")
const History := preload("history.gd")
const Join := preload("join.gd")
const Joins := preload("joins.gd")
const Login := preload("login.gd")
const Reply := preload("reply.gd")
const Request := preload("request.gd")
const Stream := preload("stream.gd")
const Streams := preload("streams.gd")

const _GROUP := "worldd_clients"

export var address := "127.0.0.1:7373"
export var world := "main"
export var token := ""  # If empty, the variable WORLDD_TOKEN is used.
export(float, 0.1, 600) var timeout := 15.0  # Seconds to wait for a daemon that is silent or away.
export(float, 0.1, 1800) var retry_timeout := 60.0  # Seconds to retry a join or a `once` call.

# Takes the place of `token`, and is asked whenever a new one is needed. It may yield. It returns
# the token, or null to be asked again, or an Unauthorized or UnknownWorld error to end it all.
var token_function: FuncRef = null
var entity = null  # A player's own. A move or a reconnect can change it.

var _connection := Connection.new()
var _login := Login.new(_connection)
var _streams := Streams.new(_connection)
var _joins := Joins.new()
var _last_seq := 0
var _closing_error: Failure = null
var _farewell: Failure = null  # Why there is no way back to its world, while it tries a move.
var _has_failed := false  # Whether `failed` has come since it was last online.
var _is_closed_by_game := false


func _init() -> void:
	pause_mode = PAUSE_MODE_PROCESS
	add_to_group(_GROUP)
	var _status := _connection.connect("notified", self, "_on_notified")
	_status = _connection.connect("hung_up", _joins, "lose")
	_status = _connection.connect("lost", self, "_on_lost")
	_status = _login.connect("accepted", self, "_on_logged_in")
	_status = _login.connect("ended", self, "_end_session")
	_status = _joins.connect("prepared", self, "_on_join_prepared")
	_status = _joins.connect("stalled", self, "_on_join_failed")


func _process(_delta: float) -> void:
	_connection.timeout = timeout
	_login.function = token_function
	_connection.poll()
	_joins.check(_connection.now, timeout, _connection.calls.obstacle)
	if _farewell and not _joins.is_moving():
		_shut_down(_farewell)
	elif _connection.is_open() and not _login.is_under_way and _joins.is_idle(_connection.now):
		_proceed()
	_login.check()
	_streams.check()
	if _connection.wants_to_dial() and not _login.lacks_token():
		_dial()


# A random secret for a join's `guest`. It is kept in that file, for the next run of the game.
static func guest_secret(path := "user://worldd_guest") -> String:
	return Guest.secret(path)


func is_online() -> bool:
	return _connection.state == Connection.UP


# Calls a method of the protocol. Without a connection, it waits `timeout` seconds for one.
# A write with the param `once`, which is true or a key, is retried and yet happens only once.
# (Every Godot object has a `call` and a `connect` of its own already.)
func call_method(method: String, params := {}) -> Reply:
	return _call(method, params, _joins.latest() if _joins.is_moving() else null)


# Moves to a world as a player, even after the last was dropped. The reply's `result` is its entity.
# `options` may have `world`, `data`, and `guest` or `jwt`, which are by default those of the last
# join. Calls and subscriptions made from now on are for that world, and fail if the join does.
func join(options := {}) -> Reply:
	var latest := _joins.latest()
	var move := Join.new(options, latest.params if latest else {"world": world})
	if move.reply._refuse_unknown(options, Join.OPTIONS, "a join's"):
		return move.reply
	var misuse := "a client with a token function cannot join" if token_function else move.misuse()
	if _is_closed_by_game:
		move.reply._fail_soon(Failure.new("the client is closed", {"kind": Failure.DISCONNECTED}))
	elif misuse != "":
		move.reply._fail_soon(Failure.new(misuse, {"kind": Failure.INVALID_PARAMS}))
	else:
		move.expires = _connection.now + retry_timeout
		_joins.add(move)
		if _connection.state == Connection.CLOSED:
			_connection.state = Connection.DOWN
			_farewell = _closing_error
		_connection.skip_pause()
	return move.reply


# Sends an input without waiting, and returns its seq. Offline or during a move, it is dropped.
# `seen` is the tick, with a fraction, that the player was looking at.
func send_input(data: Dictionary, seen = null) -> int:
	_last_seq += 1
	var params := {"seq": _last_seq, "data": data}
	if seen is int or seen is float and not is_nan(seen) and not is_inf(seen):
		params["seen"] = seen
	elif seen != null:
		push_error("worldd: an input's seen is a tick, not %s" % str(seen).c_escape())
		return _last_seq
	if not _joins.is_moving():
		_connection.notify("input.send", params)
	return _last_seq


# Calls a procedure. The reply's `result` is its value. `options` may have `once`, `from`, `world`.
func procedure(name: String, args := {}, options := {}) -> Reply:
	var refusal := Reply.new()
	if refusal._refuse_unknown(options, ["once", "from", "world"], "a procedure's"):
		return refusal
	var params := {"name": name, "args": args}
	for key in options:
		params[key] = options[key]
	var reply := call_method("procedure.call", params)
	reply._is_bare = true
	return reply


# Fetches every change of an entity's components, or with null of all. The reply's `result` has
# `changes` and `gaps`. `options` may have `since`, `until`, `world` and `page_size`.
# warning-ignore:shadowed_variable
func history(entity, components = null, options := {}) -> Reply:
	var pages := History.new()
	var known := ["since", "until", "world", "page_size"]
	if not pages.reply._refuse_unknown(options, known, "a history's"):
		pages.start(self, entity, components, options)
	return pages.reply


# Mirrors a query, given as text or as a spec. `options` are those of `stream.subscribe`.
# No signal comes before this has returned, so there is time to connect them.
func subscribe(query, options := {}) -> Stream:
	var stream := Stream.new(self, query, options)
	var misuse := stream._misuse()
	if _connection.state == Connection.CLOSED or misuse != "":
		var invalid := Failure.new(misuse, {"kind": Failure.INVALID_PARAMS})
		call_deferred("_refuse", stream, invalid if misuse != "" else _closing_error)
		return stream
	if _joins.is_moving():
		_joins.latest().waiting.append(stream)
	else:
		_start(stream)
	return stream


# Ends the streams and the connection for good. Freeing the node does so too.
func close() -> void:
	_is_closed_by_game = true
	_shut_down(null)


# Takes a request or a stream that is for the present world.
func _start(work: Reference) -> void:
	if work is Request:
		_connection.calls.add(work)
	elif work._live:
		_streams.add(work)


# With a move, the call is for that one's world, and waits for it.
func _call(method: String, params: Dictionary, move: Join = null) -> Reply:
	var request := _connection.make_request(method, params, move.params["world"] if move else world)
	request.expires = _connection.now + (retry_timeout if request.is_retried else timeout)
	if _connection.state == Connection.CLOSED:
		request.reply._fail_soon(_closing_error)
	elif request.problem != "":
		request.reply._fail_soon(Failure.new(request.problem, {"kind": Failure.INVALID_PARAMS}))
	elif move:
		move.waiting.append(request)
	else:
		_connection.calls.add(request)
	return request.reply


# Whether a stream ends so only because the client moves, perhaps from a dropped world.
func _is_leaving(error: Failure) -> bool:
	return error.reason == "joined" or error.kind == Failure.UNKNOWN_WORLD and _joins.is_moving()


func _refuse(stream: Stream, error: Failure) -> void:
	stream._end(error)


func _dial() -> void:
	if not _connection.dial(address):
		var message := 'the address "%s" is not HOST:PORT' % address.c_escape()
		_shut_down(Failure.new(message, {"kind": Failure.INVALID_PARAMS, "path": "address"}))


# Does what is next on an open connection that awaits no login and no join.
func _proceed() -> void:
	if _joins.is_moving() or _connection.state == Connection.DIALING and _joins.current:
		_joins.start()
	elif _connection.state == Connection.DIALING:
		_login.start(token)


func _on_logged_in(player) -> void:
	entity = player
	_come_up()


func _come_up() -> void:
	_has_failed = false
	_connection.come_up()
	_streams.resume()
	_connection.calls.send_waiting(_connection.now)
	if is_online():
		emit_signal("connected")


func _on_join_prepared(params: Dictionary) -> void:
	_connection.calls.pause()
	_connection.send("auth.join", params, self, "_on_join_answered")


func _on_join_answered(reply: Reply) -> void:
	if _joins.attempt and reply.error:  # Without an attempt, its connection was lost.
		_on_join_failed(reply.error)
	elif _joins.attempt:
		_on_joined(int(reply.result["entity"]))


func _on_join_failed(error: Failure) -> void:
	if _joins.fail(error, _connection.now):
		_farewell = error
	_connection.resume_calls()


func _on_joined(player: int) -> void:
	var is_another: bool = entity != player
	var is_move := _joins.succeed()
	var accepted := _joins.current
	entity = player
	if is_move:
		_enter(accepted)
	elif is_another:  # Each entity has `once` keys of its own.
		Calls.give_up(_connection.calls.take_waiting(true), "the player has another entity now")
	if _connection.state == Connection.DIALING:
		_come_up()
	else:
		_connection.resume_calls()
	if is_online():
		emit_signal("joined", player)
	if is_move:
		accepted.reply._complete(player, null)


# Ends all that was meant for the last world, and starts what waited for this one.
func _enter(move: Join) -> void:
	var streams := _streams.take_all()
	var requests := _connection.calls.take_waiting(false)
	_farewell = null
	world = move.params["world"]
	for work in move.waiting:
		if work is Request:
			work.expires = max(work.expires, _connection.now + timeout)
		_start(work)
	move.waiting = []
	var message := 'the client has joined "%s"' % world.c_escape()
	for stream in streams:
		stream._end(Failure.new(message, {"kind": Failure.UNAUTHORIZED, "reason": "joined"}))
	Calls.give_up(requests, message)


func _on_notified(method: String, params: Dictionary) -> void:
	if method != "connection.end":
		return
	var error := Calls.decode_error(params["error"])
	if error.reason in ["revoked", "dropped"]:
		_end_session(error)
	elif error.reason == "expired" and not _joins.current:
		_login.replace_token(error)
	else:
		_connection.lose(error)


# There is no way back to this world, but a move goes on over a new connection.
func _end_session(error: Failure) -> void:
	if _joins.is_moving():
		_farewell = error
		_connection.lose(error)
		_connection.skip_pause()
	else:
		_shut_down(error)


func _on_lost(error: Failure) -> void:
	if get_signal_connection_list("disconnected").empty() and error != _farewell:
		push_warning("%s; trying again" % error.message)
	emit_signal("disconnected", error)


func _shut_down(error: Failure) -> void:
	if _connection.state == Connection.CLOSED:
		return
	_connection.state = Connection.CLOSED
	_closing_error = error if error \
			else Failure.new("the client is closed", {"kind": Failure.DISCONNECTED})
	_farewell = null
	var moves := _joins.close()
	for stream in _streams.take_all():
		stream._end(error)
	_connection.hang_up()
	_connection.calls.close(error)
	for move in moves:
		move.fail(_closing_error)
	var is_closed := _connection.state == Connection.CLOSED  # A listener may have joined anew.
	if error and is_closed and not _has_failed:
		_has_failed = true
		if get_signal_connection_list("failed").empty():
			push_error("worldd: %s" % error)
		emit_signal("failed", error)
