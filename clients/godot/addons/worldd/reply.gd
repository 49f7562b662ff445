# The outcome of a call, to come:
#
#     var reply = yield(client.call_method("entity.get", {"entity": "ship"}), "completed")
class_name WorlddReply
extends Reference

# Comes once, and never before the call has returned. Its argument is this reply.
signal completed(reply)

const Failure := preload("error.gd")

var result = null
var error: Failure = null

var _is_bare := false  # Whether `result` is only the `value` of the daemon's result.


func _complete(value, failure: Failure) -> void:
	result = value["value"] if _is_bare and not failure else value
	error = failure
	if error and get_signal_connection_list("completed").empty():
		push_error("worldd: %s" % error)
	emit_signal("completed", self)


# Fails soon, and returns true, if there is an option that is none of those known.
func _refuse_unknown(options: Dictionary, known: Array, whose: String) -> bool:
	for key in options:
		if not key in known:
			var listed := PoolStringArray(known.slice(0, known.size() - 2)).join(", ")
			var message := '%s options are %s and %s, not "%s"' % [whose, listed, known[-1], key]
			_fail_soon(Failure.new(message, {"kind": Failure.INVALID_PARAMS}))
			return true
	return false


# Deferred calls hold their arguments but not their target, so the reply passes itself along.
func _fail_soon(failure: Failure) -> void:
	call_deferred("_fail", failure, self)


func _fail(failure: Failure, _kept_alive: Reference) -> void:
	_complete(null, failure)
