# Runs the one `test_` function that CASE names, against the daemon at ADDRESS.
extends SceneTree

const Client := preload("res://addons/worldd/client.gd")
const Failure := preload("res://addons/worldd/error.gd")
const Link := preload("res://addons/worldd/link.gd")
const Nodes := preload("res://addons/worldd/nodes.gd")
const Place := preload("res://addons/worldd/place.gd")

var client := Client.new()
var heard := []


func _initialize():
	client.address = OS.get_environment("ADDRESS")
	root.add_child(client)
	yield(self, "idle_frame")
	var running = call(OS.get_environment("CASE"))
	if running is GDScriptFunctionState:
		yield(running, "completed")
	yield(self, "idle_frame")
	print("finished")
	quit()


func check(actual, expected):
	if JSON.print(actual, "", true) != JSON.print(expected, "", true):
		push_error("expected %s, got %s" % [expected, actual])


func hear(argument = null):
	heard.append(argument)


func hear_row(entity, _data):
	heard.append(entity)


func ask(method, params = {}):
	var reply = yield(client.call_method(method, params), "completed")
	check(reply.error, null)
	return reply.result


func spawn(components):
	return int(yield(ask("entity.spawn", {"components": components}), "completed").entity)


func put(entity, components):
	client.call_method("entity.set", {"entity": entity, "components": components})
	yield(ask("world.step"), "completed")


func keep_nodes(query, model):
	var keeper := Nodes.new()
	keeper.query = query
	keeper.glide_seconds = 0
	keeper.scene = PackedScene.new()
	keeper.scene.pack(model)
	model.free()
	root.add_child(keeper)
	return keeper


func test_a_node_appears_moves_and_goes_with_its_entity():
	var entity = yield(spawn({"Position": Vector2(1, 2)}), "completed")
	var keeper = keep_nodes("Position", Node2D.new())
	keeper.position_scale = Vector3(10, -10, 1)
	var node = yield(keeper, "added")[1]
	check([node.get_parent() == root, node.name, node.position], [true, str(entity), "(10, -20)"])
	yield(put(entity, {"Position": {"x": 3}}), "completed")
	check([keeper.nodes[entity] == node, node.position], [true, "(30, -20)"])
	yield(put(entity, {"Position": {"x": NAN}}), "completed")
	check(node.position, "(30, -20)")
	client.call_method("entity.despawn", {"entity": entity})
	client.call_method("world.step")
	yield(node, "tree_exited")
	check(keeper.nodes, {})


func test_latitude_and_longitude_put_north_up_and_east_right():
	client.call_method("component.define", {"name": "At", "fields": {"lat": "f64", "lon": "f64"}})
	yield(spawn({"At": {"lat": 50, "lon": 8}}), "completed")
	for case in [[Node2D, 1, "(8, -50)"], [Node2D, -1, "(8, -50)"], [Spatial, 1, "(8, 50, 0)"]]:
		var keeper = keep_nodes("At", case[0].new())
		keeper.position_slot = "At"
		keeper.position_scale.y = case[1]
		var node = yield(keeper, "added")[1]
		check(node.position if node is Node2D else node.translation, case[2])


func test_a_place_is_read_from_fields_with_the_usual_names():
	var place := Place.new()
	check(place.read({"Y": 2.0, "X": "1"}, Vector3.ONE, true), "(1, 2)")
	check(place.read({"Latitude": 2.0, "Longitude": 1.0}, Vector3.ONE, true), "(1, -2)")
	check(place.read({"x": 1.0, "z": 2.0}, Vector3.ONE, true), "(1, 2)")
	check(place.read({"x": 1.0, "z": 2.0}, Vector3.ONE, false), "(1, 0, 2)")
	check(place.read({"a": 1.0, "b": 2.0}, Vector3.ONE, true), null)


