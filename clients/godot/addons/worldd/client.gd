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

const Backoff := preload("backoff.gd")
const Calls := preload("calls.gd")
const Failure := preload("error.gd")
const Guest := preload("guest.gd")
const History := preload("history.gd")
const Join := preload("join.gd")
const Joins := preload("joins.gd")
const Json := preload("json.gd")
const Link := preload("link.gd")
const Reply := preload("reply.gd")
const Request := preload("request.gd")
const Stream := preload("stream.gd")
const Tokens := preload("tokens.gd")

const _GROUP := "worldd_clients"

const _INTERVALS := 3.0  # Of the daemon's heartbeat, in one `timeout`.
# Once frames have taken this long, the rest wait until the game has drawn. Otherwise a game that
# is slow for a moment would have a whole window of them to apply next time, and stay slow.
const _FRAMES_MSEC := 20
const _RESUME_PAUSE := 0.25  # Seconds between attempts to resume in a world that is unavailable.
const _WORLDLESS := [
	"server.", "rpc.", "auth.login", "auth.info", "world.list", "world.create", "world.drop",
	"template.list", "node.",
]

enum _State { DOWN, DIALING, UP, CLOSED }

export var address := "127.0.0.1:7373"
export var world := "main"
export var token := ""  # If empty, the variable WORLDD_TOKEN is used.
export(float, 0.1, 600) var timeout := 15.0  # Seconds to wait for a daemon that is silent or away.
export(float, 0.1, 1800) var retry_timeout := 60.0  # Seconds to retry a join or a `once` call.

# Takes the place of `token`, and is asked whenever a new one is needed. It may yield. It returns
# the token, or null to be asked again, or an Unauthorized or UnknownWorld error to end it all.
var token_function: FuncRef = null
var entity = null  # A player's own. A move or a reconnect can change it.

var _state: int = _State.DOWN
var _link: Link = null
var _json := Json.new()
var _last_id := 0
var _calls := Calls.new()
var _tokens := Tokens.new()
var _joins := Joins.new()
var _is_logging_in := false
var _last_seq := 0
var _given_token := ""  # The token function's, while it is thought to be good.
var _is_token_fresh := false  # Whether it was asked for just for this attempt.
var _unread := []  # Lines that have arrived, the latest first.
var _streams := []
var _resume_alarm := INF
var _attached := {}  # Streams by their ids on this connection.
var _clock := 0.0  # Seconds, without most of the game's own pauses.
var _clock_read_msec := OS.get_ticks_msec()
var _alarm := 0.0  # When to dial, to ping or to give up, as the state has it.
var _pinged := false
var _key := ""  # Lets the next connection end the last, which the daemon may still hold.
var _backoff := Backoff.new()  # Counts the failures since the last login.
var _closing_error: Failure = null
var _farewell: Failure = null  # Why there is no way back to its world, while it tries a move.
var _has_failed := false  # Whether `failed` has come since it was last online.
var _is_closed_by_game := false


func _init() -> void:
	pause_mode = PAUSE_MODE_PROCESS
	add_to_group(_GROUP)
	var _status := _tokens.connect("given", self, "_on_token_given")
	_status = _tokens.connect("failed", self, "_on_token_failed")
	_status = _joins.connect("prepared", self, "_on_join_prepared")
	_status = _joins.connect("stalled", self, "_on_join_failed")


func _process(_delta: float) -> void:
	_advance_clock()
	if _link:
		_read(_link)
	_calls.check(_clock)
	_joins.check(_clock, timeout, _calls.obstacle)
	if _farewell and not _joins.is_moving():
		_shut_down(_farewell)
	elif _link and _link.is_open() and not _is_logging_in and _joins.is_idle(_clock):
		_proceed()
	if token_function and _state != _State.CLOSED:
		_tokens.check(token_function, _clock, timeout)
	if _clock >= _resume_alarm and _state == _State.UP:
		_resume_streams()
	if _clock < _alarm or _state == _State.CLOSED:
		return
	if _state == _State.DOWN and token_function and _given_token == "":
		_tokens.due = 0  # Before dialing, since the daemon awaits no slow login.
	elif _state == _State.DOWN:
		_dial()
	elif _state == _State.DIALING or _pinged:
		_lose(_unreachable("no answer for %s s" % timeout))
	else:
		_ping()


