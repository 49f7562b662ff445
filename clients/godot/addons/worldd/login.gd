# Logging in on each new link, with a fixed token or a token function's, and renewing the latter.
extends Reference

# The login has succeeded. `entity` is a player's own, or null.
signal accepted(entity)
# No token will do any more.
signal ended(error)

const Connection := preload("connection.gd")
const Failure := preload("error.gd")
const Reply := preload("reply.gd")
const Tokens := preload("tokens.gd")

var function: FuncRef = null
var is_under_way := false

var _connection: Connection
var _tokens := Tokens.new()
var _given := ""  # The function's token, while it is thought to be good.
var _is_fresh := false  # Whether that was asked for just for this attempt.


func _init(connection: Connection) -> void:
	_connection = connection
	var _status := _connection.connect("hung_up", self, "_on_hung_up")
	_status = _tokens.connect("given", self, "_on_token_given")
	_status = _tokens.connect("failed", self, "_on_token_failed")


# The function is asked before dialing, since the daemon awaits no slow login.
func lacks_token() -> bool:
	return function != null and _given == ""


func check() -> void:
	if not function or _connection.state == Connection.CLOSED:
		return
	if lacks_token() and _connection.wants_to_dial():
		_tokens.due = 0
	_tokens.check(function, _connection.now, _connection.timeout)


# `fixed` is the token to use without a function. If empty, WORLDD_TOKEN is.
func start(fixed: String) -> void:
	is_under_way = true
	var token := fixed if fixed != "" else OS.get_environment("WORLDD_TOKEN")
	if function:
		token = _given
	if token != "":
		_connection.send("auth.login", {"token": token}, self, "_on_answered")
	else:
		_connection.send("server.ping", {}, self, "_on_answered")


# The token has expired, or the daemon does not know it.
func replace_token(error: Failure) -> void:
	if not function or _is_fresh:
		emit_signal("ended", error)
		return
	_given = ""
	var is_at_login := _connection.state == Connection.DIALING
	_connection.lose(error)
	if is_at_login:  # The daemon is at work, so there is nothing to wait for.
		_connection.skip_pause()


func _on_answered(reply: Reply) -> void:
	if _connection.state != Connection.DIALING:
		return
	is_under_way = false
	if reply.error and reply.error.kind == Failure.UNAUTHORIZED:
		replace_token(reply.error)
	elif reply.error:
		_connection.lose(_connection.unreachable(reply.error.message))
	else:
		_is_fresh = false
		if function:
			_connection.send("auth.info", {}, self, "_plan_renewal")
		var entity = reply.result.get("entity")
		emit_signal("accepted", entity if entity == null else int(entity))


func _on_hung_up() -> void:
	is_under_way = false
	_is_fresh = false
	_tokens.due = INF  # The next login tells anew when to renew.


func _on_token_given(token: String) -> void:
	if _is_online():
		_connection.send("auth.login", {"token": token}, self, "_on_renewed", [token])
	elif _connection.state == Connection.DOWN and _given == "":
		_given = token
		_is_fresh = true


func _on_token_failed(error: Failure) -> void:
	if error.kind != Failure.DISCONNECTED:
		emit_signal("ended", error)
	elif _is_online():
		_renew_later(error)
	elif _connection.state == Connection.DOWN:
		_connection.lose(error)


func _on_renewed(reply: Reply, token: String) -> void:
	if _is_online() and reply.error:
		_renew_later(reply.error)
	elif _is_online():
		_given = token
		_connection.send("auth.info", {}, self, "_plan_renewal")


func _plan_renewal(reply: Reply) -> void:
	if not reply.error and reply.result.has("ttl"):
		_tokens.want_before(reply.result["ttl"], _connection.now)
	elif reply.error and _is_online() and reply.error.kind != Failure.METHOD_NOT_FOUND:
		_renew_later(reply.error)


func _renew_later(error: Failure) -> void:
	push_warning("worldd: could not renew the token (%s); trying again" % error.message)
	_tokens.want_again(_connection.now)


func _is_online() -> bool:
	return _connection.state == Connection.UP
