# The pauses between attempts that fail.
extends Reference

const FIRST_SECONDS := 0.1
const _LAST_SECONDS := 5.0

var failures := 0  # Set it to 0 after a success.

var _random := RandomNumberGenerator.new()


func _init() -> void:
	_random.randomize()


# The next pause. Its jitter keeps the clients of a restarted daemon from all coming at once.
func pause() -> float:
	var seconds := min(FIRST_SECONDS * pow(2, failures), _LAST_SECONDS)
	failures += 1
	return seconds * _random.randf_range(0.5, 1)