# A random secret for a join's `guest`. It is kept in that file, for the next run of the game.
static func guest_secret(path := "user://worldd_guest") -> String:
	return Guest.secret(path)


func is_online() -> bool:
	return _state == _State.UP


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
		move.expires = _clock + retry_timeout
		_joins.add(move)
		if _state == _State.CLOSED:
			_state = _State.DOWN
			_farewell = _closing_error
		if _state == _State.DOWN:
			_alarm = _clock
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
		_notify("input.send", params)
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
	if _state == _State.CLOSED or misuse != "":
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
		_calls.add(work)
	elif work._live:
		_streams.append(work)
		work._subscribe()


# With a move, the call is for that one's world, and waits for it.
func _call(method: String, params: Dictionary, move: Join = null) -> Reply:
	var request := _make_call(method, params, move.params["world"] if move else world)
	if _state == _State.CLOSED:
		request.reply._fail_soon(_closing_error)
	elif _json.problem != "":
		request.reply._fail_soon(Failure.new(_json.problem, {"kind": Failure.INVALID_PARAMS}))
	elif move:
		move.waiting.append(request)
	else:
		_calls.add(request)
	return request.reply


# Whether a stream ends so only because the client moves, perhaps from a dropped world.
func _is_leaving(error: Failure) -> bool:
	return error.reason == "joined" or error.kind == Failure.UNKNOWN_WORLD and _joins.is_moving()


func _refuse(stream: Stream, error: Failure) -> void:
	stream._end(error)


func _resume_later() -> void:
	_resume_alarm = _clock + _RESUME_PAUSE


func _resume_streams() -> void:
	_resume_alarm = INF
	for stream in _streams:
		stream._subscribe()


func _forget(stream: Stream, id: int) -> void:
	_streams.erase(stream)
	var _was_there := _attached.erase(id)


func _notify(method: String, params: Dictionary) -> void:
	var line := _json.encode({"jsonrpc": "2.0", "method": method, "params": params})
	if _json.problem != "":
		push_error("worldd: %s: %s" % [method, _json.problem])
	elif _state == _State.UP:
		_link.send(line)


func _make_call(method: String, params: Dictionary, where: String) -> Request:
	params = params.duplicate()
	if where != "main" and not params.has("world") and _takes_world(method):
		params["world"] = where
	var once = params.get("once")
	if once is bool and once:
		params["once"] = Crypto.new().generate_random_bytes(16).hex_encode()
	elif once is bool or once == null:
		var _was_there := params.erase("once")
	_last_id += 1
	var request := Request.new()
	request.id = _last_id
	request.line = _json.encode(
			{"jsonrpc": "2.0", "id": _last_id, "method": method, "params": params})
	request.is_retried = params.has("once")
	request.expires = _clock + (retry_timeout if request.is_retried else timeout)
	return request


static func _takes_world(method: String) -> bool:
	for prefix in _WORLDLESS:
		if method.begins_with(prefix):
			return false
	return true


# Sends a request that is about this connection, ahead of any that wait.
func _send(method: String, params: Dictionary, listener: String, binds := []) -> void:
	var request := _make_call(method, params, world)
	var _status := request.reply.connect("completed", self, listener, binds)
	_calls.send(request, _link)


func _dial() -> void:
	var target := Link.parse_address(address)
	if target.empty():
		var message := 'the address "%s" is not HOST:PORT' % address.c_escape()
		_shut_down(Failure.new(message, {"kind": Failure.INVALID_PARAMS, "path": "address"}))
		return
	var ip_type := IP.TYPE_IPV4 if _backoff.failures % 2 == 0 else IP.TYPE_ANY
	_link = Link.new(target[0], target[1], ip_type)
	if _backoff.failures == 0:
		_calls.obstacle = _unreachable("no answer yet").message
	_state = _State.DIALING
	_alarm = _clock + timeout
	_keep_alive()


# Does what is next on an open connection that awaits no login and no join.
func _proceed() -> void:
	if _joins.is_moving() or _state == _State.DIALING and _joins.current:
		_joins.start()
	elif _state == _State.DIALING:
		_log_in()


