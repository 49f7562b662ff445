# Runs a project's main scene until it shows two walkers, and prints where they are.
extends SceneTree


func _initialize():
	root.add_child(load(ProjectSettings.get_setting("application/run/main_scene")).instance())


func _idle(_delta):
	var walkers = get_nodes_in_group("walkers")
	if walkers.size() == 2:
		for walker in walkers:
			print("walker at ", walker.position)
		quit()
