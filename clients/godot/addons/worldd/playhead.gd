# Where a stream stands in time, and how to ask for that place on a new connection.
# A jump is a seek with `at`. The first frame that begins after its reply shows that tick.
extends Reference

const Reply := preload("reply.gd")

var _at  # It counts while there is no cursor.
var _speed
var _cursor = null
var _jumps := []  # The replies of those that the daemon has accepted, until their frame has come.
var _jumps_before_frame := 0  # How many of them there were when the arriving frame began.


func _init(at = null, speed = null) -> void:
	_at = at
	_speed = speed


# Whether a frame has come, and no jump since.
func has_cursor() -> bool:
	return _cursor != null


# Sets them in the params of `stream.subscribe`. Null stands for one that is left out.
func fill(params: Dictionary) -> void:
	params["at"] = _at if _cursor == null else null
	params["speed"] = _speed
	params["cursor"] = _cursor


# The daemon has accepted a seek. Returns whether its reply must wait for a frame.
func sought(options: Dictionary, reply: Reply) -> bool:
	_speed = options.get("speed", _speed)
	if options.has("at"):
		_at = options["at"]
		_cursor = null
		_jumps.append(reply)
	return options.has("at")


func begin_frame() -> void:
	_jumps_before_frame = _jumps.size()


# Returns the replies that have waited for this frame.
func finish_frame(cursor: String) -> Array:
	var shown := []
	for _jump in _jumps_before_frame:
		shown.append(_jumps.pop_front())
	if _jumps.empty():
		_cursor = cursor
	return shown


# Returns the replies whose frames will never come.
func abandon() -> Array:
	var waiting := _jumps
	_jumps = []
	_jumps_before_frame = 0
	return waiting