func test_the_game_s_own_pause_neither_expires_a_call_nor_ends_the_link():
	var other := Client.new()
	other.address = client.address
	other.timeout = 1
	other.connect("disconnected", self, "hear")
	root.add_child(other)
	for _pause in ["before connecting", "while connected"]:
		var reply = other.call_method("server.ping")
		OS.delay_msec(1100)
		check(yield(reply, "completed").error, null)
	check(heard, [])


func dawdle(_frame):
	heard.append(Engine.get_idle_frames())
	OS.delay_msec(30)


func test_a_game_draws_between_frames_that_are_slow_to_apply():
	var entity = yield(spawn({"Health": 1}), "completed")
	var stream = client.subscribe("Health")
	yield(stream, "frame")
	stream.connect("frame", self, "dawdle")
	put(entity, {"Health": 2})
	put(entity, {"Health": 3})
	OS.delay_msec(200)
	yield(ask("server.ping"), "completed")
	check([heard.size(), heard[1] > heard[0]], [2, true])


func test_a_spatial_glides_to_a_position_given_as_a_list():
	client.call_method("component.define", {"name": "At", "type": "f32[3]"})
	var entity = yield(spawn({"At": [0, 0, 2]}), "completed")
	var keeper = keep_nodes("At", Spatial.new())
	keeper.position_slot = "At"
	keeper.glide_seconds = 1
	var node = yield(keeper, "added")[1]
	keeper.set_process(false)
	yield(put(entity, {"At": [4, 8, 6]}), "completed")
	keeper._process(0.25)
	check(node.translation, "(1, 2, 3)")
	keeper._process(5)
	check(node.translation, "(4, 8, 6)")


func test_a_scene_s_own_methods_hear_of_its_entity():
	var model := Node.new()
	model.set_script(preload("diary.gd"))
	var entity = yield(spawn({"Health": 1}), "completed")
	var node = yield(keep_nodes("Health", model), "added")[1]
	yield(put(entity, {"Health": 2}), "completed")
	client.call_method("entity.despawn", {"entity": entity})
	yield(ask("world.step"), "completed")
	check(node.entries, [["added", entity, 1], ["changed", entity, 2], ["removed", entity]])
	check(node.is_queued_for_deletion(), false)


func test_a_new_query_keeps_the_nodes_that_still_match():
	var stays = yield(spawn({"Health": 1}), "completed")
	yield(spawn({"Health": 2, "Frozen": true}), "completed")
	var keeper = keep_nodes("Health", Node.new())
	yield(keeper, "added")
	yield(ask("server.ping"), "completed")
	var node = keeper.nodes[stays]
	keeper.query = "Health, !Frozen"
	yield(keeper, "removed")
	check([keeper.nodes.keys(), keeper.nodes[stays] == node], [[stays], true])
	check(yield(ask("world.info"), "completed").streams.size(), 1)
	keeper.queue_free()
	yield(node, "tree_exited")
	check(yield(ask("world.info"), "completed").streams, [])


func test_the_nodes_of_a_ranking_stand_in_its_order():
	var weak = yield(spawn({"Health": 1}), "completed")
	var strong = yield(spawn({"Health": 2}), "completed")
	var keeper = keep_nodes("Health", Label.new())
	keeper.options = {"order": [["Health", "desc"]], "limit": 5}
	yield(keeper, "added")
	yield(ask("server.ping"), "completed")
	check(keeper.nodes[weak].get_index() - keeper.nodes[strong].get_index(), 1)
	yield(put(weak, {"Health": 3}), "completed")
	check(keeper.nodes[weak].get_index() - keeper.nodes[strong].get_index(), -1)


func test_groups_come_in_parts_and_are_found_by_integers():
	client.call_method("batch.spawn", {"count": 3000, "columns": {"Health": range(3000)}})
	var aggregate = {"by": ["Health"], "values": {"n": ["count"]}}
	var stream = client.subscribe("Health", {"aggregate": aggregate})
	yield(stream, "frame")
	check([stream.groups.size(), stream.get_group([7]), stream.get_group(["7"])],
			[3000, {"n": 1}, null])