func _log_in() -> void:
	_is_logging_in = true
	var secret := token if token != "" else OS.get_environment("WORLDD_TOKEN")
	if token_function:
		secret = _given_token
	if secret != "":
		_send("auth.login", {"token": secret}, "_on_greeted")
	else:
		_send("server.ping", {}, "_on_greeted")


# Asks for heartbeats, which come even while a call is pending. It sets no timeout for the daemon,
# so that a game may stand at a breakpoint for as long as it likes.
func _keep_alive() -> void:
	var params := {"interval": clamp(timeout / _INTERVALS, 0.1, 3600)}
	if _key != "":
		params["replaces"] = _key
	_send("server.keepalive", params, "_on_kept_alive")


func _on_kept_alive(reply: Reply) -> void:
	if not reply.error:
		_key = reply.result["key"]


func _on_greeted(reply: Reply) -> void:
	if _state != _State.DIALING:
		return
	_is_logging_in = false
	if reply.error and reply.error.kind == Failure.UNAUTHORIZED:
		_on_refused(reply.error)
	elif reply.error:
		_lose(_unreachable(reply.error.message))
	else:
		entity = null
		if reply.result.has("entity"):
			entity = int(reply.result["entity"])
		_come_up()


func _come_up() -> void:
	_state = _State.UP
	_alarm = _clock + timeout / 2
	_backoff.failures = 0
	_is_token_fresh = false
	_has_failed = false
	_calls.come_up(_link)
	if token_function:
		_send("auth.info", {}, "_plan_renewal")
	_resume_streams()
	_calls.send_waiting(_clock)
	if _state == _State.UP:
		emit_signal("connected")


func _on_join_prepared(params: Dictionary) -> void:
	_calls.pause()
	_send("auth.join", params, "_on_join_answered")


func _on_join_answered(reply: Reply) -> void:
	if _joins.attempt and reply.error:  # Without an attempt, its connection was lost.
		_on_join_failed(reply.error)
	elif _joins.attempt:
		_on_joined(int(reply.result["entity"]))


func _on_join_failed(error: Failure) -> void:
	if _joins.fail(error, _clock):
		_farewell = error
	_resume_calls()


func _on_joined(player: int) -> void:
	var is_another: bool = entity != player
	var is_move := _joins.succeed()
	var accepted := _joins.current
	entity = player
	if is_move:
		_enter(accepted)
	elif is_another:  # Each entity has `once` keys of its own.
		Calls.give_up(_calls.take_waiting(true), "the player has another entity now")
	if _state == _State.DIALING:
		_come_up()
	else:
		_resume_calls()
	if _state == _State.UP:
		emit_signal("joined", player)
	if is_move:
		accepted.reply._complete(player, null)


# Ends all that was meant for the last world, and starts what waited for this one.
func _enter(move: Join) -> void:
	var streams := _streams
	var requests := _calls.take_waiting(false)
	_streams = []
	_farewell = null
	world = move.params["world"]
	for work in move.waiting:
		if work is Request:
			work.expires = max(work.expires, _clock + timeout)
		_start(work)
	move.waiting = []
	var message := 'the client has joined "%s"' % world.c_escape()
	for stream in streams:
		stream._end(Failure.new(message, {"kind": Failure.UNAUTHORIZED, "reason": "joined"}))
	Calls.give_up(requests, message)


func _resume_calls() -> void:
	if _state == _State.UP:
		_calls.come_up(_link)
		_calls.send_waiting(_clock)


# The token has expired, or the daemon does not know it.
func _on_refused(error: Failure) -> void:
	if not token_function or _is_token_fresh:
		_end_session(error)
		return
	_given_token = ""
	var is_at_login: bool = _state == _State.DIALING
	_lose(error)
	if is_at_login:  # The daemon is at work, so there is nothing to wait for.
		_alarm = _clock


func _on_connection_end(error: Failure) -> void:
	if error.reason in ["revoked", "dropped"]:
		_end_session(error)
	elif error.reason == "expired" and not _joins.current:
		_on_refused(error)
	else:
		_lose(error)


