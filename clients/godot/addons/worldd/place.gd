# Reads a place from a slot's value: a list, or a record whose fields have the usual names.
extends Reference

# The fields for Godot's x, y and z, in lower case, the likeliest first.
const _USUAL_AXES := [
	["x", "y", "z"], ["lon", "lat", "z"], ["lng", "lat", "z"], ["longitude", "latitude", "z"],
]

var _fields := []  # Of the record last read. What follows was worked out from them.
var _axes := []  # As the record spells them; null for one that it lacks.
var _is_geographic := false


func has_axes(value) -> bool:
	if value is Dictionary and value.keys() != _fields:
		_choose_axes(value.keys())
	return not _axes.empty() if value is Dictionary else value is Array and value.size() >= 2


# Returns a Vector2 if `flat` and else a Vector3, or null if the value has no finite place.
func read(value, scale: Vector3, flat: bool):
	if not has_axes(value):
		return null
	var is_record: bool = value is Dictionary
	var place := Vector3.ZERO
	for axis in 3 if is_record else int(min(3, value.size())):
		var number = value.get(_axes[axis], 0.0) if is_record else value[axis]
		if not (number is float or number is String and number.is_valid_integer()):
			return null
		place[axis] = float(number)  # A 64-bit integer comes as text.
	if not flat:
		return place * scale
	if is_record and _is_geographic:
		scale.y = -abs(scale.y)  # North is up, though a screen's y grows downwards.
	elif is_record and _axes[1] == null:
		place.y = place.z  # A place on the ground, seen from above.
	return Vector2(place.x * scale.x, place.y * scale.y)


func _choose_axes(fields: Array) -> void:
	_fields = fields
	var spelling := {}
	for field in fields:
		if not spelling.has(field.to_lower()) or field == field.to_lower():
			spelling[field.to_lower()] = field
	_axes = []
	for usual in _USUAL_AXES:
		if spelling.has(usual[0]) and spelling.has(usual[1]):
			_axes = [spelling[usual[0]], spelling[usual[1]], spelling.get(usual[2])]
			_is_geographic = usual[0] != "x"
			return
	_is_geographic = false
	if spelling.has("x") and spelling.has("z"):
		_axes = [spelling["x"], null, spelling["z"]]