func test_a_node_that_the_game_freed_is_left_alone():
	var entity = yield(spawn({"Position": {}}), "completed")
	var keeper = keep_nodes("Position", Node2D.new())
	var node = yield(keeper, "added")[1]
	node.queue_free()
	yield(node, "tree_exited")
	yield(put(entity, {"Position": {"x": 1}}), "completed")
	client.call_method("entity.despawn", {"entity": entity})
	yield(ask("world.step"), "completed")
	check(keeper.nodes, {})


func test_nodes_wait_for_a_component_that_is_defined_later():
	var keeper = keep_nodes("Fuel", Node.new())
	check(yield(keeper, "ended").kind, Failure.UNKNOWN_COMPONENT)
	client.call_method("component.define", {"name": "Fuel", "type": "f32"})
	client.call_method("entity.spawn", {"components": {"Name": "tank", "Fuel": 1}})
	var entity = yield(keeper, "added")[0]
	check(entity, yield(ask("entity.resolve", {"entity": "tank"}), "completed").entity)


func test_calls_and_streams_made_before_the_connection_keep_their_order():
	client.call_method("component.define", {"name": "Fuel", "type": "f32"})
	client.call_method("resource.set", {"name": "Fuel", "value": 5})
	var stream = client.subscribe("Fuel", {"resources": ["Fuel"], "window": 1})
	check(client.is_online(), false)
	check(yield(stream, "frame").reset, true)
	check(stream.resources, {"Fuel": 5})
	client.call_method("resource.remove", {"name": "Fuel"})
	client.call_method("world.step")
	check([yield(stream, "frame").tick, stream.resources], [1, {}])


func test_a_frame_tells_the_despawned_from_the_removed():
	var frozen = yield(spawn({"Health": 1}), "completed")
	var gone = yield(spawn({"Health": 1}), "completed")
	var stream = client.subscribe("Health, !Frozen")
	client.call_method("entity.despawn", {"entity": gone})
	stream.connect("frame", self, "hear")
	yield(put(frozen, {"Frozen": true}), "completed")
	heard[1].removed.sort()
	check([heard[1].removed, heard[1].despawned], [[frozen, gone], [gone]])


func test_events_come_in_order_between_the_rows_and_the_frame():
	var stream = client.subscribe("Health", {"events": ["hit", "miss"]})
	yield(stream, "frame")
	stream.connect("added", self, "hear_row")
	stream.connect("event", self, "hear")
	stream.connect("frame", self, "hear")
	client.call_method("event.emit", {"name": "miss"})
	client.call_method("event.emit", {"name": "other"})
	client.call_method("event.emit", {"name": "hit", "data": Vector2(1, 2)})
	var entity = yield(spawn({"Health": 1}), "completed")
	yield(ask("world.step"), "completed")
	check([heard.size(), heard[0], heard[3].added], [4, entity, [entity]])
	check([heard[1].name, heard[1].data, heard[1].from], ["miss", null, null])
	check([heard[2].name, heard[2].data], ["hit", {"x": 1, "y": 2}])


func test_unsubscribing_in_an_event_stops_the_rest():
	var stream = client.subscribe(null, {"events": ["hit"]})
	yield(stream, "frame")
	stream.connect("event", self, "hear")
	for damage in [1, 2]:
		client.call_method("event.emit", {"name": "hit", "data": damage})
	client.call_method("world.step")
	yield(stream, "event")
	stream.unsubscribe()
	yield(ask("server.ping"), "completed")
	check([heard.size(), heard[0].data], [1, 1])


func test_values_survive_the_round_trip():
	var text = 'a"\\' + char(1) + char(11) + "\n雪" + char(0x1F600)
	var numbers = [1e-7, -1.25e-30, 0.1, 123456.789, 3e30, 1e250, 0.0]
	var entity = yield(spawn({"Mixed": {
		"text": text, "big": 9007199254740993, "real": -INF, "extra": numbers,
		"tint": PoolRealArray([0.1, 2, 3]),
	}}), "completed")
	var mixed = yield(ask("entity.get", {"entity": entity}), "completed").components.Mixed
	check([mixed.text, mixed.big, mixed.real], [text, "9007199254740993", "-Infinity"])
	check(mixed.tint, [0.1, 2, 3])
	for index in numbers.size():
		check(abs(mixed.extra[index] - numbers[index]) <= abs(numbers[index]) * 1e-14, true)


