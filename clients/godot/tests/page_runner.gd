# Runs the first scene until it shows its labels, and then each example until it has printed all.
extends SceneTree


func _initialize():
	var scene = Node2D.new()
	scene.set_script(load("res://first.gd"))
	root.add_child(scene)
	while scene.get_child_count() < 5:
		yield(self, "idle_frame")
	for label in scene.get_children().slice(2, 4):
		print("> ", label.text, " at y = ", label.rect_position.y)
	scene.queue_free()
	for number in int(OS.get_environment("EXAMPLES")):
		var example = load("res://example_%d.gd" % number).new()
		var client = load("res://addons/worldd/client.gd").new()
		client.address = OS.get_environment("ADDRESS")
		client.name = "WorlddClient"
		example.add_child(client)
		example.add_child(HTTPRequest.new(), true)
		root.add_child(example)
		while example.lines_left > 0:
			yield(self, "idle_frame")
		yield(client.call_method("server.ping"), "completed")
		example.queue_free()
	yield(self, "idle_frame")
	quit()
