# An arrow that points, and is coloured, by where it last went.
extends Polygon2D

var _last := Vector2.ZERO


func _ready() -> void:
	_last = position


func _entity_changed(_entity: int, _data: Dictionary) -> void:
	if position.distance_to(_last) > 1:
		rotation = (position - _last).angle()
		color = Color.from_hsv(fposmod(rotation / TAU, 1), 0.55, 1)
		_last = position
