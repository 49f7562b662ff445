# The scene's two worldd nodes do the mirroring. This adds a status line and a camera that fits.
# Arguments: --server=HOST:PORT --world=NAME
extends Node2D

const MARGIN := 40.0

var _seen := Rect2()


func _ready() -> void:
	for argument in OS.get_cmdline_args():
		if argument.begins_with("--server="):
			$Client.address = argument.trim_prefix("--server=")
		elif argument.begins_with("--world="):
			$Client.world = argument.trim_prefix("--world=")


func _process(_delta: float) -> void:
	var walkers: Array = $Walkers.nodes.values()
	if $Client.is_online() and $Walkers.stream:
		$Overlay/Status.text = "%d entities, tick %d" % [walkers.size(), $Walkers.stream.tick]
	for walker in walkers:
		if _seen.has_no_area():
			_seen = Rect2(walker.position, Vector2.ONE)
		_seen = _seen.expand(walker.position)
	var ratio := _seen.grow(MARGIN).size / get_viewport_rect().size
	$Camera.position = _seen.position + _seen.size / 2
	$Camera.zoom = Vector2.ONE * max(1, max(ratio.x, ratio.y))
	# Arrows keep their size on the screen, but are smaller in a crowd of thousands.
	var size: Vector2 = $Camera.zoom * clamp(20 / sqrt(walkers.size() + 1), 0.3, 1)
	get_tree().set_group_flags(SceneTree.GROUP_CALL_REALTIME, "walkers", "scale", size)


func _on_trouble(error) -> void:
	$Overlay/Status.text = error.message