func test_a_nul_and_the_largest_float_can_be_sent_back_as_they_came():
	var came = parse_json('{"k\\u0000": ["a\\u0000\\nb", 1.7976931348623157e308]}')
	var entity = yield(spawn({"Mixed": {"extra": came}}), "completed")
	var back = yield(ask("entity.get", {"entity": entity}), "completed").components.Mixed.extra
	var items = back.values()[0]
	check([back.keys()[0].length(), items[0].length(), items[0].ord_at(1)], [2, 4, 0])
	check(items[1] > 1.79769313486231e308, true)


func test_a_message_larger_than_the_socket_buffers_goes_through():
	var text = "雪é".repeat(600000)
	var entity = yield(spawn({"Mixed": {"text": text}}), "completed")
	var result = yield(ask("entity.get", {"entity": entity}), "completed")
	check(result.components.Mixed.text == text, true)


func test_a_read_may_end_inside_any_character():
	var link := Link.new("127.0.0.1", int(client.address.split(":")[1]), IP.TYPE_IPV4)
	var text = "aé雪" + char(0xFEFF) + char(0x1F600) + "z"
	var lines := []
	for byte in (text + "\n").to_utf8():
		link._split(link._decode(PoolByteArray([byte])), lines)
	check(lines, [text])


func test_what_cannot_be_sent_or_resumed_is_refused():
	var reply = yield(client.call_method("entity.spawn", {"components": Color.red}), "completed")
	check([reply.error.kind, "cannot be sent" in reply.error.message], ["InvalidParams", true])
	check(yield(client.subscribe(1), "ended").kind, Failure.INVALID_PARAMS)
	check(yield(client.subscribe("Health", {"format": "columns"}), "ended").kind, "InvalidParams")
	check(yield(ask("world.info"), "completed").entities, 0)


func test_a_malformed_address_fails_for_good():
	check(Link.parse_address("[::1]:80"), ["::1", 80])
	check(Link.parse_address("localhost"), ["localhost", 7373])
	var other := Client.new()
	other.address = "ws://localhost:7373"
	root.add_child(other)
	check(yield(other, "failed").path, "address")
	check(yield(other.call_method("server.ping"), "completed").error.path, "address")


func test_without_a_daemon_calls_expire_and_the_outage_is_told_once():
	var other := Client.new()
	other.address = OS.get_environment("DEAD_ADDRESS")
	other.timeout = 0.2
	other.connect("disconnected", self, "hear")
	root.add_child(other)
	check(yield(other.call_method("entity.spawn"), "completed").error.kind, Failure.DISCONNECTED)
	while other._connection._backoff.failures < 3:
		yield(self, "idle_frame")
	check(heard.size(), 1)
	other.timeout = 15
	other.address = client.address
	check(yield(other.call_method("world.info"), "completed").result.entities, 0)


func test_a_procedure_s_arguments_are_apart_from_its_options():
	var source = "worldd.procedure('echo', { once = 'u8' }, function(args, from) " \
			+ "return { args.once, from } end)"
	client.call_method("world.create", {"world": "arena"})
	client.call_method("system.load", {"world": "arena", "name": "rules", "source": source})
	client.call_method("entity.spawn", {"world": "arena", "components": {"Name": "ann"}})
	var options = {"once": true, "from": "ann", "world": "arena"}
	check(yield(client.procedure("echo", {"once": 7}, options), "completed").result, [7, 1])
	var error = yield(client.procedure("echo", {}, {"onse": true}), "completed").error
	check([error.kind, '"onse"' in error.message], [Failure.INVALID_PARAMS, true])


