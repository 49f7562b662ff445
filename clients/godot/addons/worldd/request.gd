# One call, as it goes to the daemon.
extends Reference

const Reply := preload("reply.gd")

const _LONGEST_RETRY_SECONDS := 1800  # Half of the time for which the daemon keeps a key.

var id: int
var line: String
var reply := Reply.new()
var expires: float  # When it fails, if the daemon is still away.
var is_retried := false
var was_sent := false

var _made := OS.get_unix_time()


# The client's clock leaves pauses out, but the daemon goes on forgetting keys.
func is_expired(now: float) -> bool:
	return expires <= now or is_retried and OS.get_unix_time() - _made > _LONGEST_RETRY_SECONDS
