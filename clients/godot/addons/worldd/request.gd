# One call, as it goes to the daemon.
extends Reference

const Json := preload("json.gd")
const Reply := preload("reply.gd")

const _LONGEST_RETRY_SECONDS := 1800  # Half of the time for which the daemon keeps a key.
# Methods that act on no world, or are too drastic to act on one by default.
const _WORLDLESS := [
	"server.", "rpc.", "auth.login", "auth.info", "world.list", "world.create", "world.drop",
	"template.list", "node.",
]

var id: int
var line: String
var problem: String  # Why its params cannot be sent, or "".
var reply := Reply.new()
var expires: float  # When it fails, if the daemon is still away.
var is_retried: bool
var was_sent := false

var _made := OS.get_unix_time()


# `world` is for params that name none.
func _init(number: int, method: String, params: Dictionary, world: String) -> void:
	params = params.duplicate()
	if world != "main" and not params.has("world") and _takes_world(method):
		params["world"] = world
	var once = params.get("once")
	if once is bool and once:
		params["once"] = Crypto.new().generate_random_bytes(16).hex_encode()
	elif once is bool or once == null:
		var _was_there := params.erase("once")
	var json := Json.new()
	id = number
	line = json.encode({"jsonrpc": "2.0", "id": id, "method": method, "params": params})
	problem = json.problem
	is_retried = params.has("once")


# The client's clock leaves pauses out, but the daemon goes on forgetting keys.
func is_expired(now: float) -> bool:
	return expires <= now or is_retried and OS.get_unix_time() - _made > _LONGEST_RETRY_SECONDS


static func _takes_world(method: String) -> bool:
	for prefix in _WORLDLESS:
		if method.begins_with(prefix):
			return false
	return true