func test_nodes_that_adapt_stay_through_an_alter_and_follow_renamed_axes():
	var entity = yield(spawn({"Position": Vector2(1, 2)}), "completed")
	var keeper = keep_nodes("Position", Node2D.new())
	keeper.options = {"adapt": true}
	var node = yield(keeper, "added")[1]
	var names = {"x": "lon", "y": "lat"}
	client.call_method("component.alter", {"name": "Position", "rename": names})
	client.call_method("world.step")
	yield(keeper, "changed")
	check([keeper.nodes[entity] == node, node.position], [true, "(1, -2)"])
	check(keeper.stream.mirror[entity], {"Position": {"lon": 1, "lat": 2}})


func test_nodes_follow_a_seek_across_an_alter():
	client.call_method("world.configure", {"retain": 60})
	var entity = yield(spawn({"Position": Vector2(1, 2)}), "completed")
	client.call_method("world.step")
	var later = yield(spawn({"Position": {}}), "completed")
	client.call_method("component.alter", {"name": "Position", "rename": {"x": "lon", "y": "lat"}})
	yield(ask("world.step"), "completed")
	var keeper = keep_nodes("Position", Node2D.new())
	keeper.options = {"at": 1, "speed": 0}
	var node = yield(keeper, "added")[1]
	yield(keeper.stream.seek({"at": null}), "completed")
	check([keeper.nodes.keys(), node.position], [[entity, later], "(1, -2)"])
	yield(keeper.stream.seek({"at": 1}), "completed")
	check([keeper.nodes.keys(), node.position], [[entity], "(1, 2)"])


func flaky_token():
	heard.append(null)
	var count = heard.size()
	yield(self, "idle_frame")
	while count == 3 and heard.size() == 3:  # It answers only when that is too late.
		yield(self, "idle_frame")
	match count:
		2:
			return Failure.new("the backend is down")
		3:
			return Failure.new("too late", {"kind": Failure.UNAUTHORIZED})
		4:
			yield(self, "idle_frame")
			yield(self, "idle_frame")
			return "any"


func test_a_token_function_that_fails_or_hangs_is_asked_again():
	var other := Client.new()
	other.address = client.address
	other.timeout = 1
	other.token_function = funcref(self, "flaky_token")
	root.add_child(other)
	check(yield(other, "disconnected").message, "the token function returned no token")
	yield(other, "connected")
	check(heard.size(), 4)


func test_nan_is_no_moment():
	yield(ask("world.configure", {"retain": 60}), "completed")
	var entity = yield(spawn({"Health": 1}), "completed")
	yield(ask("world.step"), "completed")
	var stream = client.subscribe("Health")
	var errors := [
		yield(stream.seek({"at": NAN}), "completed").error,
		yield(client.subscribe("Health", {"at": NAN}), "ended"),
		yield(client.call_method("query.count", {"query": "Health", "at": NAN}), "completed").error,
		yield(client.history(entity, null, {"since": NAN}), "completed").error,
		yield(client.history(entity, null, {"until": NAN}), "completed").error,
	]
	for error in errors:
		check([error.kind, "is not a time" in error.message], [Failure.INVALID_PARAMS, true])


func plain_token():
	return "any"


func test_a_token_function_need_not_yield_but_must_exist():
	var other := Client.new()
	other.address = client.address
	other.token_function = funcref(self, "plane_token")
	root.add_child(other)
	check("does not exist" in yield(other, "disconnected").message, true)
	other.token_function = funcref(self, "plain_token")
	check(yield(other.call_method("server.ping"), "completed").error, null)


func test_closing_in_a_signal_stops_the_rest():
	client.call_method("batch.spawn", {"count": 3, "components": {"Health": 1}})
	var stream = client.subscribe("Health")
	stream.connect("frame", self, "hear")
	yield(stream, "added")
	client.close()
	check(yield(client.call_method("server.ping"), "completed").error.kind, Failure.DISCONNECTED)
	check(heard, [])