# There is no way back to this world, but a move goes on over a new connection.
func _end_session(error: Failure) -> void:
	if _joins.is_moving():
		_farewell = error
		_lose(error)
		_alarm = _clock
	else:
		_shut_down(error)


func _on_token_given(given: String) -> void:
	if _state == _State.UP:
		_send("auth.login", {"token": given}, "_on_renewed", [given])
	elif _state == _State.DOWN and _given_token == "":
		_given_token = given
		_is_token_fresh = true


func _on_token_failed(error: Failure) -> void:
	if error.kind != Failure.DISCONNECTED:
		_shut_down(error)
	elif _state == _State.UP:
		_renew_later(error)
	elif _state == _State.DOWN:
		_lose(error)


func _on_renewed(reply: Reply, given: String) -> void:
	if _state == _State.UP and reply.error:
		_renew_later(reply.error)
	elif _state == _State.UP:
		_given_token = given
		_send("auth.info", {}, "_plan_renewal")


func _plan_renewal(reply: Reply) -> void:
	if not reply.error and reply.result.has("ttl"):
		_tokens.want_before(reply.result["ttl"], _clock)
	elif reply.error and _state == _State.UP and reply.error.kind != Failure.METHOD_NOT_FOUND:
		_renew_later(reply.error)


func _renew_later(error: Failure) -> void:
	push_warning("worldd: could not renew the token (%s); trying again" % error.message)
	_tokens.want_again(_clock)


# A daemon of release 0.1 sends no heartbeats, but answers this.
func _ping() -> void:
	_send("server.ping", {}, "_on_pinged")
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
	if link.is_spent():
		_lose(_unreachable(link.failure))


static func _ends_frame(message: Dictionary) -> bool:
	return message.get("method") == "stream.frame" and not message["params"].get("more", false)


func _handle(message: Dictionary) -> void:
	if not message.has("method"):
		_calls.answer(message, _clock)
		return
	var params: Dictionary = message.get("params", {})
	var stream: Stream = _attached.get(int(params.get("stream", 0)))
	if message["method"] == "connection.end":
		_on_connection_end(Calls.decode_error(params["error"]))
	elif stream and message["method"] == "stream.frame":
		stream._receive(params)
	elif stream and message["method"] == "stream.end":
		stream._end(Calls.decode_error(params["error"]))


func _unreachable(reason: String) -> Failure:
	var message := "cannot reach worldd at %s: %s" % [address, reason]
	return Failure.new(message, {"kind": Failure.DISCONNECTED})


func _lose(error: Failure) -> void:
	_state = _State.DOWN
	_alarm = _clock + _backoff.pause()
	_is_token_fresh = false
	_tokens.due = INF  # The next login tells anew when to renew.
	_hang_up()
	_calls.obstacle = error.message
	_calls.lose()
	if _backoff.failures == 1 and _state == _State.DOWN:
		if get_signal_connection_list("disconnected").empty() and error != _farewell:
			push_warning("%s; trying again" % error.message)
		emit_signal("disconnected", error)


func _shut_down(error: Failure) -> void:
	if _state == _State.CLOSED:
		return
	_state = _State.CLOSED
	_closing_error = error if error \
			else Failure.new("the client is closed", {"kind": Failure.DISCONNECTED})
	_farewell = null
	var moves := _joins.close()
	for stream in _streams.duplicate():
		stream._end(error)
	_hang_up()
	_calls.close(error)
	for move in moves:
		move.fail(_closing_error)
	if error and _state == _State.CLOSED and not _has_failed:  # A listener may have joined anew.
		_has_failed = true
		if get_signal_connection_list("failed").empty():
			push_error("worldd: %s" % error)
		emit_signal("failed", error)


func _hang_up() -> void:
	_link = null
	_is_logging_in = false
	_joins.lose()
	_unread = []
	_attached.clear()
	for stream in _streams:
		stream._detach()


# A loading screen, a breakpoint or a sleeping laptop is no fault of the daemon's, so it counts as
# one interval at most. (`delta` would follow the game's time scale.)
func _advance_clock() -> void:
	var now_msec := OS.get_ticks_msec()
	_clock += min((now_msec - _clock_read_msec) / 1000.0, timeout / _INTERVALS)
	_clock_read_msec = now_msec
