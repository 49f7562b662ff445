# One link after another: dialing, reading, signs of life, and the pauses between attempts.
extends Reference

# A notification has come.
signal notified(method, params)
# The link is gone. Listeners forget what belonged to it, and run none of the game's code.
signal hung_up
# A link was lost or could not be made. It comes once for each outage.
signal lost(error)

const Backoff := preload("backoff.gd")
const Calls := preload("calls.gd")
const Failure := preload("error.gd")
const Json := preload("json.gd")
const Link := preload("link.gd")
const Reply := preload("reply.gd")
const Request := preload("request.gd")

const _INTERVALS := 3.0  # Of the daemon's heartbeat, in one `timeout`.
# Once frames have taken this long, the rest wait until the game has drawn. Otherwise a game that
# is slow for a moment would have a whole window of them to apply next time, and stay slow.
const _FRAMES_MSEC := 20

enum { DOWN, DIALING, UP, CLOSED }  # It is DIALING until it has logged in or joined.

var state := DOWN
var timeout := 15.0
var now := 0.0  # Seconds, without most of the game's own pauses.
var calls := Calls.new()

var _address := ""
var _link: Link = null
var _last_id := 0
var _unread := []  # Lines that have arrived, the latest first.
var _now_read_msec := OS.get_ticks_msec()
var _alarm := 0.0  # When to dial, to ping or to give up, as the state has it.
var _pinged := false
var _key := ""  # Lets the next connection end the last, which the daemon may still hold.
var _backoff := Backoff.new()  # Counts the failures since the last login.


func is_open() -> bool:
	return _link != null and _link.is_open()


func wants_to_dial() -> bool:
	return state == DOWN and now >= _alarm


func skip_pause() -> void:
	if state == DOWN:
		_alarm = now


# Returns false if the address is malformed.
func dial(address: String) -> bool:
	var target := Link.parse_address(address)
	if target.empty():
		return false
	_address = address
	var ip_type := IP.TYPE_IPV4 if _backoff.failures % 2 == 0 else IP.TYPE_ANY
	_link = Link.new(target[0], target[1], ip_type)
	if _backoff.failures == 0:
		calls.obstacle = unreachable("no answer yet").message
	state = DIALING
	_alarm = now + timeout
	_keep_alive()
	return true


# It has logged in or joined.
func come_up() -> void:
	state = UP
	_alarm = now + timeout / 2
	_backoff.failures = 0
	calls.come_up(_link)


# After `calls.pause`.
func resume_calls() -> void:
	if state == UP:
		calls.come_up(_link)
		calls.send_waiting(now)


func poll() -> void:
	_advance_clock()
	if _link:
		_read(_link)
	calls.check(now)
	if not _link or now < _alarm:
		return
	if state == DIALING or _pinged:
		lose(unreachable("no answer for %s s" % timeout))
	else:
		_ping()


func make_request(method: String, params: Dictionary, world := "main") -> Request:
	_last_id += 1
	return Request.new(_last_id, method, params, world)


# Sends a request that is about this link, ahead of any that wait. The listener gets its reply.
func send(method: String, params: Dictionary, whose: Object, listener: String, binds := []) -> void:
	var request := make_request(method, params)
	var _status := request.reply.connect("completed", whose, listener, binds)
	calls.send(request, _link)


# Unless the connection is UP, the notification is dropped.
func notify(method: String, params: Dictionary) -> void:
	var json := Json.new()
	var line := json.encode({"jsonrpc": "2.0", "method": method, "params": params})
	if json.problem != "":
		push_error("worldd: %s: %s" % [method, json.problem])
	elif state == UP:
		_link.send(line)


func unreachable(reason: String) -> Failure:
	var message := "cannot reach worldd at %s: %s" % [_address, reason]
	return Failure.new(message, {"kind": Failure.DISCONNECTED})


# Ends the link or the attempt, and plans the next.
func lose(error: Failure) -> void:
	state = DOWN
	_alarm = now + _backoff.pause()
	hang_up()
	calls.obstacle = error.message
	calls.lose()
	if _backoff.failures == 1 and state == DOWN:
		emit_signal("lost", error)


func hang_up() -> void:
	_link = null
	_unread = []
	emit_signal("hung_up")


# Asks for heartbeats, which come even while a call is pending. It sets no timeout for the daemon,
# so that a game may stand at a breakpoint for as long as it likes.
func _keep_alive() -> void:
	var params := {"interval": clamp(timeout / _INTERVALS, 0.1, 3600)}
	if _key != "":
		params["replaces"] = _key
	send("server.keepalive", params, self, "_on_kept_alive")


func _on_kept_alive(reply: Reply) -> void:
	if not reply.error:
		_key = reply.result["key"]


# A daemon of release 0.1 sends no heartbeats, but answers this.
func _ping() -> void:
	send("server.ping", {}, self, "_on_pinged")
	_pinged = true
	_alarm = now + timeout / 2


func _on_pinged(_reply: Reply) -> void:
	pass  # Any byte is a sign of life. Listening only keeps a lost ping out of the log.


func _read(link: Link) -> void:
	var deadline_msec := OS.get_ticks_msec() + _FRAMES_MSEC
	if _unread.empty():
		_unread = link.poll()
		_unread.invert()
	if link.heard:
		_pinged = false
		_alarm = now + (timeout / 2 if state == UP else timeout)
	while not _unread.empty():
		var line: String = _unread.pop_back()
		var message = JSON.parse(line).result if line.begins_with("{") else null
		if not message is Dictionary:
			lose(unreachable("it does not speak worldd's protocol"))
		elif message.has("method"):
			emit_signal("notified", message["method"], message.get("params", {}))
		else:
			calls.answer(message, now)
		if _link != link:  # Lost, or closed from a signal.
			return
		if OS.get_ticks_msec() > deadline_msec and _ends_frame(message):
			return
	if link.is_spent():
		lose(unreachable(link.failure))


static func _ends_frame(message: Dictionary) -> bool:
	return message.get("method") == "stream.frame" and not message["params"].get("more", false)


# A loading screen, a breakpoint or a sleeping laptop is no fault of the daemon's, so it counts as
# one interval at most. (`delta` would follow the game's time scale.)
func _advance_clock() -> void:
	var now_msec := OS.get_ticks_msec()
	now += min((now_msec - _now_read_msec) / 1000.0, timeout / _INTERVALS)
	_now_read_msec = now_msec
