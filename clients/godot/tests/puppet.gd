# Does with a client what the scenario runner says, a line of JSON at a time.
extends SceneTree

signal token_given(token)

const Client := preload("res://addons/worldd/client.gd")
const Failure := preload("res://addons/worldd/error.gd")
const Json := preload("res://addons/worldd/json.gd")
const Link := preload("res://addons/worldd/link.gd")

var runner := Link.new("127.0.0.1", int(OS.get_environment("RUNNER_PORT")), IP.TYPE_IPV4)
var client: Client
var stream
var subscribing := false
var events := []
var statuses := []
var close_error = null
var connecting := false
# What the signals alone would have a game believe.
var heard_order := []
var heard_groups := {}


func _idle(_delta):
	for line in runner.poll():
		var command = parse_json(line)
		callv("do_" + command[0], command[1])
	if runner.failure != "":
		quit()


func answer(result = null, error = null):
	var end_error = stream.error if stream else null
	runner.send(to_json({
		"result": result, "error": describe(error), "events": events,
		"end_error": describe(end_error), "close_error": describe(close_error),
		"statuses": statuses,
	}))
	events = []


func describe(error):
	if not error:
		return null
	return {
		"kind": error.kind, "path": error.path, "message": error.message, "detail": error.detail,
		"reason": error.reason,
	}


func do_connect(address, options):
	if client:
		client.free()
	client = Client.new()
	client.address = address
	if options.erase("has_token_function"):
		client.token_function = funcref(self, "ask_for_token")
	for key in options:
		client.set(key, options[key])
	connecting = true
	client.connect("connected", self, "on_connected")
	client.connect("failed", self, "on_failed")
	client.connect("disconnected", self, "on_disconnected")
	root.add_child(client)


func do_call(method, params):
	var reply = yield(client.call_method(method, params), "completed")
	answer(reply.result, reply.error)


func do_join(options):
	if options.erase("has_jwt_function"):
		options["jwt"] = funcref(self, "ask_for_token")
	var reply = yield(client.join(options), "completed")
	assert(reply.error or (reply.result is int and reply.result == client.entity))
	answer(reply.result, reply.error)


# Joins, seeks or calls a procedure without waiting. The outcome becomes an event.
func do_start(command, arguments):
	var target = stream if command == "seek" else client
	target.callv(command, arguments).connect("completed", self, "on_completed")
	answer()


func do_entity():
	answer(client.entity)


func do_send_input(data, seen):
	answer(client.send_input(data, seen))


func do_input():
	assert(stream.input == null or stream.input is int)
	answer(stream.input)


func do_procedure(name, args, options):
	var reply = yield(client.procedure(name, args, options), "completed")
	answer(reply.result, reply.error)


# Makes the calls without waiting. Their outcomes become events.
func do_start_calls(calls):
	for each in calls:
		client.call_method(each[0], each[1]).connect("completed", self, "on_completed")
	answer()


# Stands still until a file exists, and then calls before the client has read anything.
func do_call_in_a_burst_after(path):
	answer()
	while not File.new().file_exists(path):
		OS.delay_msec(5)
	for _count in 3:
		client.call_method("auth.info").connect("completed", self, "on_completed")


func ask_for_token():
	runner.send(to_json({"wants_token": true}))
	var given = yield(self, "token_given")
	return Failure.new("no more", given) if given is Dictionary else given


func do_give_token(token):
	emit_signal("token_given", token)


func do_renew_now():
	assert(client._login._tokens.due > client._connection.now + 300)
	client._login._tokens.due = 0
	answer()


func do_subscribe(query, options):
	stream = client.subscribe(query, options)
	subscribing = true
	stream.connect("added", self, "on_row", ["added"])
	stream.connect("changed", self, "on_row", ["changed"])
	stream.connect("removed", self, "on_row", [null, "removed"])
	stream.connect("reordered", self, "on_reordered")
	stream.connect("group", self, "on_group")
	stream.connect("events_lost", self, "on_events_lost")
	stream.connect("event", self, "on_event")
	stream.connect("frame", self, "on_frame_or_end")
	stream.connect("ended", self, "on_frame_or_end")


func do_move(within):
	var reply = yield(stream.move(within), "completed")
	answer(reply.result, reply.error)


func do_seek(options):
	var reply = yield(stream.seek(options), "completed")
	answer(stream.tick, reply.error)


func do_history(entity, components, options):
	var reply = yield(client.history(entity, components, options), "completed")
	answer(reply.result, reply.error)


func do_past():
	answer(stream.past)


func do_unsubscribe():
	stream.unsubscribe()
	answer()


func do_work():
	answer()


func do_mirror():
	answer(stream.mirror)


func do_order():
	assert(stream.order == stream.mirror.keys() and stream.order == heard_order)
	answer(stream.order)


func do_groups():
	assert(heard_groups.size() == stream.groups.size())
	var groups := []
	for key in stream.groups:
		assert(Json.equal(heard_groups[key], stream.get_group(key)))
		groups.append({"key": key, "values": stream.groups[key]})
	answer(groups)


func on_completed(reply):
	events.append(["completed", reply.error.kind if reply.error else reply.result])


func on_connected():
	if connecting:
		connecting = false
		answer()
	else:
		statuses.append("connected")


func on_failed(error):
	close_error = error
	if connecting:
		connecting = false
		answer(null, error)


func on_disconnected(error):
	statuses.append([error.kind, error.reason])


func on_row(entity, data, what):
	assert(entity is int)
	events.append([what, entity, data.duplicate(true) if data != null else null])


func on_reordered(order):
	assert(order != heard_order)
	heard_order = order


func on_group(key, values):
	assert(not Json.equal(heard_groups.get(key), values))
	heard_groups[key] = values
	if values == null:
		heard_groups.erase(key)


func on_events_lost(count):
	assert(count is int)
	events.append(["events_lost", count])


func on_event(event):
	assert(event.tick is int and (event.from == null or event.from is int))
	events.append(["event", event.data, event.from])


func on_frame_or_end(_argument):
	if subscribing:
		subscribing = false
		answer(null, stream.error)
